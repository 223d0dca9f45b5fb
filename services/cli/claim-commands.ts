import { type Command, Option } from "commander";
import { define, lazily } from "./define.js";

export function addClaimCommands(program: Command): void {
  define(
    program,
    "check [draft]",
    "check a draft (a file, - or a logged draft's id; by default every logged draft) against the findings",
    "handoff check report.md --run my-run --route",
    "handoff check --file events.jsonl --json",
  )
    .option("--run <run>", "the run that holds the findings")
    .option("--file <file>", "take the runs from a file of events instead of the ledger")
    .option("--json", "print a line of JSON for each draft")
    .option("--as <actor>", "use only the findings that this actor may read, and ask the questions as it")
    .addOption(new Option("--route", "log each flagged sentence as an open question").conflicts("file"))
    .option(
      "--research <actor>",
      "with --route: who is asked for evidence (default: who logged most findings)",
    )
    .option("--person <actor>", "with --route: who is asked the rest (default: the first principal)")
    .option("--model <name or folder>", "an ONNX entailment or embedding model, which may add flags")
    .option("--judge <url>", "an OpenAI-compatible address, which may add flags (key: HANDOFF_MODEL_KEY)")
    .option("--judge-model <name>", "the judge's model, as that server names it")
    .action(lazily(async () => (await import("./commands/check.js")).check));
}
