// A person may change a call before approving it. The log must have the call that ran.

import { canonicalJson } from "../../../ledger/format/canonical.js";
import { maskedPart } from "../../../ledger/secrets.js";
import { fitParts } from "../../../message-formats/fit.js";
import { type Context, callerKey, pepperOf } from "./context.js";
import { type Call, callsIn } from "./dialect.js";
import { turnEvents } from "./events.js";
import { idOf, keyIn, wholeOf } from "./ids.js";
import type { Caller } from "./memory.js";
import { DOWN } from "./outage.js";
import { retractions } from "./rewinds.js";

const isSame = (one: Call | undefined, other: Call | undefined): boolean =>
  one !== undefined &&
  one.tool === other?.tool &&
  canonicalJson(one.arguments) === canonicalJson(other.arguments);

async function replaceCall(context: Context, caller: Caller, call: Call): Promise<Caller> {
  const { options, run, memory } = context;
  const { actor } = caller;
  const { reply, marks } = await run.agent(actor).trail();
  const logged = callsIn(reply?.parts ?? []).find(({ callId }) => callId === call.callId);
  if (!reply || !logged) return caller;
  const [fitted = call] = callsIn(fitParts([call])[0] ?? []);
  if (isSame(logged, fitted) || isSame(logged, maskedPart(fitted))) return { actor, reply: reply.id, call };

  const parts = reply.parts.map((part) => (part === logged ? call : part));
  const id = idOf(keyIn(reply.id), reply.id, call, ...pepperOf(context));
  const targets = marks.filter((mark) => wholeOf(mark.id) === reply.id);
  await options.ledger.append([
    ...retractions(run.id, { targets, why: "A call was changed before it ran." }),
    // The usage stays on the turn that the model made, so it counts once.
    ...turnEvents(run.id, { id, actor, role: "assistant", parts, model: reply.model }, options.ledger.format),
  ]);
  for (const it of callsIn(parts))
    memory.callers.set(callerKey(context, it.callId), { actor, reply: id, call: it });
  return { actor, reply: id, call };
}

/** Replaces the reply with one that makes `call`, if it made another. Format 1 cannot take a turn back. */
export async function withCallAsRun(context: Context, caller: Caller, call: Call): Promise<Caller> {
  const { options, outage, memory } = context;
  if (options.ledger.format < 2 || caller.reply === undefined || isSame(caller.call, call)) return caller;
  // Calls of one reply start together, and each change builds on the last.
  const replaced = memory.editing.then(() => outage.attempt(() => replaceCall(context, caller, call)));
  memory.editing = replaced.catch(() => {});
  const now = await replaced;
  return now === DOWN ? caller : now;
}
