// A trace may be logged in pieces. Each model call repeats the conversation, and an agent's span comes last and renames
// its turns, so a later piece says much of the same under other ids. This finds what is really new.
import type { EventOf, Part, RunEvent } from "../../../ledger/events.js";
import { append } from "../../../ledger/lists.js";
import { maskedPart } from "../../../ledger/secrets.js";
import { DEFAULT_AGENT, shortHash, USER } from "../../transcript.js";
import type { Span } from "./spans.js";

type Turn = EventOf<"turn">;

interface Said {
  turn: Turn;
  /** Absent for a turn with no content, as when an app records none. */
  part: Part | undefined;
  isMatched?: true;
}

/** A framework and the client under it may both record one model call, and end their spans a moment apart. */
const SAME_CALL_MS = 500;

const timeOf = ({ time }: Turn): number => Date.parse(time ?? "");
const isTurn = (event: RunEvent): event is Turn => event.type === "turn";
const callIdOf = (part: Part | undefined): string => (part && "callId" in part ? part.callId : "");
/** The reader numbers the calls that have no id, and starts again with each piece. */
const isStated = (callId: string): boolean => !/^(call-\d+)?$/.test(callId);
/** A reply that is read from its own span, and not from the history of a later call. */
const isFirstHand = ({ model, usage }: Turn): boolean => model !== undefined || usage !== undefined;

function contentOf({ role, time }: Turn, stated: Part | undefined): string {
  const part = stated && maskedPart(stated);
  if (!part) return shortHash([role, time ?? null]);
  if (part.kind === "call") return shortHash([part.tool, part.arguments]);
  if (part.kind === "result") return shortHash([part.kind, part.text]);
  return shortHash([role, part.kind, "text" in part ? (part.text?.trim() ?? "") : part]);
}

const saidIn = (turn: Turn): Said[] =>
  turn.parts.length > 0 ? turn.parts.map((part) => ({ turn, part })) : [{ turn, part: undefined }];

/** What a run's logged turns say. Each part answers for one part of the new piece, so words said twice count twice. */
class Logged {
  private readonly byContent = new Map<string, Said[]>();
  private readonly calls = new Map<string, Said>();
  private readonly answered = new Set<string>();
  /** By its id in the new piece, a call that is logged. */
  readonly sameCalls = new Map<string, Said>();

  constructor(turns: Turn[]) {
    for (const said of turns.flatMap(saidIn)) {
      append(this.byContent, contentOf(said.turn, said.part), said);
      if (said.part?.kind === "call") this.calls.set(said.part.callId, said);
      if (said.part?.kind === "result") this.answered.add(said.part.callId);
    }
  }

  /** A tool's span may spell the arguments otherwise than the model did, so its result says which call it was. */
  noteResult({ turn, part }: Said): void {
    const alike = part?.kind === "result" ? this.byContent.get(contentOf(turn, part)) : undefined;
    const same = alike?.find((it) => it.turn.time === turn.time);
    const call = same && this.calls.get(callIdOf(same.part));
    if (call && !isStated(callIdOf(part))) this.sameCalls.set(callIdOf(part), call);
  }

  has({ turn, part }: Said): boolean {
    const callId = callIdOf(part);
    const known = isStated(callId) ? this.calls.get(callId) : undefined;
    if (known) this.sameCalls.set(callId, known);
    const call = this.sameCalls.get(callId);
    if (call) return part?.kind === "call" || this.answered.has(callIdOf(call.part));
    if (part?.kind === "result" && callId !== "" && !isStated(callId)) return false;
    // The span of a client under a framework's may hold nothing at all.
    if (!part && !isFirstHand(turn)) return true;
    const fits = (it: Said): boolean =>
      !it.isMatched &&
      !(isStated(callId) && isStated(callIdOf(it.part)) && callId !== callIdOf(it.part)) &&
      !(isFirstHand(turn) && isFirstHand(it.turn) && Math.abs(timeOf(turn) - timeOf(it.turn)) > SAME_CALL_MS);
    const same = this.byContent.get(contentOf(turn, part))?.find(fits) ?? this.awaited(turn, part);
    if (!same) return false;
    same.isMatched = true;
    if (part?.kind === "call") this.sameCalls.set(callId, same);
    return true;
  }

  private awaited(turn: Turn, part: Part | undefined): Said | undefined {
    if (part?.kind !== "call" || isStated(part.callId) || isFirstHand(turn)) return undefined;
    return [...this.calls.values()].find(
      ({ part: call, isMatched }) =>
        !isMatched && call?.kind === "call" && call.tool === part.tool && !this.answered.has(call.callId),
    );
  }
}

/** By id, each turn that says something new, with only that. */
function newTurns(turns: Turn[], earlier: Turn[]): Map<string, Turn> {
  const logged = new Logged(earlier);
  const ids = new Set(earlier.map(({ id }) => id));
  const [agent, other] = new Set(earlier.flatMap(({ actor }) => (actor === USER ? [] : actor)));
  for (const said of turns.flatMap(saidIn)) logged.noteResult(said);
  const fresh = new Map<string, Turn>();
  for (const turn of turns) {
    const unsaid = saidIn(turn).filter((said) => !logged.has(said));
    if (unsaid.length === 0 || ids.has(turn.id)) continue;
    let actor = turn.actor === DEFAULT_AGENT && agent !== undefined && !other ? agent : turn.actor;
    const parts = unsaid.flatMap(({ part }): Part[] => {
      const call = logged.sameCalls.get(callIdOf(part));
      if (part?.kind !== "result" || !call) return part ? [part] : [];
      actor = call.turn.actor;
      return [{ ...part, callId: callIdOf(call.part) }];
    });
    fresh.set(turn.id, { ...turn, actor, parts });
  }
  return fresh;
}

/** The ids of the requests that lead to a new turn, and of the returns from those. */
function newHandoffs(events: RunEvent[], fresh: Map<string, Turn>): Set<string> {
  const kept = new Set<string>();
  let leadsOn = false;
  for (const event of events.toReversed()) {
    if (isTurn(event)) leadsOn = fresh.has(event.id);
    else if (event.type === "handoff.requested" && event.shape !== "return" && leadsOn) kept.add(event.id);
  }
  const delegates: string[] = [];
  for (const event of events) {
    if (event.type !== "handoff.requested") continue;
    if (event.shape === "delegate") delegates.push(event.id);
    if (event.shape === "return" && kept.has(delegates.pop() ?? "")) kept.add(event.id);
  }
  return kept;
}

/** The span that an event was read from. An agent's `sumsUp` if it speaks in place of model calls. */
export type Origin = (index: number) => { span: Span; sumsUp: boolean } | undefined;

const replyOf = (turn: Turn): string =>
  JSON.stringify([turn.time, turn.model, saidIn(turn).map(({ part }) => contentOf(turn, part))]);

/** The spans that have had their say: a model call whose reply is logged, and an agent in whose time anything is. */
function loggedSpans(events: RunEvent[], earlier: Turn[], originOf: Origin): Set<Span | undefined> {
  const replies = new Set(earlier.filter(isFirstHand).map(replyOf));
  const times = earlier.map(timeOf);
  const replyTimes = earlier.filter((turn) => isFirstHand(turn) && turn.parts.length > 0).map(timeOf);
  const spans = new Set<Span | undefined>();
  for (const [index, event] of events.entries()) {
    const origin = originOf(index);
    if (!origin || !isTurn(event)) continue;
    const { start, end } = origin.span;
    const isWithin = (time: number): boolean => time >= Math.floor(start / 1000) && time <= end / 1000;
    // Of two spans of one call, the outer may hold no reply.
    const isReplied = (): boolean =>
      replies.has(replyOf(event)) || (event.parts.length === 0 && replyTimes.some(isWithin));
    const isLogged = origin.sumsUp ? times.some(isWithin) : isFirstHand(event) && isReplied();
    if (isLogged) spans.add(origin.span);
  }
  return spans;
}

/** What `events` add to the `logged` ones. Undefined if they hold all that is logged, so that their ids settle it. */
export function remainderOf(
  events: RunEvent[],
  logged: RunEvent[],
  originOf: Origin,
): RunEvent[] | undefined {
  const [ids, earlier] = [new Set(events.map(({ id }) => id)), logged.filter(isTurn)];
  if (earlier.every(({ id }) => ids.has(id))) return undefined;
  // Redacted text cannot be compared, and the history in a later call would bring it back.
  if (logged.some(({ type }) => type === "redaction")) return [];
  const fresh = newTurns(events.filter(isTurn), earlier);
  const spent = loggedSpans(events, earlier, originOf);
  for (const [index, { id }] of events.entries()) if (spent.has(originOf(index)?.span)) fresh.delete(id);
  const handoffs = newHandoffs(events, fresh);
  const summaries = new Set(logged.flatMap((it) => (it.type === "summary" ? it.text : [])));
  return events.flatMap((event) => {
    if (isTurn(event)) return fresh.get(event.id) ?? [];
    if (event.type === "summary") return summaries.has(event.text) ? [] : event;
    return handoffs.has(event.type === "handoff.accepted" ? event.handoff : event.id) ? event : [];
  });
}
