import type { FolderUpkeep } from "./embedded/upkeep.js";
import type { KafkaUpkeep } from "./kafka/upkeep.js";
import type { Batch, Feed, Log } from "./log.js";
import type { Snapshots } from "./snapshots.js";
import type { SpanStore } from "./spans.js";
import type { ServiceName, StateStore } from "./state.js";

export type GroupName = ServiceName | "archiver" | "gateway";

/** Shares the partitions among one service's processes. It only spreads work: `Ownership` keeps it safe. */
export interface Membership {
  /** Lets the store's own tools show the lag. */
  reportProgress(offsets: Map<number, number>): void;
  leave(): Promise<void>;
}

export interface Backend {
  readonly kind: "kafka" | "embedded";
  readonly log: Log;
  readonly state: StateStore;
  /** Absent where the state is kept with the log, and cannot be lost without it. */
  readonly snapshots?: Snapshots;
  readonly spans: SpanStore;
  /** What the archiver needs beyond the log. */
  readonly upkeep: FolderUpkeep | KafkaUpkeep;
  /** `assign` gets this process's partitions whenever they may have changed. */
  join(service: GroupName, assign: (partitions: number[]) => void): Membership;
  /**
   * Makes release 1 refuse a ledger that was created at format 1. Later releases halt at a format that they do not
   * know, but that one would read on, so this must come before a later format is adopted. It may be repeated.
   */
  lockOutRelease1(): Promise<void>;
  /** Whether that has been done, as far as this process has seen. It asks no server. */
  isRelease1LockedOut(): boolean;
  /** Whether the state's server takes no writes, as in a failover. It asks no server, and only a service knows. */
  isReadOnly?(): boolean;
  close(): Promise<void>;
}

/** A reader changes nothing. A writer creates what is absent. A service also checks the servers' settings. */
export type Access = "read" | "write" | "serve";

/** A backup that has been proven whole. */
export interface Restorable {
  id: string;
  created: Log["created"];
  /** By partition. */
  ends: number[];
  isLockedOut: boolean;
  secret: string | undefined;
  /** Whether every record is a whole event. */
  isPlain: boolean;
  feeds: Map<Feed, { key: string; text: string }[]>;
  /** As rows. */
  read(partition: number, from: number): AsyncIterable<Batch>;
}
