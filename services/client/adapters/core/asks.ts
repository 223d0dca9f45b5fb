// What a tool call asks of the gate, and a person's answer to it that the framework took.
import type { Asked, Asks } from "../../../deriving/asks.js";
import { hasCode, LedgerError } from "../../../ledger/errors.js";
import type { EventOf } from "../../../ledger/events.js";
import { isObject, type JsonObject } from "../../../ledger/format/canonical.js";
import { quote } from "../../../ledger/names.js";
import type { Trail } from "../../../queries/trail.js";
import { isApprovable } from "../../approvals.js";
import { newEventId } from "../../ids.js";
import type { Context } from "./context.js";
import { plain } from "./dialect.js";
import { idOf, keyOf } from "./ids.js";
import { logOnce } from "./log-once.js";
import { entryFor, isGated } from "./options.js";

/** A call that the framework has paused for approval. */
export interface PausedCall {
  agent: string;
  tool: string;
  /** As the tool will get it, so after any edit. */
  input: unknown;
  /** With it, the same answer is logged once however often it is given. */
  callId?: string | undefined;
  /** By default the adapter's. */
  run?: string | undefined;
}

export interface Approvals<Paused = PausedCall> {
  /** Logs the principal's approval as a grant for one use with exactly these arguments. Then resume the framework. */
  approve(call: Paused, by: string): Promise<void>;
  /** Logs the principal's refusal. */
  deny(call: Paused, by: string, why: string): Promise<void>;
}

export function argumentsOf(given: unknown): JsonObject {
  const input = plain(given);
  return isObject(input) ? input : { input: input ?? null };
}

export async function asksOf(
  options: Context["options"],
  tool: string,
  input: JsonObject,
  calls: Trail["calls"],
): Promise<Asks> {
  const { asksFor } = await import("../../../deriving/asks.js");
  const { cwd, home } = calls ?? options.labels ?? {};
  return asksFor(
    { tool, arguments: input },
    { rules: calls?.tools, workspace: { root: cwd, home }, gatesWrites: isGated(options, "*") },
  );
}

/** The actions of the call that need a grant, or the wider one that stands for them if a grant cannot name them all. */
async function toApprove({ options, run, name }: Context, { tool, input }: PausedCall): Promise<Asked[]> {
  const given = argumentsOf(input);
  const mapped = entryFor(options.actions, tool)?.(given);
  const { action, beside, otherwise }: Asks = mapped
    ? { action: { arguments: given, ...mapped }, beside: [] }
    : await asksOf(options, tool, given, (await run.agent(name).trail()).calls);
  const needed = [action, ...beside.filter(({ derived }) => !derived)];
  if (needed.every(isApprovable)) return needed;
  if (otherwise) return [otherwise];
  throw new LedgerError("invalid-input", `no grant can name exactly what this call to ${quote(tool)} does`);
}

/** Logs the requests that a person's answer to the call must settle, and gives their ids. */
export async function requestApprovals(context: Context, call: PausedCall): Promise<string[]> {
  const { options, run, name: actor } = context;
  const { callId = newEventId() } = call;
  const requests = (await toApprove(context, call)).map(
    ({ action, resource, arguments: given }): EventOf<"approval.requested"> => {
      const fields = { action, resource, arguments: given };
      return {
        type: "approval.requested",
        run: run.id,
        id: idOf(keyOf(actor, callId, "approval"), fields),
        actor,
        ...fields,
      };
    },
  );
  // An observer may still be logging the call.
  await options.ledger.flush();
  await logOnce(context, actor, requests);
  return requests.map(({ id }) => id);
}

export async function answerCall(
  context: Context,
  call: PausedCall,
  by: string,
  denial?: { why: string },
): Promise<void> {
  const person = context.run.agent(by);
  for (const id of await requestApprovals(context, call)) {
    // It no longer waits if this answer was given before.
    await (denial ? person.deny(id, denial.why) : person.approve(id)).catch((error) => {
      if (!hasCode(error, "not-found")) throw error;
    });
  }
}
