// What a person does about work under way: answer requests for approval, and cancel.
import type { Agent } from "../../client/agent.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import type { WaitingApproval } from "../../queries/approvals.js";
import { withBackend } from "../../runtime/open-backend.js";
import { connectAnywhere, openLedger } from "../../runtime/open-ledger.js";
import { isGateway, type LedgerSettings } from "../../runtime/settings.js";
import { print, Refused } from "../output.js";

export interface Options extends LedgerSettings {
  by: string;
  why: string;
}

/** As a reader first, so that a mistyped ledger is not created. */
async function requireLedger(options: LedgerSettings): Promise<void> {
  if (!isGateway(options)) await withBackend(options, "read", async () => {});
}

export async function actAs(
  options: Options,
  run: string,
  act: (agent: Agent) => Promise<string>,
): Promise<void> {
  if (options.why?.trim() === "") throw new LedgerError("invalid-input", "--why must give a reason");
  await requireLedger(options);
  const ledger = await openLedger(options);
  try {
    await print(await act(ledger.run(run).agent(options.by)));
  } catch (error) {
    throw hasCode(error, "forbidden") || hasCode(error, "not-found") ? new Refused(error.message) : error;
  } finally {
    await ledger.close();
  }
}

/** Nothing is shortened, since the person approves exactly this. */
function describe({
  run,
  id,
  actor,
  action,
  resource,
  to,
  why,
  loggedAt,
  ...request
}: WaitingApproval): string {
  const exactly = JSON.stringify;
  return [
    `${exactly(run)} ${exactly(id)}: ${quote(actor)} asks${to === undefined ? "" : ` ${quote(to)}`} to do ${exactly(action)} on ${exactly(resource)}, since ${loggedAt}`,
    ...(request.arguments ? [`  Arguments: ${exactly(request.arguments)}`] : []),
    ...(why === undefined ? [] : [`  Its reason: ${exactly(why)}`]),
  ].join("\n");
}

export async function approvals(
  options: LedgerSettings & { run?: string; by?: string; json?: boolean },
): Promise<void> {
  await requireLedger(options);
  const connection = await connectAnywhere(options);
  try {
    const waiting = await connection.approvals({ run: options.run, actor: options.by });
    for (const request of waiting) await print(options.json ? JSON.stringify(request) : describe(request));
    if (waiting.length === 0 && !options.json) await print("No request is waiting.");
  } finally {
    await connection.close();
  }
}

export function approve(options: Options, run: string, id: string): Promise<void> {
  return actAs(
    options,
    run,
    async (person) => `Approved ${quote(id)} for one use, as the grant ${quote(await person.approve(id))}.`,
  );
}

export function deny(options: Options, run: string, id: string): Promise<void> {
  return actAs(options, run, async (person) => {
    await person.deny(id, options.why);
    return `Denied ${quote(id)}.`;
  });
}

export function cancel(options: Options, run: string, handoff: string): Promise<void> {
  return actAs(options, run, async (agent) => {
    if (await agent.cancel({ handoff }, options.why))
      return `Cancelled ${quote(handoff)}, and any delegates below it.`;
    throw new Refused(`the handoff ${quote(handoff)} is over already, so nothing was cancelled`);
  });
}
