// What the gateway tells the pages that look across runs, which the index answers.
import type { Direction, Interface } from "../ledger/fields.js";
import type { Triaged, ViolationState } from "../ledger/triage.js";
import type { FlagRow, IndexProgress, RunStatus, Tokens } from "./answers.js";

export const RUN_FILTERS = ["all", "live", "finished", "violations"] as const;

/** Rows from a cursor on. Nothing counts all the matches, so that a page costs the same in a ledger of any size. */
export interface Stretch<Row> {
  rows: Row[];
  next?: string | undefined;
  /** Where it came back short: the time that it has searched back to, or the share of the log that it has read. */
  searchedTo?: string;
  searched?: number;
}

export interface Listing<Row> {
  reading: IndexProgress;
  found: Stretch<Row>;
}

export interface RunRow extends Tokens {
  run: string;
  objective: string;
  /** Of an imported run: its format, and what its source calls it. */
  origin: string | undefined;
  labels: [name: string, value: string][];
  status: RunStatus;
  agents: string[];
  events: number;
  handoffs: number;
  violations: number;
  open: number;
  lastAt: number;
}

export interface Fleet extends Listing<RunRow> {
  ledger: { id: string; kind: "kafka" | "embedded"; partitions: number };
  /** False where a token has too many runs to count them all. */
  isWhole: boolean;
  runs: { total: number; live: number; hasMoreLive: boolean; imported: number };
  routes: (Tokens & { direction: Direction; interface: Interface; count: number })[];
  refused: number;
  violations: { total: number; open: number; runs: number };
  /** In records. Null where the store that knows cannot be reached. */
  lag: { projector: number | null; auditor: number };
  /** The quarantine. */
  setAside: {
    total: number;
    rows: { run: string; service: string; since: number | undefined; why: string }[];
  };
}

export interface ViolationGroup {
  code: string;
  actor: string | null;
  resource: string | null;
  state: ViolationState;
  count: number;
}

export interface Violations extends Listing<FlagRow & Partial<Triaged>> {
  states: Record<ViolationState, number>;
  codes: { code: string; count: number }[];
  groups: ViolationGroup[];
  isWhole: boolean;
}

export interface FoundEvent {
  run: string | null;
  id?: string;
  seq?: number;
  type?: string;
  actor?: string;
  model?: string;
  action?: string;
  resource?: string;
  blocked?: boolean;
  basis?: "grant" | "principal" | "ungoverned" | "none";
  authorisedBy?: string | null;
  rootGrant?: string;
  holder?: string;
  from?: string;
  to?: string;
  role?: string;
  fields?: string[];
  loggedAt: string;
  partition: number;
  offset: number;
}

export interface DraftRow {
  run: string;
  id: string;
  actor: string;
  at: number;
}

export type Drafts = Listing<DraftRow>;

export interface CostLine {
  label?: string;
  fromModel?: string | null;
  toModel?: string | null;
  direction?: Direction;
  interface?: Interface;
  handoffs: number;
  deliveredTokens: number;
  heldTokens: number;
  envelopeUsd: number;
  spentUsd: number;
  unpriced: number;
  debtCalls: number;
  debtTokens: number;
  succeeded: number;
  failed: number;
  lost: number;
  qualified?: boolean | null;
  qualifiedBy?: string[];
}

export interface Costs {
  reading: IndexProgress;
  rows: CostLine[];
  isWhole: boolean;
}
