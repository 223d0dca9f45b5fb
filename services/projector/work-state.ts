// How the work stands, for a receiver that cannot ask. It is worked out from what the receiver may read, whatever
// the interface delivers, and it names items by id alone: a seal cannot be redacted.
import type { Entry } from "../ledger/entry.js";
import type { Advice } from "../ledger/events.js";
import { names, quote } from "../ledger/names.js";
import type { Situation } from "../ledger/situation.js";

const MOST_NAMED = 4;
/** Actions have free names, so any but these counts as a change. */
const READS = /(^|[/.:_-])(read|list|search|view|get|grep|glob)$/i;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function newest<Thing>(things: Thing[], name: (thing: Thing) => string): string {
  return `${things.length > MOST_NAMED ? "…, " : ""}${things.slice(-MOST_NAMED).map(name).join(", ")}`;
}

function isChange({ type, outline }: Entry): boolean {
  return type === "artifact" || (type === "action" && !outline.blocked && !READS.test(`${outline.action}`));
}

/** It rests on no more than the envelope's `withheld` counts show. */
function caveat(situation: Situation, types: string[]): string {
  const isHidden = (item: Entry): boolean => types.includes(item.type) && !situation.isReadable(item);
  return situation.items.some(isHidden) ? " Items that the receiver may not read are not counted." : "";
}

export function changes(situation: Situation, readable: Entry[]): Advice {
  const made = readable.filter(isChange);
  const list = newest(made, ({ type, id }) => `${type} ${quote(id)}`);
  const said =
    made.length === 0 ? "No change is recorded." : `${counted(made.length, "change")} recorded: ${list}.`;
  return { code: "changes", message: said + caveat(situation, ["artifact", "action"]) };
}

export function validation(situation: Situation, readable: Entry[]): Advice {
  const say = (code: string, said: string): Advice => ({
    code,
    message: said + caveat(situation, ["artifact", "action", "receipt"]),
  });
  const receipts = readable.filter(({ type }) => type === "receipt");
  const last = receipts.at(-1);
  if (!last) return say("validation-missing", "No validation is recorded.");
  const ended = `Last validation: ${quote(last.id)}, ${last.outline.outcome}`;
  const change = readable.findLast(isChange);
  if (change && change.seq > last.seq) {
    return say("validation-stale", `${ended}, but it ran before the last change, ${quote(change.id)}.`);
  }
  // A passing linter must not hide the failing tests just before it.
  const others = receipts.filter(
    (it) => it !== last && it.seq > (change?.seq ?? 0) && it.outline.outcome !== "passed",
  );
  const also =
    others.length > 0 ? ` Not passed just before it: ${newest(others, ({ id }) => quote(id))}.` : "";
  return say(`validation-${last.outline.outcome}`, `${ended}, with no recorded change after it.${also}`);
}

export function unansweredCalls(situation: Situation): Advice[] {
  const trajectory = situation.trajectory();
  const calls = new Set<{ turn: Entry; callId: string }>();
  const open = new Map<string, { turn: Entry; callId: string }[]>();
  for (const turn of situation.items) {
    if (!trajectory.has(turn) && !names(situation.sender, turn.actor)) continue;
    for (const { kind, callId } of turn.outline.parts ?? []) {
      if (callId === undefined) continue;
      const key = `${turn.actor.length}:${turn.actor}${callId}`;
      const waiting = open.get(key) ?? [];
      open.set(key, waiting);
      const call = kind === "call" ? { turn, callId } : waiting.pop();
      if (kind === "call" && call) waiting.push(call);
      if (!call || !situation.isReadable(turn)) continue;
      if (kind === "call") calls.add(call);
      else calls.delete(call);
    }
  }
  if (calls.size === 0) return [];
  const list = newest([...calls], ({ turn, callId }) => `${quote(callId)} in turn ${quote(turn.id)}`);
  const said = `${counted(calls.size, "call")} with no result, which may or may not have run: ${list}.`;
  return [{ code: "unanswered-calls", message: said + caveat(situation, ["turn"]) }];
}
