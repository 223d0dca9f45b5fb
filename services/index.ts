// The public surface. What is exported here is promised to later releases.
export type { Agent, AgentOptions } from "./client/agent.js";
export type { AuthoriseOptions } from "./client/approvals.js";
export type { Delegated } from "./client/awaiting.js";
export { UnconfirmedError } from "./client/errors.js";
export type { Fields, HandoffRef, TurnFields } from "./client/fields.js";
export type { Hold } from "./client/holding.js";
export type { Ledger, NewEvent, RunHandle } from "./client/ledger.js";
export { type RenderFormat, type Rendering, type RenderOptions, render } from "./client/render/index.js";
export type { Offer, SubscribeOptions } from "./client/subscription.js";
export type { ReceiveOptions, Summarise } from "./client/summaries.js";
export type { Acceptance } from "./client/workspaces.js";
export type {
  CheckedSentence,
  CheckOptions,
  DraftReport,
  Edit,
  Flag,
  FlagCode,
  Omission,
} from "./ledger/draft-check.js";
export type { Delivered, Envelope, Redacted } from "./ledger/envelope.js";
export { type ErrorCode, HandoffRefusedError, LedgerError, type RefusalCode } from "./ledger/errors.js";
export type { Advice, EventOf, Part, RunEvent } from "./ledger/events.js";
export type { Drift, Workspace } from "./ledger/workspace.js";
export type { Authorisation, Item, Notice, Redaction, Reply } from "./queries/answers.js";
export type { WaitingApproval } from "./queries/approvals.js";
export { type LedgerOptions, openLedger } from "./runtime/open-ledger.js";
