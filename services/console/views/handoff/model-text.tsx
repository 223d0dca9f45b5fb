import type { ModelText } from "../../answers.js";
import { useAnswer } from "../../api.js";
import { Choices } from "../../parts/controls.js";
import { Card } from "../../parts/layout.js";
import { LongText } from "../../parts/long-text.js";
import { Loaded, Notice } from "../../parts/states.js";

interface Props {
  run: string;
  handoff: string;
  format: string | undefined;
  /** How much of the envelope was redacted since, in words. */
  redacted: string | undefined;
}

function handoffStateFor(
  { matches, recorded, format }: ModelText,
  redacted: string | undefined,
): [string, string] {
  if (matches)
    return [
      "good",
      "This is what the receiver says it sent its model: the text has the digest that it logged.",
    ];
  if (recorded === undefined)
    return ["plain", "The receiver did not log what it sent its model. This is how the envelope renders."];
  if (recorded !== format)
    return [
      "plain",
      `The receiver logged that it used the format "${recorded}". This is the same envelope as ${format}.`,
    ];
  const cause = redacted
    ? `${redacted} lost its text to a redaction`
    : "the receiver may have set another size limit, or other options";
  return [
    "warn",
    `This differs from the text whose digest the receiver logged: ${cause}. Items that it says it left out are left out here too.`,
  ];
}

export function ModelTextCard({ run, handoff, format, redacted }: Props) {
  const answer = useAnswer<ModelText>("model-text", { run, handoff, format });
  const { value } = answer;
  const tools = value && (
    <Choices
      label="Format"
      name="format"
      chosen={value.format}
      options={value.formats.map((it) => [it, it])}
    />
  );
  return (
    <Card title="Text for the model" tools={tools}>
      <Loaded answer={answer}>
        {(text) => {
          const [tone, words] = handoffStateFor(text, redacted);
          return (
            <div class="body">
              <Notice tone={tone}>{words}</Notice>
              <div class="model-text">
                <LongText name="model" text={text.text} kind="document" />
              </div>
            </div>
          );
        }}
      </Loaded>
    </Card>
  );
}
