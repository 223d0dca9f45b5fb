// What the gateway tells the pages. Both sides ship together, so none of this is promised to anyone else.

import type { CheckedSentence, DraftCheck } from "../ledger/draft-check.js";
import type { Advice, Part } from "../ledger/events.js";
import type { Direction, Interface, Reason, Shape } from "../ledger/fields.js";
import type { JsonObject } from "../ledger/format/canonical.js";
import type { WorkEnd } from "../ledger/handoffs.js";
import type { Rule } from "../ledger/policy.js";
import type { Limit } from "../ledger/time-limits.js";
import type { Triaged } from "../ledger/triage.js";
import type { Validation } from "../ledger/work-state.js";

export const PAGE_SIZE = 25;
/** On every answer, the ledger that gave it. On every write, the ledger that the page was read from. */
export const LEDGER_HEADER = "handoff-ledger";

export type RunStatus = "live" | "idle" | "imported" | "success" | "failure" | "abandoned";

export interface Page<Row> {
  rows: Row[];
  total: number;
  /** From 1. A page past the end gives the last. */
  page: number;
}

/** `held` is what the envelopes would have taken with nothing withheld. */
export interface Tokens {
  delivered: number;
  held: number;
}

/** Present while the index is behind the log, so that the figures cover only part of it. */
export type IndexProgress = { done: number; total: number } | undefined;

/** A violation or an advisory. */
export interface FlagRow {
  /** Names it in an address. */
  key: string;
  code: string;
  family: string;
  message: string;
  run: string | null;
  event: string | null;
  seq: number | null;
  actor: string | null;
  loggedAt?: string | undefined;
}

export interface Mention {
  id: string;
  seq: number;
  type: string;
  actor: string;
  /** Null if it is redacted. */
  gist: string | null;
  /** The retraction that took it back. */
  retractedBy?: string;
}

export interface Arrow {
  id: string;
  seq: number;
  from: string;
  to: string;
  shape: Shape;
  state: "requested" | "refused" | "offered" | "imported" | "accepted" | "declined" | "expired" | "cancelled";
  /** The worker that accepted it, else `to`. */
  owner: string;
  fromModel: string | undefined;
  toModel: string | undefined;
  seal: (Tokens & { direction: Direction; interface: Interface }) | undefined;
  refusal: { code: string; message: string } | undefined;
}

/** A call, or a result under the name of its call. `tool` is absent where that call is redacted or not in the log. */
export interface ToolUse {
  kind: "call" | "result";
  tool: string | undefined;
  /** Of the call's arguments. */
  gist: string;
  /** The start of a result. */
  text?: string;
  isError?: boolean | undefined;
}

/** On a turn with calls or results, `gist` is only of what it says beside them. */
export interface Line extends Mention {
  uses?: ToolUse[];
  /** The calls and results that `uses` has no room for. */
  more?: { count: number; errors: number };
}

export type EventRow = Line & {
  /** The time that the event states. */
  time: number | undefined;
  loggedAt: number | undefined;
  /** Why it had no effect. */
  moot?: string | undefined;
  /** What a turn mainly is: "call", "result" or "turn". For other events, their type. */
  kind: string;
  handoff?: string | undefined;
};

export interface Timeline {
  objective: string | undefined;
  labels: Record<string, string>;
  status: RunStatus;
  imported: boolean;
  /** `events` follow this `seq`. It is 0 after a redaction or a retraction, which changes what was sent before. */
  after: number;
  /** Names its last event. */
  tip: string | undefined;
  waiting: { approvals: number; work: number };
  events: EventRow[];
  handoffs: Arrow[];
  /** `near` is the `seq` at which it happened, also for a record that took none. */
  flags: (FlagRow & { near: number })[];
}

export interface EventDetail {
  subject: Mention;
  /** As `replay` prints it. */
  event: JsonObject;
  parts: ShownPart[];
}

export interface CallName {
  /** The id of the turn that made it. */
  turn: string;
  tool: string;
  gist: string;
}

export interface CallResult {
  id: string;
  seq: number;
  /** Null if it is redacted. */
  text: string | null;
  isError?: boolean | undefined;
}

/** A result names its `call`. In a conversation, a call has its `results` and the `records` derived from it. */
export type ShownPart = Part & { call?: CallName | undefined; results?: CallResult[]; records?: Mention[] };

/** A turn, or another event with its words as one part. */
export interface Message extends Mention {
  role: string | undefined;
  model: string | undefined;
  /** The turn of whose abridged result this is a piece. */
  continues: string | undefined;
  parts: ShownPart[];
}

export interface ChangedFile {
  uri: string;
  /** "undone" is again as the run found it, and "recorded" is an artifact that does not say. */
  change: string;
  events: { id: string; actor: string }[];
}

export interface Changes {
  files: ChangedFile[];
  /** The calls that may have changed files which no artifact names. */
  untraced: number;
  validation: Validation;
}

export interface Conversation {
  messages: Message[];
  total: number;
  page: number;
  pages: number;
  /** The message that holds the event which was asked for. */
  sought: string | undefined;
  agents: string[];
  changes: Changes;
}

/** A grant or a constraint of the policy's own. */
export interface Standing {
  id: string;
  type: "grant" | "constraint";
  text: string;
}

/** Someone as whom the caller may write. */
export interface Person {
  actor: string;
  isPrincipal: boolean;
  /** The policy lists keys for them, and a gateway signs nothing. */
  mustSign: boolean;
}

export interface ApprovalRow {
  run: string;
  id: string;
  actor: string;
  action: string;
  resource: string;
  /** As JSON. */
  arguments: string | undefined;
  to: string | undefined;
  why: string | undefined;
  loggedAt: string;
  objective: string | undefined;
}

export interface Approvals {
  found: Page<ApprovalRow>;
}

export interface Work {
  /** Who waits for it. */
  from: string;
  to: string;
  /** Absent while it is on offer. */
  holder: string | undefined;
  objective: string | undefined;
  attempt: number;
  attempts: number;
  deadlines: { limit: Limit; at: string; isOverdue: boolean }[];
}

export interface WorkRow {
  run: string;
  handoff: string;
  requestedAt: number;
  work?: Work;
  /** In place of `work`: why its run cannot be read. */
  unreadable?: string;
}

export interface OpenWork {
  found: Page<WorkRow>;
}

export type Item = Line & { tokens: number; provenance?: string };

export type Checkpointed =
  | { state: "proven"; signer: string; checkedAt: number }
  | { state: "contradicted"; message: string }
  | { state: "uncovered" | "checking" };

export interface Integrity {
  /** Some of what shows that history was rewritten. */
  alarms: string[];
  /** Alarms that have ended, since the log agrees with its checkpoints again. */
  repairs: { count: number; last: string };
}

export interface Proof {
  digest: string | undefined;
  digestMatches: boolean | undefined;
  /** The auditor's charges against the request, its outcome and its acceptances. */
  charges: FlagRow[];
  /** An outcome is judged only once all earlier requests have theirs. */
  judged: boolean;
  /** Whether the acceptance states the seal's digest. Absent where there is none, or it states none. */
  confirmed: boolean | undefined;
  signed: boolean;
  checkpoint: Checkpointed;
}

export interface HandoffDetail {
  arrow: Arrow;
  imported: boolean;
  objective: string | undefined;
  done: string[];
  nextAction: string | undefined;
  note: string | undefined;
  settlement: { id: string; actor: string; accepted: boolean; why?: string | undefined } | undefined;
  /** Set while somebody waits for it. */
  work: Work | undefined;
  end: WorkEnd | undefined;
  previous: string | undefined;
  next: string | undefined;
  /** The policy's rules in order, and the name of the one that applied. */
  policy: { digest: string; rules: Rule[]; chosen: string | undefined };
  budget: number | undefined;
  advice: Advice[];
  /** What the envelope shows from the policy. */
  standing: Standing[];
  /** `note` says how the receiver's model did not get it whole. */
  delivered: (Item & { note?: string | undefined })[];
  withheld: (Item & { reason: Reason })[];
  proof: Proof | undefined;
}

export interface ModelText {
  format: string;
  formats: string[];
  /** The format that the receiver says it used. */
  recorded: string | undefined;
  /** Whether this text has the digest that the receiver logged. */
  matches: boolean;
  text: string;
}

export interface ChainLink {
  id: string;
  /** Null on a standing grant. */
  issuer: string | null;
  holder: string;
  action: string;
  resource: string;
  approval: boolean;
  state: string;
  /** The revocation, the last use or the run's end. A grant that a new policy revoked has none. */
  endedBy?: Mention | undefined;
  /** Set where its own time had run out. */
  expiresAt?: number;
}

export interface Named {
  id: string;
  /** Absent where the id names no event of the run. */
  event: Mention | undefined;
  /** What it names in the policy, if anything. */
  standing?: Standing | undefined;
}

export interface ViolationDetail {
  flag: FlagRow & Partial<Triaged>;
  place: { partition: number; offset: number };
  subject: Mention | undefined;
  related: Named[];
  /** On an action or a grant. `chain` starts at its root. `cited` is what it named in place of a grant. */
  authority: { chain: ChainLink[]; cited: Named | undefined; objection: string } | undefined;
  /** Two events under one id. `second` is absent once that id is redacted. */
  conflict?: { first: JsonObject; second: JsonObject | undefined } | undefined;
  /** The envelope that the actor last held, or the handoff that the event belongs to. */
  handoff: string | undefined;
}

export interface DraftDetail {
  subject: Mention;
  text: string;
  verdict: DraftCheck["verdict"];
  /** `span` is where it stands in `text`. It is absent where Markdown cut the sentence up. */
  sentences: (CheckedSentence & { span: [start: number, end: number] | undefined })[];
  /** The messages of the flags that block. */
  blocking: string[];
  /** Those that the sentences name. */
  findings: { id: string; claim: string; status: string | undefined }[];
  /** Its reviews, checks and publications. */
  events: Mention[];
}

export interface ExperimentRow {
  experiment: string;
  runs: number;
  declaredAt: string | null;
  /** Null where no plan is declared. */
  verdict: string | null;
}

export interface Experiments {
  /** Whether the reports are still being worked out, so that some may be missing or old. */
  working: boolean;
  rows: ExperimentRow[];
}

export interface Plot {
  frame: { width: number; height: number; left: number; right: number; top: number; bottom: number };
  xTitle: string;
  xTicks: { at: number; label: string }[];
  yTicks: { at: number; label: string }[];
  mix: string | undefined;
  points: { label: string; number: number; colour: string; x: number; y: number; bars: string }[];
  caption: string;
}

export interface ExperimentReport {
  verdicts: { arm: string; verdict: string; reasons: string[] }[];
  policy: string | null;
  remarks: string[];
  method: string;
  sections: {
    title: string;
    plot: Plot | undefined;
    tables: { title: string; head: string[]; rows: string[][] }[];
    unmeasured: string[];
  }[];
}

export interface ExperimentDetail {
  working: boolean;
  row: ExperimentRow | undefined;
  report: ExperimentReport | undefined;
}
