// Gives each record its one violation, if it has one. Files and both kinds of log come through here.

import type { ControlResult } from "../ledger/control.js";
import type { Entry } from "../ledger/entry.js";
import { type ControlRecord, isOutcome, type RunEvent } from "../ledger/events.js";
import type { Foldable, Folded, FoldedEvent } from "../ledger/fold.js";
import { isObject } from "../ledger/format/canonical.js";
import type { Handoff } from "../ledger/handoffs.js";
import { IdentityTally } from "../ledger/identity.js";
import { quote } from "../ledger/names.js";
import type { Applied, Run } from "../ledger/run.js";
import { isoTime } from "../ledger/scope.js";
import {
  type Charge,
  isViolationCode,
  type Place,
  type Subject,
  type Violation,
  violation,
} from "../ledger/violation.js";
import { HeldCharges } from "./held-charges.js";
import { keptIn } from "./kept-flags.js";
import { acceptanceCharge } from "./rules/acceptance.js";
import { authorityCharge } from "./rules/authority.js";
import { danglingCheck, danglingReference } from "./rules/dangling-reference.js";
import { launderedCertainty } from "./rules/laundered-certainty.js";
import { outcomeCharge } from "./rules/outcome.js";
import { supervisionCharge } from "./rules/supervision.js";
import { uncheckedPublication } from "./rules/unchecked-publication.js";
import { unreviewedPublication } from "./rules/unreviewed-publication.js";
import { verificationTheatre } from "./rules/verification-theatre.js";

const CONTROL_NAMES: Record<ControlRecord["type"], string> = {
  "ledger.created": "a ledger",
  "policy.adopted": "a policy",
  "hold.placed": "a hold",
  "hold.released": "a release",
  "erasure.ordered": "an erasure",
  "record.triaged": "a triage",
};

type At = Pick<Entry, "position" | "loggedAt">;

export class Judge {
  readonly identities = new IdentityTally();
  readonly held: HeldCharges;

  constructor(
    private readonly placeOf: (position: number) => Place,
    private readonly report: (violation: Violation) => void,
  ) {
    this.held = new HeldCharges(report);
  }

  add(step: Folded): void {
    if (step.kind === "event") this.event(step);
    else if (step.kind === "control") this.control(step.record, step.event, step.result);
    else if (step.kind === "unreadable") this.unreadable(step.record, step.problem);
  }

  private unreadable({ offset: position, value, loggedAt }: Foldable, problem: string): void {
    const stated = (field: string): string | null => {
      const text = isObject(value) ? value[field] : undefined;
      return typeof text === "string" ? text.slice(0, 1024).toWellFormed() : null;
    };
    const subject = { run: stated("run"), event: stated("id"), seq: null, actor: stated("actor") };
    const message = `A record could not be read, and has no effect: ${problem}${problem.endsWith("?") ? "" : "."}`;
    this.charge({ code: "unreadable-event", message, related: [] }, subject, { position, loggedAt });
  }

  private control(
    { offset: position, loggedAt }: Foldable,
    record: ControlRecord,
    result: ControlResult,
  ): void {
    if (!("why" in result)) return;
    const actor = record.type === "ledger.created" ? null : record.by;
    const charge: Omit<Charge, "related"> =
      actor === null
        ? { code: "impersonation", message: `A record ${result.why}.` }
        : {
            code: "unauthorised-change",
            message: `${quote(actor)} logged ${CONTROL_NAMES[record.type]} that has no effect: ${result.why}.`,
          };
    this.charge(
      { ...charge, related: [] },
      { run: null, event: null, seq: null, actor },
      { position, loggedAt },
    );
  }

  private event({ record, run, event, applied, inForce: { policy } }: FoldedEvent): void {
    this.identities.note(policy);
    if (applied.status !== "taken") {
      this.untaken({ position: record.offset, loggedAt: record.loggedAt }, event, applied);
    } else if (applied.effect.stopped) {
      const { entry } = applied;
      const subject = { run: run.id, event: entry.id, seq: entry.seq, actor: entry.actor };
      this.held.hold(violation(authorityCharge(event, applied.effect.stopped), subject, this.place(entry)));
    } else if (!isOutcome(event)) {
      const { entry, effect } = applied;
      if (event.type === "action" && event.blocked) this.held.noteBlocked(run.id, entry);
      for (const { on, ...kept } of effect.breach ? [] : keptIn(run, event))
        if (isViolationCode(kept.code)) this.chargeEntry({ ...kept, code: kept.code }, run, on);
      const charge =
        (effect.breach && authorityCharge(event, effect.breach)) ??
        (event.type === "handoff.accepted" ? acceptanceCharge(run, event) : undefined) ??
        (entry.format >= 2 ? supervisionCharge(run, entry, event) : undefined) ??
        launderedCertainty(run, entry) ??
        danglingReference(run, entry, event, policy) ??
        (event.type === "review" && effect.review ? verificationTheatre(event, effect.review) : undefined) ??
        (event.type === "review" ? danglingCheck(run, entry, event) : undefined) ??
        (event.type === "publication" ? uncheckedPublication(run, event, policy) : undefined) ??
        (event.type === "publication" ? unreviewedPublication(run, event, policy) : undefined);
      this.chargeEntry(charge, run, entry);
    } else if (applied.effect.handoff) {
      // An outcome rests on those of all earlier requests, so it waits for the last of them to be logged.
      const { all, decidedCount } = run.handoffs;
      this.outcomes(run, all.slice(applied.effect.handoff.index, decidedCount));
    }
  }

  private untaken(at: At, event: RunEvent, applied: Exclude<Applied, { status: "taken" }>): void {
    const subject = { run: event.run, event: event.id, seq: null, actor: event.actor };
    const who = quote(event.actor);
    if (applied.status === "impersonating") {
      const message = `An event in the name of ${who} ${applied.why}. It has no effect.`;
      this.charge({ code: "impersonation", message, related: [] }, subject, at);
    } else if (applied.status === "malformed") {
      const message = `An event by ${who} ${applied.why}. It has no effect.`;
      this.charge({ code: "unreadable-event", message, related: [] }, subject, at);
    } else if (applied.status === "conflicting") {
      const message = `${who} logged other content under the id ${quote(event.id)}. The first event stands.`;
      this.charge({ code: "conflicting-event", message, related: [event.id] }, subject, at);
    }
  }

  /** At the end of an audit: judges the outcomes that still wait for an earlier request's, and ends its held charges. */
  finish(run: Run): void {
    this.held.finish(run.id);
    this.outcomes(run, run.handoffs.all.slice(run.handoffs.decidedCount));
  }

  private outcomes(run: Run, handoffs: Handoff[]): void {
    for (const handoff of handoffs) {
      const { outcome } = handoff;
      if (outcome) this.chargeEntry(outcomeCharge(run, handoff, outcome.event), run, outcome.entry);
    }
  }

  private chargeEntry(charge: Charge | undefined, run: Run, entry: Entry): void {
    const { id, seq, actor } = entry;
    if (charge) this.charge(charge, { run: run.id, event: id, seq, actor }, entry);
  }

  private charge(charge: Charge, subject: Subject, at: At): void {
    this.report(violation(charge, subject, this.place(at)));
  }

  private place({ position, loggedAt }: At): Place {
    return { ...this.placeOf(position), loggedAt: isoTime(loggedAt) };
  }
}
