"""Writes a Hugging Face entailment model as the folder that `handoff check --model` loads.

pip install torch transformers onnx sentencepiece protobuf
python infra/export-onnx.py MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli ./nli
"""

import argparse
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("model", help="its name on the hub, or a folder")
parser.add_argument("folder", type=Path)
options = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(options.model)
model = AutoModelForSequenceClassification.from_pretrained(options.model).float().eval()
(options.folder / "onnx").mkdir(parents=True, exist_ok=True)
tokenizer.save_pretrained(options.folder)
# The check looks up its calibration by this name, whatever the folder is called.
model.config.exported_from = options.model
model.config.save_pretrained(options.folder)

sample = tokenizer("The cache was cold.", "The cache was warm.", return_tensors="pt")
inputs = ["input_ids", "attention_mask"]
if getattr(model.config, "type_vocab_size", 0) > 1:
    inputs.append("token_type_ids")
torch.onnx.export(
    model,
    ({name: sample[name] for name in inputs},),
    options.folder / "onnx" / "model.onnx",
    input_names=inputs,
    output_names=["logits"],
    dynamic_axes={**{name: {0: "batch", 1: "tokens"} for name in inputs}, "logits": {0: "batch"}},
    opset_version=17,
    dynamo=False,
)
