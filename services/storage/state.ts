import type { HandoffStatus } from "../ledger/handoffs.js";
import type { Range } from "../ledger/ranges.js";
import type { RunSize } from "../ledger/run-size.js";
import type { RawRecord } from "./log.js";
import type { Fault, SetAside } from "./quarantine.js";

export type ServiceName = SetAside["service"];

export interface HandoffChange {
  run: string;
  handoff: string;
  status: HandoffStatus;
  /** Whole JSON. Absent where the stored one stands. "drop" keeps only the status. A commit uses the buffer up. */
  envelope: Buffer | "drop" | undefined;
  requestedAt: number;
  /** Whether it counts as open work, which it does even once it is removed. */
  isOpen?: boolean;
  /** It is settled and its run is retired, so whatever is stored of it is removed. */
  remove?: boolean;
}

/** Finds a run in the log. */
export interface Stub {
  spans: Range[];
  /** Whether its settled envelopes were removed because it lay idle. */
  retired: boolean;
}

export interface RunChange {
  run: string;
  spans: Range[];
  /** Absent for a run that is stored as retired. */
  activeAt: number | undefined;
  /** Of all that lies in `spans`. Absent where the stored one stands. */
  size?: RunSize | undefined;
  /** Sets the run aside. Its handoffs are removed, since no acceptance or redaction would reach them. */
  fault?: Fault | undefined;
  /** Set while work on the run is outstanding: the first offset whose effects may not be stored. */
  pendingFrom: number | undefined;
  /** When it must be looked at again, though no record comes. */
  dueAt?: number | undefined;
  /** Absent where the stored one stands. */
  awaitsApproval?: boolean | undefined;
  /** Records to add to its journal, which always holds the run's last records, or "drop" to empty it. */
  journal: RawRecord[] | "drop";
}

export interface Change {
  offset: number;
  ready: boolean;
  /** Absent where the stored one stands. */
  snapshot: string | undefined;
  /** All that is stored of these runs is removed first. */
  erased?: string[];
  runs: RunChange[];
  handoffs: HandoffChange[];
}

export interface Progress {
  offset: number;
  snapshot: string | undefined;
}

/** A run that is larger keeps no journal, and is reloaded from the log. */
export const MOST_JOURNAL_BYTES = 16 * 1024 * 1024;

export const MOST_DUE = 1000;

/** Someone else took the partition, or the store lost or rewound its state. */
export class Fenced extends Error {
  constructor() {
    super("its stored state was taken over, flushed or rewound");
  }
}

/** One service's hold on one partition. Every call but `journal` rejects with `Fenced` once it is lost. */
export interface Ownership extends Progress {
  pending: Map<string, number>;
  /** The runs that are set aside, as of the acquisition. */
  setAside: string[];
  /** What `noteTrouble` was last given, by any owner. */
  trouble: string | undefined;
  noteTrouble(trouble: string | undefined): Promise<void>;
  /** The runs that are set aside now. */
  stillSetAside(): Promise<string[]>;
  stubs(runs: string[]): Promise<(Stub | undefined)[]>;
  /** By offset, the runs whose first records lie there. A store that cannot tell leaves that to the log. */
  runsFrom?(offsets: number[]): Promise<ReadonlyMap<number | undefined, string>>;
  /** Nothing if it is too large to be read at once. */
  journal(run: string): Promise<RawRecord[]>;
  /** All or nothing. The caller keeps it small. */
  commit(change: Change): Promise<void>;
  /** Some of the runs that are due before the time, the earliest first. */
  due(before: number): Promise<[run: string, dueAt: number][]>;
  /** Removes all but the stubs and open offers of some runs that were last active before the time. */
  retire(before: number): Promise<string[]>;
}

/** An ownership as a store gives it, with what it takes to check all that is stored. */
export interface StoredOwnership extends Ownership {
  /** Some at a time, in any order. A run may come twice. */
  allStubs(): AsyncIterable<{ run: string; spansJson: string }[]>;
  /** Drops the service's offset, snapshot, stubs and pending runs. */
  startOver(): Promise<void>;
}

export interface HandoffAddress {
  partition: number;
  run: string;
  handoff: string;
}

export interface Requested {
  run: string;
  handoff: string;
  requestedAt: number;
}

export interface Claim extends HandoffAddress {
  inbox: string;
  envelope: string;
  /** 1 the first time that it is offered. */
  attempt: number;
}

/** Wake-ups are hints: one may be lost, so every waiter also polls. */
export type Topic = { run: string; handoff?: string } | { inbox: string };

export interface StateStore {
  acquire(service: ServiceName, partition: number): Promise<StoredOwnership>;
  /** The offset before which the service has dealt with every record. Undefined if it has never run. */
  offsetOf(service: ServiceName, partition: number): Promise<number | undefined>;
  /** The projector's progress, and stubs of these runs that hold all before it. */
  locate(partition: number, runs: string[]): Promise<Progress & { stubs: (Stub | undefined)[] }>;
  /**
   * The last of a run's records that the projector has passed, with all of them from `from` on if it has them.
   * Nothing where finding them would cost more than reading the log from `from` to `to`.
   */
  journal(partition: number, run: string, from: number, to: number): Promise<RawRecord[]>;
  /** How large these runs are, at least. It may lag as the projector does. */
  sizes(partition: number, runs: string[]): Promise<RunSize[]>;
  /** The runs that either service has set aside. */
  quarantined(partition: number): Promise<SetAside[]>;
  /** Has the service try the run again. */
  release(run: Pick<SetAside, "service" | "partition" | "run">): Promise<void>;
  /**
   * Nothing while the partition is being rebuilt. Rejects with `quarantined` if the run is set aside.
   * Of a settled handoff that is not among its run's latest, it may have only the status.
   */
  handoff(
    address: HandoffAddress,
    statusOnly?: boolean,
  ): Promise<{ status: HandoffStatus; envelope: string | undefined } | undefined>;
  /** Leases the envelope that has waited longest, if need be among the runs with these prefixes. */
  claim(partition: number, inbox: string, leaseMs: number, runs?: string[]): Promise<Claim | undefined>;
  /** Moves the end of a lease that nobody else has taken since. Zero gives it up. */
  renew(claim: Claim, leaseMs: number): Promise<void>;
  /** Those of the inboxes that hold an offer, leased or not. */
  filled(partition: number, inboxes: string[]): Promise<string[]>;
  /** What an inbox holds, leased or not. */
  offers(partition: number, inbox: string): Promise<HandoffAddress[]>;
  offerCount(partition: number): Promise<number>;
  /** The runs with a request for approval that waits. It may lag as the projector does. */
  awaitingApproval(partition: number): Promise<string[]>;
  /** How much work is open, and when the oldest was requested. */
  openWork(partition: number): Promise<{ count: number; oldestAt: number | undefined }>;
  /** The open work, the oldest first: all of it, or the first `most`. It may lag as the projector does. */
  oldestWork(partition: number, most?: number): Promise<Requested[]>;
  watch(topic: Topic, wake: (partition?: number) => void): Promise<() => void>;
  close(): Promise<void>;
}
