// Searches the whole text of one run's events.
import { type Entry, OPERATOR } from "../../ledger/entry.js";
import { partsOf } from "./calls.js";

/** Digests and the like, in which any short word would be found. */
const UNSEARCHED: ReadonlySet<string> = new Set(["run", "salt", "signature", "digest", "policy", "marks"]);

function valuesIn(value: unknown): string[] {
  const values: string[] = [];
  for (const pending = [value]; pending.length > 0; ) {
    const next = pending.pop();
    if (typeof next === "object" && next !== null)
      for (const inner of Object.values(next)) pending.push(inner);
    else if (next !== undefined) values.push(String(next));
  }
  return values;
}

/** A result is also found by its call, and as an "error". */
function textOf(entry: Entry): string {
  const { type, actor, id } = entry;
  if (type === "turn") {
    const parts = partsOf(entry).map((part) => {
      if (part.kind === "result") return [part, part.isError ? "error" : ""];
      return part.kind === "reasoning" ? part.text : part.kind === "text" ? part.text : part;
    });
    return valuesIn([type, actor, id, parts]).join("\n");
  }
  const fields = Object.entries(entry.eventFor(OPERATOR) ?? { type, actor, id });
  return valuesIn(fields.flatMap(([field, value]) => (UNSEARCHED.has(field) ? [] : [value]))).join("\n");
}

/** Whether an event holds every word of a search, in any letter case. */
export function matching(search: string): (entry: Entry) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  // A conversation asks about a turn once for each call that it answers.
  const known = new Map<Entry, boolean>();
  return (entry) => {
    if (!known.has(entry)) {
      const text = textOf(entry).toLowerCase();
      known.set(
        entry,
        words.every((word) => text.includes(word)),
      );
    }
    return known.get(entry) === true;
  };
}
