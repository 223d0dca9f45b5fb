// Lines up a framework's history with the log: which messages are there already, by whom, and which are new.
import { append } from "../../../message-formats/json.js";
import { textIn } from "../../../message-formats/parts.js";
import type { Mark } from "../../../queries/trail.js";
import { callsIn, resultIn, type Said } from "./dialect.js";
import { callKeyOf, idOf, isLaterPiece, keyIn, keyOf } from "./ids.js";

/** One turn. */
export interface Line extends Said {
  /** Its messages' places in the history. */
  places: number[];
  key: string;
  id: string;
  actor: string;
  /** Infinite for a new line. Absent for an old one that the framework has since trimmed or edited past recognition. */
  seq: number | undefined;
  /** The assistant's turn before it. */
  after: Line | undefined;
}

export interface Speakers {
  thread: string;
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
export function replyKey(thread: string, messages: Said[]): string {
  const { parts = [] } = messages.find(isSpeech) ?? {};
  return keyOf(thread, textIn(parts).replace(/\s/g, ""), callsIn(parts)[0]?.callId);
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
  thread: string,
  after: Line | undefined,
  seen: Map<string, number>,
): string {
  const result = resultIn(parts);
  if (role === "tool" && result) return callKeyOf(after?.id, result.callId);
  const key = keyOf(thread, role === "summary" ? undefined : after?.id, role, parts);
  // Two messages alike are two messages.
  seen.set(key, (seen.get(key) ?? 0) + 1);
  return keyOf(key, seen.get(key));
}

export function lineUp(history: Said[], marks: Mark[], speakers: Speakers, splitsReplies: boolean): Line[] {
  const { thread, agent, user, authorOf } = speakers;
  const logged = new Map<string, Mark[]>();
  for (const mark of marks) if (!isLaterPiece(mark.id)) append(logged, keyIn(mark.id), mark);
  const isKnown = (key: string): boolean => logged.has(key) || authorOf(key) !== undefined;
  const turns = grouped(
    history,
    (said) => !splitsReplies || (isSpeech(said) && isKnown(replyKey(thread, [said]))),
  );

  // From the end, since replies can be alike and frameworks trim from the start.
  const replies = turns
    .toReversed()
    .map((turn) => (turn[0]?.role === "assistant" ? logged.get(replyKey(thread, turn))?.pop() : undefined))
    .reverse();
  const lastLogged = replies.findLastIndex(Boolean);

  const lines: Line[] = [];
  const seen = new Map<string, number>();
  let after: Line | undefined;
  for (const [index, turn] of turns.entries()) {
    const role = turn[0]?.role ?? "user";
    const parts = turn.flatMap((message) => message.parts);
    const key =
      role === "assistant" ? replyKey(thread, turn) : inputKey({ role, parts }, thread, after, seen);
    const mark = role === "assistant" ? replies[index] : logged.get(key)?.at(-1);
    const author = role === "assistant" ? authorOf(key) : undefined;
    const actor = mark?.actor ?? (role === "user" ? user : (author ?? after?.actor ?? agent));
    const id = mark?.id ?? idOf(key, actor, parts, lines.at(-1)?.id);
    const seq = mark?.seq ?? (index > lastLogged || role === "summary" ? Infinity : undefined);
    lines.push({ role, parts, places: turn.flatMap(({ places }) => places), key, id, actor, seq, after });
    if (role === "assistant") after = lines.at(-1);
  }
  return lines;
}
