import type { Policy } from "../ledger/policy.js";
import type { RawRecord } from "../storage/log.js";

/** Bytes that are out of every reader's reach, and still in a server's files. */
export interface Remainder {
  where: string;
  /** In milliseconds. Absent if it takes someone else to act. */
  until?: number;
}

/** Where one partition's records can be made to shrink: a folder's rows, or the archive behind Kafka. */
export interface Vault {
  /** What the custodian last saved. */
  load(): Promise<string | undefined>;
  save(progress: string): Promise<void>;
  /** Whether the records before this offset may be replaced by now. */
  secure(before: number): Promise<boolean>;
  /** All or nothing. `isOrdered` says that a person is waiting, and not only retention. */
  replace(rows: RawRecord[], isOrdered: boolean): Promise<void>;
  /** Before runs are erased: drops what could bring back their names. */
  forget(tags: string[], isOrdered: boolean): Promise<void>;
  /** Overwrites published violations. */
  republish(entries: { key: string; text: string }[]): Promise<void>;
  /** After a person's order: has the state store's files written afresh. */
  wipeState(): Promise<void>;
  /** Routine work, and what earlier changes left to do. True if all that can be done now is done. */
  maintain(policy: Policy | undefined): Promise<boolean>;
  remainders(): Promise<Remainder[]>;
}
