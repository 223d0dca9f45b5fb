// Lines up a framework's history with the log: which messages are there already, by whom, and which are new.

import { append } from "../../../ledger/lists.js";
import { maskedPart } from "../../../ledger/secrets.js";
import { fitParts } from "../../../message-formats/fit.js";
import { textIn } from "../../../message-formats/parts.js";
import { gistOf, type Mark } from "../../../queries/marks.js";
import { align, type Sought, sign } from "./alignment.js";
import { callsIn, resultIn, type Said } from "./dialect.js";
import { callKeyOf, idOf, keyIn, keyOf } from "./ids.js";
import type { Thread } from "./thread.js";

/** One turn. */
export interface Line extends Said {
  /** Its messages' places in the history. */
  places: number[];
  key: string;
  id: string;
  actor: string;
  /** The logged turn that it is, perhaps less what a filter took out. */
  mark: Mark | undefined;
  /** Infinite for a new line. Absent for one that the host wrote or changed among logged ones. */
  seq: number | undefined;
  /** The assistant's turn before it. */
  after: Line | undefined;
}

export interface Speakers {
  agent: string;
  /** Who writes the user messages. */
  user: string;
  /** The author of a reply that could not be logged when it came. */
  authorOf(key: string): string | undefined;
}

type Group = Said & { places: number[] };

/** The `seq` of a subagent's first message, which the envelope holds as its objective. */
export const BRIEF = 0;

export const isNew = (line: Line): boolean => line.seq === Infinity;

const isSpeech = ({ parts }: Said): boolean => textIn(parts).trim() !== "" || callsIn(parts).length > 0;

/** Frameworks parse arguments and drop reasoning, so only the first message's text and first call count. */
export function replyKey({ name, pepper }: Pick<Thread, "name" | "pepper">, messages: Said[]): string {
  const { parts = [] } = messages.find(isSpeech) ?? {};
  return keyOf(name, textIn(parts).replace(/\s/g, ""), callsIn(parts)[0]?.callId, ...pepper);
}

/** Two replies in a row are told apart by the log. What has no speech, such as reasoning, goes with what follows. */
function grouped(history: Said[], startsReply: (said: Said) => boolean): Group[][] {
  const turns: Group[][] = [];
  for (const [place, said] of history.entries()) {
    if (said.role === "system") continue;
    const message = { ...said, places: [place] };
    const last = turns.at(-1);
    if (said.role !== "assistant" || last?.[0]?.role !== "assistant") turns.push([message]);
    else if (!startsReply(said)) last.push(message);
    else {
      const spoken = last.findLastIndex(isSpeech) + 1;
      if (spoken === 0) last.push(message);
      else turns.push([...last.splice(spoken), message]);
    }
  }
  return turns;
}

function inputKey(
  { role, parts }: Said,
  { name, pepper }: Thread,
  after: Line | undefined,
  seen: Map<string, number>,
): string {
  const result = resultIn(parts);
  if (role === "tool" && result) return callKeyOf(after?.id, result.callId);
  const key = keyOf(name, role === "summary" ? undefined : after?.id, role, parts, ...pepper);
  // Two messages alike are two messages.
  seen.set(key, (seen.get(key) ?? 0) + 1);
  return keyOf(key, seen.get(key));
}

function soughtAs({ role, parts }: Said, key: string | undefined): Sought {
  const isReply = role === "assistant";
  const calls = callsIn(parts);
  return {
    isReply,
    *signs() {
      if (key !== undefined) yield sign.reply(key);
      yield* calls.map(({ callId }) => sign.call(callId));
      if (calls.length > 0) return;
      yield sign.words(isReply, gistOf(parts));
      yield sign.words(isReply, gistOf((fitParts(parts)[0] ?? []).map(maskedPart)));
    },
  };
}

export function lineUp(history: Said[], log: Thread, speakers: Speakers, splitsReplies: boolean): Line[] {
  const { agent, user, authorOf } = speakers;
  const isKnown = (key: string): boolean => log.everUnder(key) !== undefined || authorOf(key) !== undefined;
  const turns = grouped(
    history,
    (said) => !splitsReplies || (isSpeech(said) && isKnown(replyKey(log, [said]))),
  ).map((turn) => {
    const role = turn[0]?.role ?? "user";
    const key = role === "assistant" ? replyKey(log, turn) : undefined;
    return { role, parts: turn.flatMap((it) => it.parts), places: turn.flatMap((it) => it.places), key };
  });

  const talk = turns.filter(({ role }) => role === "user" || role === "assistant");
  const found = align(
    talk.map((turn) => soughtAs(turn, turn.key)),
    log.talk,
  );
  const marks = new Map(talk.map((turn, index) => [turn, found[index]]));
  const taken = new Set(found);
  const lastReply = turns.findLastIndex((turn) => marks.get(turn)?.spoke);
  const results = new Map<string, Mark[]>();
  for (const mark of log.turns)
    if (mark.role === "tool") for (const callId of mark.calls ?? []) append(results, callId, mark);

  /** A result's key rests on its call's turn, which an edit replaces and a trim may take away. */
  const resultOf = ({ parts }: Said, after: Line | undefined): Mark | undefined => {
    const [callId, call] = [resultIn(parts)?.callId ?? "", after?.mark];
    const logged = results.get(callId)?.filter((mark) => !taken.has(mark));
    if (call?.calls?.includes(callId)) return logged?.find(({ seq }) => seq > call.seq);
    return callsIn(after?.parts ?? []).some((it) => it.callId === callId) ? undefined : logged?.at(-1);
  };

  const lines: Line[] = [];
  const seen = new Map<string, number>();
  let after: Line | undefined;
  for (const [index, turn] of turns.entries()) {
    const { role, parts, places } = turn;
    const key = turn.key ?? inputKey(turn, log, after, seen);
    const keyed = role === "assistant" ? undefined : log.under(key);
    const mark =
      marks.get(turn) ??
      (keyed && !taken.has(keyed) ? keyed : role === "tool" ? resultOf(turn, after) : undefined);
    taken.add(mark);
    const author = role === "assistant" ? (authorOf(key) ?? log.everUnder(key)?.actor) : undefined;
    const speaker = author ?? after?.actor ?? log.replies.at(-1)?.actor ?? agent;
    const actor = mark?.actor ?? (role === "user" ? user : speaker);
    const id = mark?.id ?? log.unused(idOf(key, actor, parts, lines.at(-1)?.id, ...log.pepper));
    const seq = mark?.seq ?? (index > lastReply || role === "summary" ? Infinity : undefined);
    lines.push({ role, parts, places, key: mark ? keyIn(mark.id) : key, id, actor, mark, seq, after });
    if (role === "assistant") after = lines.at(-1);
  }
  return lines;
}
