import { runTag, type Warrant } from "../ledger/custody.js";
import type { Foldable, Folded } from "../ledger/fold.js";
import { type Identity, jointIdentity } from "../ledger/identity.js";
import { quote } from "../ledger/names.js";
import type { Run } from "../ledger/run.js";
import {
  hasWindow,
  inScope,
  inWindow,
  type Scope,
  statedScope,
  type Timer,
  timerFor,
} from "../ledger/scope.js";
import { Marks, markIn, type Triaged } from "../ledger/triage.js";
import type { Place, Violation } from "../ledger/violation.js";
import type { Advisory } from "./advisories/advisory.js";
import { distinct, flagsOfErased } from "./kept-flags.js";

export interface AuditReport {
  /** How many events took a `seq`. */
  events: number;
  /** False if the audit missed a run's start or ended on an undecided request. */
  complete: boolean;
  /** Why it is not complete. */
  gaps: string[];
  /** Whether the policies that the events were logged under asked for signatures. */
  identity: Identity;
  /** One with no `state` has never been triaged, and is open. */
  violations: (Violation & Partial<Triaged>)[];
  advisories: Advisory[];
  /** What was asked for, where that was not everything. */
  scope?: ReturnType<typeof statedScope>;
}

/** What an audit finds. */
export type ViolationOrAdvisory = Violation | Advisory;

export function gapIn(run: Run, { until, clock }: Scope = {}): string | undefined {
  if (run.seq > 0 && !run.start) return `the start of run ${quote(run.id)} is missing`;
  const undecided = run.handoffs.firstUndecided;
  if (!undecided || (clock !== "event" && !inWindow({ until }, undecided.moment.time))) return undefined;
  return `the request ${quote(undecided.id)} in run ${quote(run.id)} has no outcome`;
}

export function inLogOrder(a: ViolationOrAdvisory, b: ViolationOrAdvisory): number {
  if ("line" in a && "line" in b) return a.line - b.line;
  return "offset" in a && "offset" in b ? a.partition - b.partition || a.offset - b.offset : 0;
}

/** Tells which records, and which flags on them, lie in a scope. */
export class ScopeFilter {
  private readonly timeOf: Timer;
  private time: number | undefined;

  constructor(readonly scope: Scope) {
    this.timeOf = timerFor(scope);
  }

  /** Call it before each record is judged. Says whether that lies in the window. */
  reach(record: Pick<Foldable, "value" | "loggedAt">): boolean {
    this.time = this.timeOf(record);
    return inWindow(this.scope, this.time);
  }

  /** What is raised after the last record has no time of its own, and is kept. */
  pass(): void {
    this.time = undefined;
  }

  has({ run, loggedAt }: ViolationOrAdvisory): boolean {
    const logged = loggedAt === undefined ? undefined : Date.parse(loggedAt);
    return inScope(this.scope, run, this.scope.clock === "event" ? this.time : logged);
  }
}

export function lateGap(count: number): string {
  const events = count === 1 ? "1 event states a time" : `${count.toLocaleString("en")} events state a time`;
  return `${events} in the window but reached the log after it; "--clock event" selects by that time`;
}

/** A report in the making. Whole runs are judged, and it keeps what lies in the scope. */
export class Tally extends ScopeFilter {
  events = 0;
  readonly gaps: string[] = [];
  readonly identities: (Identity | undefined)[] = [];
  private readonly flags: ViolationOrAdvisory[] = [];
  private readonly marks = new Marks();

  readonly add = (flag: ViolationOrAdvisory): void => {
    if (this.has(flag)) this.flags.push(flag);
  };

  /** For every step, in the window or not: a violation is reported with its state as of now. */
  noteTriage(step: Folded): void {
    const mark = markIn(step);
    if (mark) this.marks.add(mark);
  }

  /** For what a warrant says of an erased run. An audit of one run leaves out those of others. */
  noteWarrant(warrant: Warrant, ledger: string, placeOf: (offset: number) => Place): void {
    const { run } = this.scope;
    const only = run === undefined ? undefined : runTag(ledger, run);
    for (const flag of flagsOfErased(warrant, placeOf, only)) this.add(flag);
  }

  report(): AuditReport {
    const { events, gaps, scope } = this;
    const flags = distinct(this.flags).sort(inLogOrder);
    return {
      events,
      complete: gaps.length === 0,
      gaps,
      identity: jointIdentity(this.identities),
      violations: flags
        .filter((flag) => flag.family !== "advisory")
        .map(
          (flag) =>
            ({ ...flag, ...("state" in flag ? {} : this.marks.on(flag)) }) as Violation & Partial<Triaged>,
        ),
      advisories: flags.filter((flag) => flag.family === "advisory"),
      ...((scope.run !== undefined || hasWindow(scope)) && { scope: statedScope(scope) }),
    };
  }
}
