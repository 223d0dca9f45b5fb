import type { Advice } from "../ledger/events.js";
import type { Interface } from "../ledger/fields.js";
import type { Selection } from "./selection.js";

export function adviceFor(style: Interface, selection: Selection): Advice[] {
  if (!style.startsWith("compact") || selection.summary) return [];
  return [
    {
      code: "no-summary",
      message: "There was no summary to start from, so this envelope carries the turns.",
    },
  ];
}
