// A model's reply as a turn. It needs little of the call before it, so another process may be the one to log it.
import { totalsOf } from "../../../ledger/usage.js";
import { otherPart } from "../../../message-formats/parts.js";
import type { Mark } from "../../../queries/marks.js";
import { type Context, callerKey, pepperOf } from "./context.js";
import { callsIn, type Reply } from "./dialect.js";
import { type Turn, turnEvents } from "./events.js";
import { replyKey } from "./history.js";
import { actorIn, idOf } from "./ids.js";
import type { Caller } from "./memory.js";
import { isObserving } from "./options.js";
import { DOWN } from "./outage.js";
import type { Thread } from "./thread.js";

const UNFILTERED = otherPart(
  "ledger-down",
  "This reply was written from the framework's whole history, with no envelope.",
);

export interface ReplyPlace {
  thread: string;
  model?: string | undefined;
  /** The id of the history's last turn. */
  after?: string | undefined;
  /** The handoff that its agent held. */
  held?: string | undefined;
}

interface Standing {
  /** Absent if the model was called with no word from the ledger. */
  known: { log: Pick<Thread, "unused">; marks: Mark[] } | undefined;
  /** The reply is only remembered, for a later history to bring. */
  isDown: boolean;
}

export async function logReply(
  context: Context,
  { thread, model, after, held }: ReplyPlace,
  { said, usage: counts }: Reply,
  { known, isDown }: Standing,
): Promise<Caller> {
  const { options, outage, memory, run } = context;
  const { format } = options.ledger;
  const usage = format >= 2 ? counts : totalsOf(counts);
  const actor = actorIn(thread, context.name);
  const pepper = pepperOf(context);
  const key = replyKey({ name: thread, pepper }, said);
  const parts = [...said.flatMap((it) => it.parts), ...(known || isObserving(options) ? [] : [UNFILTERED])];
  const named = idOf(key, actor, parts, model, usage, after, held, ...pepper);
  const id = known?.log.unused(named) ?? named;
  const turn: Turn = { id, actor, role: "assistant", parts, model, usage };
  const isLogged =
    known?.marks.some((mark) => mark.id === id) ||
    (!isDown &&
      (await outage.attempt(() => options.ledger.append(turnEvents(run.id, turn, format)))) !== DOWN);
  if (!isLogged) memory.unloggedReplies.set(key, turn);
  const caller = { actor, reply: isLogged ? id : undefined };
  for (const call of callsIn(parts)) memory.callers.set(callerKey(context, call.callId), { ...caller, call });
  return caller;
}
