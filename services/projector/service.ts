// The projector on one partition: logs an outcome for each request, expires and retries late work,
// and stores the envelopes of logged seals.

import type { DueChange, OtherStep, PartitionService, Step } from "../engine/service.js";
import type { ControlState, PolicyInForce } from "../ledger/control.js";
import { envelopeJson } from "../ledger/envelope.js";
import { isOutcome, type Outcome, type RunEvent } from "../ledger/events.js";
import { formatOf } from "../ledger/format/versions.js";
import { type Handoff, sealOf } from "../ledger/handoffs.js";
import type { Run } from "../ledger/run.js";
import { latestOf } from "../ledger/work.js";
import { isOpenWork, stateOf, statusOf } from "../queries/lookups.js";
import { handoffsThatDelivered } from "../queries/redactions.js";
import type { HandoffChange, RunChange } from "../storage/state.js";
import { deciding } from "./decide.js";
import type { LogIndex } from "./log-index.js";
import { Overdue } from "./overdue.js";
import { takeoverOf } from "./takeover.js";

export interface ProjectorOutput {
  /** Appends the event, however long that takes. It has no effect until it is read back. */
  send(event: RunEvent, inForce: PolicyInForce): void;
  /** For metrics. */
  applied?(step: Step): void;
  overdue?(count: number): void;
}

/** A request in a larger run is decided this long at a time, and the other runs have their turn in between. */
const [LARGE_RUN_ITEMS, SLICE_MS] = [2000, 2];

/** Other programs read Redis's keys, and get a little time to. Only the library reads a folder, and builds what is missing. */
export const LATEST_KEPT = { kafka: 3, embedded: 1 };

/** Each of a run's envelopes repeats most of the last, so the settled ones go. Release 1 would take that for a refusal. */
function keepsEnvelope(run: Run, handoff: Handoff, latest: number): boolean {
  const { index, inForce } = handoff;
  if (formatOf(inForce.policy) < 2 || !run.handoffs.all[index + latest]?.outcome) return true;
  return sealOf(handoff) !== undefined && (stateOf(run, handoff) === "offered" || isOpenWork(run, handoff));
}

export class Projector implements PartitionService {
  readonly text = "keep-text";
  /** For each changed handoff, whether its envelope changed too. */
  private readonly changed = new WeakMap<Run, Map<Handoff, boolean>>();
  /** The runs whose settled handoffs were left out of the store. */
  private readonly retired = new WeakSet<Run>();
  /** A new policy may list other keys, so an outcome that is still outstanding is then sent again. */
  private readonly sentUnder = new WeakMap<Handoff, PolicyInForce>();
  /** The same, by the attempt that a takeover follows. */
  private readonly retriedUnder = new WeakMap<Handoff, PolicyInForce>();
  private readonly underWay = new WeakMap<Handoff, Generator<void, Outcome>>();
  private readonly overdue = new Overdue();

  constructor(
    private readonly output: ProjectorOutput,
    private readonly index?: LogIndex,
    private readonly latest = LATEST_KEPT.kafka,
  ) {}

  async start(offset: number, stopped: AbortSignal, control: ControlState): Promise<void> {
    this.index?.start(offset, stopped, control);
  }

  other(step: OtherStep): void {
    this.index?.other(step);
  }

  async save(): Promise<unknown> {
    return this.index?.save();
  }

  committed(runs: RunChange[]): void {
    this.index?.committed(runs);
  }

  event(step: Step): void {
    const { run, applied, event } = step;
    this.output.applied?.(step);
    this.overdue.event(step);
    if (applied.status !== "taken") return;
    const { handoff, redacted, changed = [] } = applied.effect;
    if (handoff?.outcome) this.mark(run, handoff, isOutcome(event));
    const outdated = handoff && isOutcome(event) && run.handoffs.all[handoff.index - this.latest];
    if (outdated && !keepsEnvelope(run, outdated, this.latest)) this.mark(run, outdated, false);
    for (const other of changed)
      if (formatOf(other.inForce.policy) >= 2 || other.stop) this.mark(run, other, false);
    if (!redacted) return;
    for (const other of handoffsThatDelivered(run, redacted)) this.mark(run, other, true);
  }

  hasPending(run: Run): boolean {
    return (
      run.handoffs.firstUndecided !== undefined ||
      run.supervision.owed.size > 0 ||
      this.overdue.isBusyWith(run)
    );
  }

  dueAt(run: Run): number | undefined {
    return this.overdue.dueAt(run);
  }

  awaitsApproval(run: Run): boolean {
    return run.approvals.isWaiting;
  }

  async idle(offset: number): Promise<void> {
    this.index?.tick(offset);
    this.output.overdue?.(this.overdue.count);
  }

  /** One request of a run at a time: the next rests on this one's outcome as the log will show it. */
  processPending(run: Run, inForce: PolicyInForce): boolean {
    for (const step of this.overdue.takeSteps(run)) this.output.send(step, inForce);
    for (const work of run.supervision.owed) {
      if (this.retriedUnder.get(latestOf(work)) === inForce) continue;
      this.retriedUnder.set(latestOf(work), inForce);
      this.output.send(takeoverOf(run, work), inForce);
    }
    const handoff = run.handoffs.firstUndecided;
    if (!handoff || this.sentUnder.get(handoff) === inForce) return false;
    const steps = this.underWay.get(handoff) ?? deciding(run, handoff, (item) => item.pack());
    const until = performance.now() + SLICE_MS;
    let step = steps.next();
    while (!step.done && (run.items.length <= LARGE_RUN_ITEMS || performance.now() < until))
      step = steps.next();
    if (!step.done) {
      this.underWay.set(handoff, steps);
      return true;
    }
    this.underWay.delete(handoff);
    this.sentUnder.set(handoff, inForce);
    this.output.send(step.value, inForce);
    return false;
  }

  changes(run: Run, retired: boolean): DueChange[] {
    if (retired) this.retired.add(run);
    else if (this.retired.delete(run)) for (const handoff of run.handoffs.all) this.mark(run, handoff, true);
    const changed = this.changed.get(run);
    this.changed.delete(run);
    return [...(changed ?? [])].flatMap(([handoff, rewrite]) => {
      const { outcome } = handoff;
      if (!outcome) return [];
      const make = (): HandoffChange => {
        const status = { ...statusOf(run, handoff, outcome.event), offset: outcome.entry.position };
        const remove = retired && status.state !== "offered";
        const seal = rewrite && !remove ? sealOf(handoff) : undefined;
        const envelope = keepsEnvelope(run, handoff, this.latest)
          ? seal && envelopeJson(run, handoff, seal)
          : "drop";
        return {
          run: run.id,
          handoff: handoff.id,
          status,
          envelope,
          requestedAt: handoff.moment.time,
          isOpen: isOpenWork(run, handoff),
          remove,
        };
      };
      return { offset: outcome.entry.position, make };
    });
  }

  private mark(run: Run, handoff: Handoff, rewrite: boolean): void {
    const changed = this.changed.get(run) ?? new Map<Handoff, boolean>();
    this.changed.set(run, changed.set(handoff, rewrite || (changed.get(handoff) ?? false)));
  }
}
