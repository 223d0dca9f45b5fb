import type { Log } from "./log.js";
import type { ServiceName, StateStore } from "./state.js";

export interface Logger {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

export const SILENT: Logger = { info() {}, warn() {}, error() {} };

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
  /** `assign` gets this process's partitions whenever they may have changed. */
  join(service: ServiceName, assign: (partitions: number[]) => void): Membership;
  close(): Promise<void>;
}

/** A reader changes nothing. A writer creates what is absent. A service also checks the servers' settings. */
export type Access = "read" | "write" | "serve";
