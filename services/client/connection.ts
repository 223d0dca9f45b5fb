// The seam between the library and a ledger: `direct/` reaches the stores themselves, and `http/` a gateway.
import type { DueQuery } from "../deriving/due.js";
import type { DraftContext } from "../ledger/draft-check.js";
import type { Envelope } from "../ledger/envelope.js";
import type { EventOf, RunEvent } from "../ledger/events.js";
import type { HandoffStatus } from "../ledger/handoffs.js";
import type { Forecast } from "../projector/forecast.js";
import type { Authorisation, Item, Notice, Redaction } from "../queries/answers.js";
import type { ApprovalQuery, WaitingApproval } from "../queries/approvals.js";
import type { DraftContextQuery } from "../queries/draft-context.js";
import type { Trail, TrailQuery } from "../queries/trail.js";
import type { Sign, WritableLog, Writer } from "./writer.js";

export type Guarded = EventOf<"publication" | "flag.waived">;

export interface HandoffName {
  run: string;
  handoff: string;
}

export interface Stored {
  status: HandoffStatus;
  envelope: string | undefined;
}

/** Sealed or refused; no longer open to an acceptance; over as an attempt; and over as work, with no attempt to come. */
export const STAGES = ["decided", "settled", "stopped", "ended"] as const;
export type Stage = (typeof STAGES)[number];

export function hasReached({ state, event, end }: HandoffStatus, stage: Stage): boolean {
  if (stage === "decided" || state === "refused" || state === "declined") return true;
  const isStopped = state === "expired" || state === "cancelled";
  if (stage === "settled") return isStopped || event !== undefined;
  return end !== undefined || (stage === "stopped" && isStopped);
}

export interface Waiting {
  /** The envelope need not be fetched. */
  statusOnly?: boolean;
  /** Called at once, so that its event keeps its place among the caller's calls. */
  act?: () => Promise<void>;
  timeoutMs: number;
  /** The state store may have forgotten it with its idle run, so the log is read if it stays missing. */
  mayBeIdle?: boolean;
  /** Ends the wait as the time-out would. */
  signal?: AbortSignal | undefined;
}

/** Ends a stream on `signal`, or once nothing is left at `deadline`, a time in milliseconds. */
export interface Ending {
  signal: AbortSignal;
  deadline?: number | undefined;
}

export interface LeaseTerms {
  /** Only in the runs whose names have one of these prefixes. A gateway takes them from the token. */
  runs?: string[] | undefined;
  leaseMs: number;
  maxAttempts: number;
}

export interface Lease {
  envelope: string;
  attempt: number;
  renew(leaseMs: number): Promise<void>;
}

export interface NoticeQuery {
  run: string;
  actor: string;
  /** A `seq`. */
  after: number;
}

export interface Located {
  event: RunEvent;
  /** Such as `events.jsonl:12`. */
  where: string;
}

export interface PublishCounts {
  runs: number;
  appended: number;
  /** Already in the ledger, or earlier in the input. */
  repeated: number;
  /** Appended, but under an id that other content had taken. */
  conflicting: number;
  sealed: number;
  refused: number;
  /** Derived events that a ledger of format 1 did not take. Absent if there were none. */
  passedOver?: number;
  /** New events that were left out, since what follows them in their run is logged. Absent if there were none. */
  overtaken?: number;
  /** Runs that were left out, since they were erased. Absent if there were none. */
  erased?: number;
}

/** The rest of a call that does several things. The gate allows all of it or none. */
export interface Companions {
  beside?: EventOf<"action">[] | undefined;
  /** A wider action. If that is allowed, the others need only not be banned. */
  otherwise?: EventOf<"action"> | undefined;
}

export interface Connection {
  log: WritableLog;
  /** The ledger's, as last seen. A writer learns of an upgrade a little late. */
  readonly format: number;
  /** Where the ledger's own files are, if it is a folder. */
  readonly folder?: string | undefined;
  /** A secret that adapters mix into their ids, if the ledger has one. */
  readonly idKey?: string | undefined;
  /** Throws if this connection may not log the event, before it can take a whole batch down with it. */
  readonly admit?: ((event: RunEvent) => void) | undefined;
  /** Absent where no key is to be used. */
  readonly sign?: Sign | undefined;
  look(name: HandoffName): Promise<Stored | undefined>;
  /** Whether the log sealed this very content. Undefined if this connection may not read the receiver's envelopes. */
  isSealed(name: HandoffName, envelope: Envelope): Promise<boolean | undefined>;
  waitFor(name: HandoffName, stage: Stage, waiting: Waiting): Promise<Stored>;
  leases(receiver: string, terms: LeaseTerms, ending: Ending): AsyncIterable<Lease>;
  /** The JSON of each envelope on offer, once. It takes no lease, so workers are not disturbed. */
  watchInbox(receiver: string, signal: AbortSignal): AsyncIterable<string>;
  notices(query: NoticeQuery, ending: Ending): AsyncIterable<Notice>;
  authorise(action: EventOf<"action">, writer: Writer, companions?: Companions): Promise<Authorisation>;
  /** Whether this event is the one that ended the work. */
  cancel(event: EventOf<"handoff.cancelled">, writer: Writer): Promise<boolean>;
  /** A repeat logs nothing. */
  requestApproval(request: EventOf<"approval.requested">, writer: Writer): Promise<void>;
  approvals(query: ApprovalQuery): Promise<WaitingApproval[]>;
  /** The records that the actor's logged tool calls still lack. It logs nothing. */
  dueRecords(query: DueQuery): Promise<RunEvent[]>;
  forecast(request: EventOf<"handoff.requested">, forSummary: boolean): Promise<Forecast>;
  fetchItem(fetch: EventOf<"item.fetched">, writer: Writer): Promise<Item>;
  /** `timeoutMs` is for stored envelopes to lose the text. */
  redact(redaction: EventOf<"redaction">, writer: Writer, timeoutMs: number): Promise<Redaction>;
  trail(query: TrailQuery): Promise<Trail>;
  draftContext(query: DraftContextQuery): Promise<DraftContext>;
  /** Rejects, and logs nothing, if the policy or the run's checks stand against it. */
  logGuarded(event: Guarded, writer: Writer): Promise<void>;
  /** `timeoutMs` is for each outcome. */
  publish(events: Located[], writer: Writer, timeoutMs: number): Promise<PublishCounts>;
  close(): Promise<void>;
}
