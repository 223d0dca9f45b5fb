// Finds handoffs, their states, envelopes and items in a run that was read from the log.

import { OPERATOR } from "../ledger/entry.js";
import { assembleEnvelope, type Envelope } from "../ledger/envelope.js";
import { HandoffRefusedError, LedgerError, type RefusalCode } from "../ledger/errors.js";
import type { EventOf, Outcome } from "../ledger/events.js";
import { formatOf } from "../ledger/format/versions.js";
import {
  type Handoff,
  type HandoffStatus,
  limitsIn,
  ownerOf,
  sealOf,
  type Work,
  type WorkEnd,
} from "../ledger/handoffs.js";
import { names, quote } from "../ledger/names.js";
import type { Run } from "../ledger/run.js";
import { Situation } from "../ledger/situation.js";
import { delegateBehind, isDelegate, isOver } from "../ledger/work.js";
import type { Item } from "./answers.js";

export function noSuchRun(run: string): LedgerError {
  return new LedgerError("not-found", `there is no run ${quote(run)}`);
}

/** Without an id: the last that was sealed, else the last, of those that `counts` lets through. */
export function handoffIn(run: Run, id: string | undefined, counts = (_: Handoff) => true): Handoff {
  if (run.seq === 0) throw noSuchRun(run.id);
  const { all } = run.handoffs;
  const handoff =
    id === undefined
      ? (all.findLast((it) => counts(it) && sealOf(it)) ?? all.findLast(counts))
      : run.handoffs.get(id);
  if (handoff) return handoff;
  throw new LedgerError("not-found", `run ${quote(run.id)} has no handoff${id ? ` ${quote(id)}` : ""}`);
}

export function stateOf(run: Run, { settlement, stop }: Handoff): HandoffStatus["state"] {
  if (settlement && !settlement.accepted) return "declined";
  // An importer's acceptance names no digest, since the transcript's agent was never sent this envelope.
  if (run.start?.event.imported && run.entries.get(settlement?.id ?? "")?.outline.digest === undefined)
    return "imported";
  if (stop) return stop.limit ? "expired" : "cancelled";
  return settlement ? "accepted" : "offered";
}

function endOf(run: Run, { attempts, end }: Work): WorkEnd | undefined {
  if (!end) return undefined;
  const { outcome, by, event: id } = end;
  const event = run.entries.get(id)?.eventFor(OPERATOR);
  const why =
    event?.type === "handoff.refused"
      ? event.message
      : event && "why" in event && !event.audience
        ? event.why
        : undefined;
  return { outcome, by, attempts: attempts.length, event: id, why };
}

export function statusOf(run: Run, handoff: Handoff, outcome: Outcome): HandoffStatus {
  const { from, request, settlement, stop, work, inForce } = handoff;
  const parties = { from, to: request.to, shape: request.shape };
  if (outcome.type === "handoff.refused") {
    return { state: "refused", ...parties, code: outcome.code, message: outcome.message };
  }
  const settled = settlement && { by: settlement.actor, event: settlement.id, message: settlement.why };
  const status = { state: stateOf(run, handoff), ...parties, ...settled };
  if (formatOf(inForce.policy) < 2) return status;
  const [delegate] = delegateBehind(work)?.attempts ?? [];
  const end = endOf(run, work);
  return {
    ...status,
    ...(stop?.limit && { limit: stop.limit }),
    ...(delegate && delegate !== handoff && { returnTo: { delegate: delegate.id, to: delegate.from } }),
    ...(end && { end }),
  };
}

/** Whether somebody waits for it: it is a delegate or has limits, and is neither over nor lost. */
export function isOpenWork(run: Run, handoff: Handoff): boolean {
  const { work, stop, inForce } = handoff;
  if (stop || isOver(work) || !sealOf(handoff) || run.start?.event.imported) return false;
  return formatOf(inForce.policy) >= 2 && (isDelegate(work) || limitsIn(handoff) !== undefined);
}

export function acceptanceOf(
  run: Run,
  { settlement }: Pick<Handoff, "settlement">,
): EventOf<"handoff.accepted"> | undefined {
  const event = settlement && run.entries.get(settlement.id)?.eventFor(OPERATOR);
  return event?.type === "handoff.accepted" ? event : undefined;
}

export function envelopeIn(run: Run, handoff: Handoff): Envelope {
  const outcome = handoff.outcome?.event;
  if (!outcome)
    throw new LedgerError("not-found", `${quote(handoff.id)} is not sealed yet; is a projector running?`);
  if (outcome.type === "handoff.sealed") return assembleEnvelope(run, handoff, outcome);
  const message = `the handoff ${quote(handoff.id)} was refused (${outcome.code}): ${outcome.message}`;
  throw new HandoffRefusedError(outcome.code as RefusalCode, message, run.id, handoff.id);
}

/** An item from before a handoff, for the one that the handoff belongs to, unless it is redacted, retracted or not theirs to read. */
export function readableItem(run: Run, { actor, handoff: id, item: itemId }: EventOf<"item.fetched">): Item {
  const handoff = handoffIn(run, id);
  const stands = sealOf(handoff) && handoff.settlement?.accepted !== false;
  if (!stands || !names(ownerOf(handoff, Infinity), actor))
    throw new LedgerError("not-receiver", `${quote(actor)} holds no envelope ${quote(id)}`);
  const item = run.entries.get(itemId);
  // One answer for an absent item and a hidden one, so that ids cannot be probed.
  if (
    !item?.isItem() ||
    !item.eventFor(actor) ||
    item.isRetracted() ||
    !new Situation(run, handoff).isReadable(item)
  )
    throw new LedgerError(
      "not-found",
      `there is no item ${quote(itemId)} before ${quote(id)} that ${quote(actor)} may read`,
    );
  return item.lineFor(actor) as Item;
}

/** Where an imported run came from. Release 1 kept the source's name for it as `session` or `task`. */
export function sourceOf(run: Run): { source: string; name?: string; file?: string } | undefined {
  const { imported, labels = {} } = run.start?.event ?? {};
  if (imported === undefined) return undefined;
  return { source: imported, name: labels.name ?? labels.session ?? labels.task, file: labels.file };
}

/** What the state store holds of a handoff, or would if its run were not idle. Nothing until it is decided. */
export function asStored(
  run: Run,
  handoff: Handoff | undefined,
  statusOnly = false,
): { status: HandoffStatus; envelope: string | undefined } | undefined {
  if (!handoff?.outcome) return undefined;
  const envelope = statusOnly || !sealOf(handoff) ? undefined : JSON.stringify(envelopeIn(run, handoff));
  return { status: statusOf(run, handoff, handoff.outcome.event), envelope };
}
