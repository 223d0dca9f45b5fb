// How the work stands, for a receiver that cannot ask. It is worked out from what the receiver may read, whatever
// the interface delivers, and it names items by id alone: a seal cannot be redacted.
import { type Entry, hasText } from "./entry.js";
import type { Advice } from "./events.js";
import { formatOf } from "./format/versions.js";
import { names, quote } from "./names.js";
import type { Situation } from "./situation.js";

const MOST_NAMED = 4;
/** Actions have free names, so any but these counts as a change. */
const READS = /(^|[/.:_-])(read|list|search|view|get|grep|glob)$/i;
const ON_FILES = /^(shell$|fs\/)/;

const callOf = ({ actor, outline }: Entry): string => `${actor.length}:${actor}${outline.callId}`;
const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function newest<Thing>(things: Thing[], name: (thing: Thing) => string): string {
  return `${things.length > MOST_NAMED ? "…, " : ""}${things.slice(-MOST_NAMED).map(name).join(", ")}`;
}

/** Under format 1 the marks of a derived record are free text with no meaning. */
type Marked = (item: Entry, field: string) => boolean;

function marksIn({ handoff }: Situation): Marked {
  return formatOf(handoff.inForce.policy) >= 2 ? hasText : () => false;
}

/** The newest artifact of a file that the run made and removed again has `undone` and no `change`. */
function changesIn(items: Entry[], has: Marked): Entry[] {
  const scratch = new Map<string | undefined, number>();
  for (const item of items) {
    if (item.type === "artifact" && has(item, "undone") && !has(item, "change"))
      scratch.set(item.outline.uri, item.seq);
  }
  const described = new Set(items.filter((it) => it.type !== "action" && has(it, "derived")).map(callOf));
  return items.filter((item) => {
    if (item.type === "turn") return false;
    const { type, outline, seq } = item;
    if (type === "artifact") return seq > (scratch.get(outline.uri) ?? 0);
    if (type !== "action" || outline.blocked || READS.test(`${outline.action}`)) return false;
    // A derived action's files have artifacts, and so have those of a gated call with records of its own.
    if (has(item, "derived")) {
      const isVague = outline.action === "fs/write" && has(item, "untraced");
      return isVague || (!has(item, "minor") && !ON_FILES.test(`${outline.action}`));
    }
    return outline.callId === undefined || !described.has(callOf(item));
  });
}

/** It rests on no more than the envelope's `withheld` counts show. */
function caveat(situation: Situation, types: string[]): string {
  const isHidden = (item: Entry): boolean => types.includes(item.type) && !situation.isReadable(item);
  return situation.items.some(isHidden) ? " Items that the receiver may not read are not counted." : "";
}

function untracedAfter(seq: number, items: Entry[], has: Marked): Entry[] {
  return items.filter((item) => item.type === "action" && item.seq > seq && has(item, "untraced"));
}

export function changes(situation: Situation, readable: Entry[]): Advice {
  const has = marksIn(situation);
  const newestOf = new Map(
    readable.filter(({ type }) => type === "artifact").map((it) => [it.outline.uri, it]),
  );
  const stands = (item: Entry): boolean =>
    item.type !== "artifact" ||
    !has(newestOf.get(item.outline.uri) ?? item, "derived") ||
    (newestOf.get(item.outline.uri) === item && !has(item, "undone"));
  const made = changesIn(readable, has).filter(stands);
  const list = newest(made, ({ type, id }) => `${type} ${quote(id)}`);
  const said =
    made.length === 0 ? "No change is recorded." : `${counted(made.length, "change")} recorded: ${list}.`;
  const scripts = untracedAfter(0, readable, has).length;
  const more =
    scripts > 0 ? ` ${counted(scripts, "call")} may have changed files that no artifact names.` : "";
  return { code: "changes", message: said + more + caveat(situation, ["artifact", "action"]) };
}

export type Validation = "passed" | "failed" | "unknown" | "stale" | "missing";

function standing(items: Entry[], has: Marked): { state: Validation; said: string } {
  const receipts = items.filter(({ type }) => type === "receipt");
  // A derived artifact with a note was only guessed or listed by git, so it is no newer than the last untraced call.
  const couldBeNew = untracedAfter(receipts.at(-1)?.seq ?? 0, items, has).length > 0;
  const isDated = (item: Entry): boolean => couldBeNew || !has(item, "derived") || !has(item, "note");
  const change = changesIn(items, has).findLast(isDated);
  const tests = receipts.findLast((it) => !has(it, "noTests"));
  // Tests that fail still do so after a build or a lint.
  const last =
    tests?.outline.outcome === "failed" && tests.seq > (change?.seq ?? 0) ? tests : receipts.at(-1);
  if (!last) return { state: "missing", said: "No validation is recorded." };
  const ended = `Last ${last === receipts.at(-1) ? "validation" : "test"}: ${quote(last.id)}, ${last.outline.outcome}`;
  if (change && change.seq > last.seq)
    return { state: "stale", said: `${ended}, but it ran before the last change, ${quote(change.id)}.` };
  const rerun = new Set(receipts.map((it) => has(it, "derived") && it.outline.supersedes));
  // A passing linter must not hide the failing tests just before it.
  const others = receipts.filter(
    (it) =>
      it.seq < last.seq &&
      it.seq > (change?.seq ?? 0) &&
      it.outline.outcome !== "passed" &&
      !rerun.has(it.id),
  );
  const also =
    others.length > 0 ? ` Not passed just before it: ${newest(others, ({ id }) => quote(id))}.` : "";
  const scripts = untracedAfter(last.seq, items, has).length;
  const since = scripts > 0 ? ` ${counted(scripts, "call")} since may have changed files.` : "";
  const said = `${ended}, with no recorded change after it.${also}${since}`;
  return { state: last.outline.outcome as Validation, said };
}

/** How validation stands after these items of a ledger of format 2 or later. */
export function validationOf(items: Entry[]): Validation {
  return standing(items, hasText).state;
}

export function validation(situation: Situation, readable: Entry[]): Advice {
  const { state, said } = standing(readable, marksIn(situation));
  return {
    code: `validation-${state}`,
    message: said + caveat(situation, ["artifact", "action", "receipt"]),
  };
}

export function unansweredCalls(situation: Situation): Advice[] {
  const trajectory = situation.trajectory();
  const calls = new Set<{ turn: Entry; callId: string }>();
  const open = new Map<string, { turn: Entry; callId: string }[]>();
  for (const turn of situation.items) {
    if ((!trajectory.has(turn) && !names(situation.sender, turn.actor)) || situation.isOfOtherWork(turn))
      continue;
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
