import type { StateStore } from "../storage/state.js";
import type { Author } from "./orders.js";
import type { Vault } from "./vault.js";

/** What the archiver's jobs on one partition share. `control` reaches the end of the log. */
export interface Workplace extends Author {
  state: StateStore;
  vault: Vault;
  /** Who orders the rest of a run that a principal had erased. */
  by: string;
}
