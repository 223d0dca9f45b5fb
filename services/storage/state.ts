import type { HandoffStatus } from "../ledger/handoffs.js";
import type { Range } from "../ledger/ranges.js";
import type { RawRecord } from "./log.js";

export type ServiceName = "projector" | "auditor";

export interface HandoffChange {
  run: string;
  handoff: string;
  status: HandoffStatus;
  /** Whole JSON. Absent where the stored one stands. */
  envelope: Buffer | undefined;
  requestedAt: number;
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
  activeAt: number;
  /** Set while work on the run is outstanding: the first offset whose effects may not be stored. */
  pendingFrom: number | undefined;
  /** Records to add to its journal, which always holds the run's last records, or "drop" to empty it. */
  journal: RawRecord[] | "drop";
}

export interface Change {
  offset: number;
  ready: boolean;
  /** Absent where the stored one stands. */
  snapshot: string | undefined;
  runs: RunChange[];
  handoffs: HandoffChange[];
}

export interface Progress {
  offset: number;
  snapshot: string | undefined;
}

/** Someone else took the partition, or the store lost or rewound its state. */
export class Fenced extends Error {
  constructor() {
    super("its stored state was taken over, flushed or rewound");
  }
}

/** One service's hold on one partition. Every call but `journal` rejects with `Fenced` once it is lost. */
export interface Ownership extends Progress {
  pending: Map<string, number>;
  stubs(runs: string[]): Promise<(Stub | undefined)[]>;
  journal(run: string): Promise<RawRecord[]>;
  /** All or nothing. */
  commit(change: Change): Promise<void>;
  /** Removes all but the stubs and open offers of some runs that were last active before the time. */
  retire(before: number): Promise<string[]>;
}

export interface HandoffAddress {
  partition: number;
  run: string;
  handoff: string;
}

export interface Claim extends HandoffAddress {
  inbox: string;
  envelope: string;
  /** 1 the first time that it is offered. */
  attempt: number;
}

/** Wake-ups are hints: one may be lost, so every waiter also polls. */
export type Topic = { run: string } | { inbox: string };

export interface StateStore {
  acquire(service: ServiceName, partition: number): Promise<Ownership>;
  /** The projector's progress and these runs' stubs, as of one instant. */
  locate(partition: number, runs: string[]): Promise<Progress & { stubs: (Stub | undefined)[] }>;
  /** Nothing while the partition is being rebuilt. */
  handoff(
    address: HandoffAddress,
    statusOnly?: boolean,
  ): Promise<{ status: HandoffStatus; envelope: string | undefined } | undefined>;
  /** Leases the envelope that has waited longest. */
  claim(partition: number, inbox: string, leaseMs: number): Promise<Claim | undefined>;
  /** Moves the end of a lease that nobody else has taken since. Zero gives it up. */
  renew(claim: Claim, leaseMs: number): Promise<void>;
  /** What an inbox holds, leased or not. */
  offers(partition: number, inbox: string): Promise<HandoffAddress[]>;
  offerCount(partition: number): Promise<number>;
  watch(topic: Topic, wake: (partition?: number) => void): Promise<() => void>;
  close(): Promise<void>;
}
