import type { Part } from "../../ledger/events.js";
import { visible } from "../format.js";

function labelled(part: Part): [label: string, text: string] {
  switch (part.kind) {
    case "call": {
      const lines = Object.entries(part.arguments).map(
        ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
      );
      return [`Calls ${part.tool}`, lines.join("\n")];
    }
    case "result":
      return [part.isError ? "Error" : "Result", part.text];
    case "reasoning":
      return ["Reasoning", part.text ?? ""];
    case "attachment":
      return ["Attachment", part.uri];
    case "other":
      return [part.name, JSON.stringify(part.data, null, 2)];
    default:
      return ["Text", part.text];
  }
}

export function TurnParts({ parts }: { parts: Part[] }) {
  return parts.map((part, index) => {
    const [label, text] = labelled(part);
    return (
      <div key={index} class="part">
        <bdi class="muted">{label}</bdi>
        {text && <pre data-kind={part.kind}>{visible(text)}</pre>}
      </div>
    );
  });
}
