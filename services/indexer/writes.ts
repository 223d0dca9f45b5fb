// What waits to be written to the index for one partition. Writing any of it twice does no harm.
import type { Mark } from "../ledger/triage.js";
import type { RunChange } from "../storage/state.js";
import { type Alert, COMMON_TYPES, type EventData, type FlagData, type RunData, spellingOf } from "./rows.js";
import { idOf, keyOf } from "./schema.js";
import type { Value } from "./sql/sql.js";

export interface Flag {
  /** The id of its run. A violation on a record that no run took has none. */
  run: number | null;
  data: FlagData;
}

/** What a warrant takes out of the index, and what it leaves in the place of violations and advisories. */
export interface Removal {
  runs: string[];
  /** Every record that it lists, since one that could not be read is in no run. */
  offsets: number[];
  kept: FlagData[];
  /** A person ordered it, and not only retention. */
  isOrdered: boolean;
}

export const flagKey = ({
  partition,
  offset,
  code,
}: Pick<FlagData, "partition" | "offset" | "code">): string => `${idOf(partition, offset)} ${code}`;

export class Writes {
  readonly stubs = new Map<string, RunChange>();
  readonly summaries = new Map<string, { id: number; data: RunData }>();
  readonly events: Value[][] = [];
  readonly redactions: [run: number, event: string][] = [];
  readonly flags = new Map<string, Flag>();
  /** On violations that are no run's. */
  readonly marks: Mark[] = [];
  readonly alerts: [run: number | null, Alert][] = [];
  readonly removals: Removal[] = [];

  get size(): number {
    return this.events.length + this.stubs.size + this.flags.size + this.redactions.length;
  }

  putEvent(run: number, at: number, id: number, data: EventData): void {
    const { type, action, resource } = data;
    this.events.push([
      at,
      id,
      run,
      COMMON_TYPES.has(type) ? null : keyOf(type),
      action === undefined ? null : keyOf(action),
      resource === undefined ? null : keyOf(spellingOf(resource)),
      JSON.stringify(data),
    ]);
  }

  putFlag(run: number | null, data: FlagData): void {
    this.flags.set(flagKey(data), { run, data });
  }

  /** For a flag that has just been found. */
  raise(run: number | null, flag: FlagData): void {
    this.putFlag(run, flag);
    const { state, assignee: _assignee, triage: _triage, ...data } = flag;
    const at = flag.loggedAt === undefined ? Date.now() : Date.parse(flag.loggedAt);
    if (state) this.alerts.push([run, { type: "violation.found", at, data }]);
  }

  /** Takes in those of a later commit. */
  absorb(later: Writes): void {
    for (const [run, stub] of later.stubs) this.stubs.set(run, stub);
    for (const [run, summary] of later.summaries) this.summaries.set(run, summary);
    for (const [key, flag] of later.flags) this.flags.set(key, flag);
    for (const event of later.events) this.events.push(event);
    for (const redaction of later.redactions) this.redactions.push(redaction);
    for (const mark of later.marks) this.marks.push(mark);
    for (const alert of later.alerts) this.alerts.push(alert);
    for (const removal of later.removals) this.removals.push(removal);
  }
}
