// Answers "may I?" before a tool runs. Only the log's own verdict on the logged action can say yes.

import type { ReadOn, RunState } from "../../engine/run-view.js";
import { backoff, pause } from "../../io/waiting.js";
import { deedOf } from "../../ledger/authority.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf } from "../../ledger/events.js";
import { quote } from "../../ledger/names.js";
import { isPrincipal } from "../../ledger/policy.js";
import { readable } from "../../ledger/reading.js";
import type { Applied } from "../../ledger/run.js";
import type { Authorisation } from "../../queries/answers.js";
import type { Writer } from "../writer.js";

type Action = EventOf<"action">;
type Objection = { code: Extract<Authorisation, { allowed: false }>["code"]; why: string };

function idTaken({ id }: { id: string }): LedgerError {
  return new LedgerError("conflicting-event", `the id ${quote(id)} is taken; each attempt needs its own`);
}

/** An event under an id that is taken would have no effect, and would leave no trace in the run. */
export function requireFreeId({ run }: RunState, event: { id: string }): void {
  if (run.entries.has(event.id)) throw idTaken(event);
}

/** What the log would say if the action were its next event. */
function foresee({ run, control }: RunState, action: Action): Objection | undefined {
  const policy = control.inForce?.policy;
  if (!policy) throw new LedgerError("unavailable", "the ledger has no policy yet");
  if (isPrincipal(policy, action.actor)) return undefined;
  return run.authority.judge(deedOf(action, readable(action)), run.now(policy, Date.now())).breach;
}

async function readBack(readOn: ReadOn, action: Action, timeoutMs: number): Promise<Applied> {
  const { hash } = readable(action);
  const deadline = Date.now() + timeoutMs;
  const found: Applied[] = [];
  for (let tries = 0; ; tries += 1) {
    await readOn(({ record: { reading }, applied }) => {
      if (reading.event && reading.hash === hash) found.push(applied);
    });
    if (found[0]) return found[0];
    // Another producer's open transaction can hide an acknowledged record for a while.
    if (Date.now() >= deadline)
      throw new LedgerError("timeout", `the log gave no verdict on the action ${quote(action.id)} in time`);
    await pause(backoff(tries));
  }
}

async function block(writer: Writer, action: Action, { code, why }: Objection): Promise<Authorisation> {
  const attempt = writer.prepare({ ...action, blocked: true, signature: undefined });
  await writer.send([attempt]);
  return { allowed: false, id: attempt.id, code, reason: why };
}

export async function authorise(readOn: ReadOn, action: Action, writer: Writer): Promise<Authorisation> {
  // A derived action may need no grant, so the mark would be a way round the gate.
  if (action.derived) throw new LedgerError("invalid-event", 'not logged: the gate takes no field "derived"');
  const state = await readOn();
  requireFreeId(state, action);
  const objection = foresee(state, action);
  if (objection) return block(writer, action, objection);

  await writer.send([action]);
  const applied = await readBack(readOn, action, writer.timeoutMs);
  const { id } = action;
  if (applied.status === "impersonating")
    return { allowed: false, id, code: "impersonation", reason: `the action ${applied.why}` };
  if (applied.status !== "taken") throw idTaken(action);
  const { breach, grant } = applied.effect;
  if (!breach) return grant ? { allowed: true, id, grant: grant.id } : { allowed: true, id };
  // Another process got in first. The action cannot be unlogged, so the record is told that it did not run.
  return block(writer, { ...action, id: `${id.slice(0, 1000)}:blocked` }, breach);
}
