import type { ControlState, PolicyInForce } from "../ledger/control.js";
import type { Folded, FoldedEvent } from "../ledger/fold.js";
import type { Run } from "../ledger/run.js";
import type { Fault } from "../storage/quarantine.js";
import type { HandoffChange, RunChange } from "../storage/state.js";
import type { Erasure } from "./erasure.js";
import type { LogRecord } from "./records.js";

export type Step = FoldedEvent<LogRecord>;
export type OtherStep = Exclude<Folded<LogRecord>, Step>;

/** Envelopes are large, so each is made only when there is room for it in a commit. */
export interface DueChange {
  /** Of the record that it stems from. */
  offset: number;
  make(): HandoffChange;
}

/** What one service does with one partition. The worker brings it whole runs, and stores what it returns. */
export interface PartitionService {
  readonly text: "keep-text" | "drop-text";
  /** Before anything else, with the offset at which the records will begin, and the policies before it. */
  start?(offset: number, stopped: AbortSignal, control: ControlState): Promise<void>;
  /** Every record, in log order. */
  record?(record: LogRecord): void;
  /** A control record, one that cannot be read, or one of an erased run. */
  other?(step: OtherStep): void;
  /** After a warrant that counts, with the runs that it ends and that the worker knew. Nothing of them may be kept. */
  erased?(erasure: Erasure): void | Promise<void>;
  /** In order within a run. A run that is being reloaded falls behind the others. */
  event(step: Step): void;
  /** Before a commit, for each run that changed, once the service has had all of its records. */
  stage?(run: Run): void;
  /** Whether the run has work outstanding that no further record will prompt. */
  hasPending?(run: Run): boolean;
  /** When the run will have pending work though no record comes. It is stored, so the run need not stay in memory. */
  dueAt?(run: Run): number | undefined;
  /** Stored too, so that waiting approvals can be listed without reading every run. */
  awaitsApproval?(run: Run): boolean;
  /** Called, again and again, for each run that has pending work, once the worker has caught up. True asks for another call soon. */
  processPending?(run: Run, inForce: PolicyInForce): boolean;
  /** What to store for a run that changed. Of one that is stored as retired, only open offers are kept. */
  changes?(run: Run, retired: boolean): DueChange[];
  /** A service that stores nothing has no second try. With this it goes on without a run that it cannot fold. */
  passOver?(run: string, fault: Fault): void;
  /** Before each commit. What it returns comes back to the next owner as `saved`. */
  save?(): Promise<unknown>;
  /** After each commit, with the runs that it changed. */
  committed?(runs: RunChange[]): void;
  /** About once a second and on a clean stop, with everything before `offset` committed. */
  idle?(offset: number): Promise<void>;
}

export type ServiceFactory = (partition: number, saved: unknown) => PartitionService;
