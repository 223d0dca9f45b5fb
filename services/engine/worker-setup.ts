// What a worker is given, and the states that it goes through.
import type { Log } from "../storage/log.js";
import type { Fault } from "../storage/quarantine.js";
import type { Ownership } from "../storage/state.js";
import type { Host } from "./inquest.js";
import type { RunMemory } from "./memory.js";
import type { ServiceFactory } from "./service.js";

export const BOUNDS = {
  /** In one commit. */
  records: 1024,
  handoffs: 1024,
  envelopeBytes: 512 * 1024,
  /** Of records that wait for reloads. Beyond it they are read again from the log. */
  bufferedBytes: 8 * 1024 * 1024,
};

/** A worker goes through these in order, and never back. It skips "catching-up" if it starts at `readyAt`. */
export type Phase =
  /** The service is starting. No record has been folded. */
  | "starting"
  /** It folds and commits the records before `readyAt`. Nothing is decided or offered. */
  | "catching-up"
  /** It decides, but offers nothing: a run that is still being reloaded may hold an acceptance. */
  | "recovering"
  /** The store reflects every record before `readyAt`, and shows its envelopes to readers. */
  | "ready";

export type WorkerState =
  | Phase
  /** It takes no more work, and all that it has folded is committed once `stop` resolves. */
  | "stopped"
  /** A call to the log, the store or the service threw. Its memory may be ahead of the store. */
  | "failed";

export interface WorkerSetup {
  log: Log;
  partition: number;
  ownership: Ownership;
  /** The end of the partition when it was taken. Nothing is decided or offered before it. */
  readyAt: number;
  memory: RunMemory;
  service: ServiceFactory;
  /** A run whose records before `readyAt` are older than this is stored as retired from the start. */
  idleMs?: number;
  /** Told of each run that is set aside, once that is stored. */
  onSetAside?(run: string, fault: Fault): void;
  host?: Host;
  bounds?: typeof BOUNDS;
}
