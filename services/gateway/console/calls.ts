// Names a tool call in a few words, and finds the call that a result answers.
import { gistOf } from "../../analysis/explain/mention.js";
import type { CallName, ShownPart } from "../../console/answers.js";
import { type Entry, OPERATOR } from "../../ledger/entry.js";
import type { Call } from "../../queries/tool-calls.js";

const LONGEST_PATH = 32;
const MOST_READ = 2000;

/** One turn may make hundreds of calls, and each of their results asks. */
const named = new WeakMap<Entry, Map<string, CallName>>();

/** A run's paths mostly start alike, so a long one is told from the others by its end. */
function shortPath(word: string): string {
  const steps = word.length > LONGEST_PATH && /^(\/|~\/|[A-Za-z]:\\)/.test(word) ? word.split(/[/\\]/) : [];
  return steps.length > 3 ? `…/${steps.slice(-2).join("/")}` : word;
}

export function gistOfCall(call: Call): string {
  const given = Object.values(call.arguments).map((it) => (typeof it === "string" ? it : JSON.stringify(it)));
  return gistOf(
    given
      .join(", ")
      .slice(0, MOST_READ)
      .replace(/[^\s"']+/g, shortPath),
  );
}

function callsIn(turn: Entry): Map<string, CallName> {
  const known = named.get(turn);
  if (known) return known;
  const event = turn.eventFor(OPERATOR);
  const calls = new Map<string, CallName>();
  for (const part of event?.type === "turn" ? event.parts : [])
    if (part.kind === "call")
      calls.set(part.callId, { turn: turn.id, tool: part.tool, gist: gistOfCall(part) });
  named.set(turn, calls);
  return calls;
}

/** A turn's parts, with each result beside the name of its call, unless that is redacted or not in the log. */
export function partsOf(entry: Entry): ShownPart[] {
  const event = entry.eventFor(OPERATOR);
  if (event?.type !== "turn") return [];
  if (!entry.hasResult) return event.parts;
  const turns = [...(entry.hasCall ? [entry] : []), ...new Set(entry.calls)].filter((it) => !it.isRedacted());
  // Most results answer one turn, whose calls need no copying.
  const [only] = turns.length === 1 ? turns : [];
  const calls = only ? callsIn(only) : new Map(turns.flatMap((turn) => [...callsIn(turn)]));
  return event.parts.map((part) =>
    part.kind === "result" ? { ...part, call: calls.get(part.callId) } : part,
  );
}
