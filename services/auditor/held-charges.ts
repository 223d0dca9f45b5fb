// An action that lost a race at the gate breaks a rule, but its tool never ran. The gate says so a moment later, with
// a blocked twin. So the charge is held for that moment, and stands if no twin comes: the gate may have been misled.
import type { Entry } from "../ledger/entry.js";
import { twinOf } from "../ledger/gate-twins.js";
import type { Violation } from "../ledger/violation.js";

const HOLD_MS = 60_000;
/** A live auditor stores them with each commit. Beyond this, the oldest stands at once. */
const MOST_HELD = 1000;

const keyOf = (run: string | null, actor: string | null, twin: string): string =>
  JSON.stringify([run, actor, twin]);

const hasLapsed = ({ loggedAt }: Violation, time: number | undefined): boolean =>
  (time ?? Number.NaN) - Date.parse(loggedAt ?? "") > HOLD_MS;

export class HeldCharges {
  private readonly held = new Map<string, Violation>();

  constructor(private readonly report: (violation: Violation) => void) {}

  get all(): Violation[] {
    return [...this.held.values()];
  }

  /** When the first of them will stand. */
  get dueAt(): number | undefined {
    const [first] = this.held.values();
    return first && Date.parse(first.loggedAt ?? "") + HOLD_MS + 1;
  }

  hold(violation: Violation): void {
    const key = keyOf(violation.run, violation.actor, twinOf(violation.event ?? ""));
    // Long ids can share a twin's, and one twin answers for one action.
    if (this.held.has(key)) this.report(violation);
    else this.held.set(key, violation);
    if (this.held.size > MOST_HELD) this.release(() => this.held.size > MOST_HELD);
  }

  noteBlocked(run: string, { actor, id, loggedAt }: Entry): void {
    const key = keyOf(run, actor, id);
    const violation = this.held.get(key);
    if (violation && !hasLapsed(violation, loggedAt)) this.held.delete(key);
  }

  /** Reports those for which a twin would come too late at this time. */
  lapse(time: number): void {
    this.release((violation) => hasLapsed(violation, time));
  }

  /** At the end of an audit, of one run or of all. */
  finish(run?: string): void {
    this.release((violation) => run === undefined || violation.run === run);
  }

  private release(isDue: (violation: Violation) => boolean): void {
    for (const [key, violation] of this.held)
      if (isDue(violation) && this.held.delete(key)) this.report(violation);
  }
}
