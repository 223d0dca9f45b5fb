import type { Log } from "../storage/log.js";
import type { StateStore } from "../storage/state.js";

/** What the library needs of a ledger, wherever that is. */
export interface Connection {
  log: Pick<Log, "created" | "partitionOf" | "encode" | "append">;
  state: Pick<StateStore, "handoff" | "claim" | "renew" | "offers" | "watch">;
  close(): Promise<void>;
}
