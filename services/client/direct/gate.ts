// Answers "may I?" before a tool runs. Only the log's own verdict on the logged action can say yes.

import type { ReadOn, RunState } from "../../engine/run-view.js";
import { backoff, pause } from "../../io/waiting.js";
import { type AuthorityBreach, deedOf, type Verdict } from "../../ledger/authority.js";
import { keysOf } from "../../ledger/control.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { twinOf } from "../../ledger/gate-twins.js";
import { type Grant, usesLeft } from "../../ledger/grants.js";
import { quote } from "../../ledger/names.js";
import { isPrincipal } from "../../ledger/policy.js";
import { readable } from "../../ledger/reading.js";
import type { Applied } from "../../ledger/run.js";
import type { Authorisation } from "../../queries/answers.js";
import type { Companions } from "../connection.js";
import type { Writer } from "../writer.js";

type Action = EventOf<"action">;
type Objection = {
  code: Extract<Authorisation, { allowed: false }>["code"];
  why: string;
  unlessApproved?: true;
};
type Stop = Objection & { action: Action };

function idTaken({ id }: { id: string }): LedgerError {
  return new LedgerError("conflicting-event", `the id ${quote(id)} is taken; each attempt needs its own`);
}

/** An event under an id that is taken would have no effect, and would leave no trace in the run. */
export function requireFreeId({ run }: RunState, event: { id: string }): void {
  if (run.entries.has(event.id)) throw idTaken(event);
}

/** A gateway signs nothing, and the log would take the event for a forgery. */
export function requireSignature({ control }: RunState, { actor, signature }: RunEvent): void {
  const policy = control.inForce?.policy;
  if (policy && signature === undefined && keysOf(policy, actor).length > 0)
    throw new LedgerError("forbidden", `${quote(actor)} must sign, so use the command or the library`);
}

/** What the log would say if the action were its next event. */
function foresee({ run, control }: RunState, action: Action): Partial<Verdict> {
  const policy = control.inForce?.policy;
  if (!policy) throw new LedgerError("unavailable", "the ledger has no policy yet");
  if (isPrincipal(policy, action.actor)) return {};
  return run.authority.judge(deedOf(action, readable(action)), run.now(policy, Date.now()));
}

/** A constraint's id tells a model nothing, and its text tells it what to do instead. */
function withTextOfBan({ run, control }: RunState, actor: string, breach: AuthorityBreach): Objection {
  const [id = ""] = breach.code === "forbidden-action" ? breach.related : [];
  const ban =
    control.inForce?.policy.constraints?.find((it) => it.id === id) ?? run.entries.get(id)?.eventFor(actor);
  return ban && "text" in ban ? { ...breach, why: `${breach.why}: ${quote(ban.text)}` } : breach;
}

async function readBack(readOn: ReadOn, actions: Action[], timeoutMs: number): Promise<Applied[]> {
  const hashes = actions.map((action) => readable(action).hash);
  const deadline = Date.now() + timeoutMs;
  const found = new Map<string, Applied>();
  for (let tries = 0; ; tries += 1) {
    await readOn(({ record: { reading }, applied }) => {
      if (reading.event && hashes.includes(reading.hash) && !found.has(reading.hash))
        found.set(reading.hash, applied);
    });
    if (found.size === hashes.length) return hashes.flatMap((hash) => found.get(hash) ?? []);
    // Another producer's open transaction can hide an acknowledged record for a while.
    if (Date.now() >= deadline) {
      const message = `the log gave no verdict on the action ${quote(actions[0]?.id ?? "")} in time`;
      throw new LedgerError("timeout", message);
    }
    await pause(backoff(tries));
  }
}

/** `isOneOfMany` makes the reason say which part of the call was at fault. */
async function block(
  writer: Writer,
  { action, code, why, unlessApproved }: Stop,
  isOneOfMany: boolean,
): Promise<Authorisation> {
  const marks = { blocked: true, derived: undefined, minor: undefined, gated: undefined };
  const attempt = writer.prepare({ ...action, ...marks, signature: undefined });
  await writer.send([attempt]);
  const reason = isOneOfMany ? `${why} (${action.action} ${quote(action.resource)})` : why;
  return { allowed: false, id: attempt.id, code, reason, ...(unlessApproved && { unlessApproved }) };
}

/** A ban is the graver objection, so it is the one that is told. */
function firstStop(state: RunState, actions: Action[]): Stop | undefined {
  const wanted = new Map<Grant, number>();
  const stops = actions.flatMap((action): Stop[] => {
    const { breach, grant } = foresee(state, action);
    if (breach) return [{ ...withTextOfBan(state, action.actor, breach), action }];
    if (!grant) return [];
    const uses = (wanted.get(grant) ?? 0) + 1;
    wanted.set(grant, uses);
    const why = `the grant ${quote(grant.id)} has too few uses left for all of the call's actions`;
    return uses > usesLeft(grant) ? [{ code: "spent-grant", why, action }] : [];
  });
  return stops.find(({ code }) => code === "forbidden-action") ?? stops[0];
}

/** Another process may get in first, and the mark keeps the loser from blame. A signed action cannot take it. */
function asGated({ control }: RunState, writer: Writer, action: Action): Action {
  const canBeMarked = control.format >= 2 && action.signature === undefined;
  return canBeMarked ? (writer.prepare({ ...action, gated: true }) as Action) : action;
}

export async function authorise(
  readOn: ReadOn,
  action: Action,
  writer: Writer,
  { beside = [], otherwise }: Companions = {},
): Promise<Authorisation> {
  // A derived action may need no grant, so the mark would be a way round the gate.
  if (action.derived || otherwise?.derived)
    throw new LedgerError("invalid-event", 'not logged: the gate takes no field "derived"');
  const state = await readOn();
  let actions = [action, ...beside];
  for (const it of otherwise ? [...actions, otherwise] : actions) requireFreeId(state, it);
  const stop = firstStop(state, actions);
  if (stop) {
    const asSide = (it: Action): Action =>
      writer.prepare({ ...it, derived: true, minor: true, signature: undefined }) as Action;
    if (otherwise) actions = [otherwise, ...actions.map(asSide)];
    if (!otherwise || firstStop(state, actions)) return block(writer, stop, beside.length > 0);
  }

  actions = actions.map((it) => asGated(state, writer, it));
  await writer.send(actions);
  const verdicts = await readBack(readOn, actions, writer.timeoutMs);
  let answer: Authorisation | undefined;
  let refusal: Authorisation | undefined;
  for (const [index, applied] of verdicts.entries()) {
    const logged = actions[index] ?? action;
    const { id } = logged;
    if (applied.status === "impersonating")
      return { allowed: false, id, code: "impersonation", reason: `the action ${applied.why}` };
    if (applied.status !== "taken") throw idTaken(logged);
    const { grant, stopped, breach = stopped } = applied.effect;
    // Another process got in first. The action cannot be unlogged, so the record is told that it did not run.
    const late = { ...logged, id: twinOf(id) };
    const lost = breach && (await block(writer, { ...breach, action: late }, beside.length > 0));
    refusal ??= lost;
    answer ??= grant ? { allowed: true, id, grant: grant.id } : { allowed: true, id };
  }
  return refusal ?? answer ?? { allowed: true, id: action.id };
}
