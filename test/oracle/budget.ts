// What is cut to make an envelope fit.
import { callsWithResults } from "./conversation.js";
import { isProtected } from "./selection.js";

const CUT_ORDER = [
  ...["trajectory", "starting summary", "action", "receipt", "finding", "decision", "artifact"],
  ...["answered question", "last turn", "dialogue"],
];

function classOf(view, item) {
  if (view.dialogue.includes(item)) return "dialogue";
  if (item === view.lastTurn) return "last turn";
  if (item === view.summary) return "starting summary";
  if (item.type === "turn" || item.type === "summary") return "trajectory";
  if (item.type === "question" || item.type === "answer") return "answered question";
  return item.type;
}

/** An item, and every turn that a chain of calls and results ties to it. A withheld turn ties nothing. */
function tiedTo(past, wanted, item) {
  const pairs = callsWithResults(past).filter((pair) => pair.every((turn) => wanted.includes(turn)));
  const group = new Set([item]);
  for (const turn of group)
    for (const other of pairs.filter((it) => it.includes(turn)).flat()) group.add(other);
  return [...group];
}

/** Those of the wanted items that are left after the cuts, or nothing if no cuts are enough. */
export function fitted(view, wanted, fits) {
  const unprotected = wanted.filter((it) => !isProtected(view, it));
  let kept = wanted;
  for (const item of CUT_ORDER.flatMap((name) => unprotected.filter((it) => classOf(view, it) === name))) {
    if (fits(kept)) break;
    const cut = tiedTo(view.past, wanted, item);
    kept = kept.filter((it) => !cut.includes(it));
  }
  return fits(kept) ? kept : undefined;
}
