import { LedgerError } from "../../../ledger/errors.js";
import type { JsonObject } from "../../../ledger/format/canonical.js";
import type { Fields } from "../../fields.js";
import type { Ledger } from "../../ledger.js";
import { FETCH_TOOL_NAME, RECORD_TOOLS } from "../../record-tools.js";
import type { Summarise } from "../../summaries.js";
import type { Won, WorkspaceOption } from "../../workspaces.js";

/** Methods, so that a caller may give `input` its tool's own type. */
interface Mappings {
  action(input: JsonObject): Omit<Fields<"action">, "id" | "blocked" | "callId"> | undefined;
  artifact(input: JsonObject, output: unknown): Artifact | Artifact[] | undefined;
}

export type Artifact = Omit<Fields<"artifact">, "id">;

/** A handoff that the framework is making. */
export interface Transfer {
  from: string;
  to: string;
  fromModel: string | undefined;
  toModel: string | undefined;
  shape: Fields<"handoff.requested">["shape"];
  /** The arguments of the sender's last tool call, which is usually the transfer. */
  input: JsonObject;
}

export type TransferFields = Pick<Fields<"handoff.requested">, "objective" | "done" | "nextAction" | "focus">;

export interface AdapterOptions extends WorkspaceOption {
  ledger: Ledger<Won>;
  /** The run's id, or a function that gives it for each call. One run holds one conversation. */
  run: string | (() => string);
  /** `"observe"` only logs: models and tools get what they would without the adapter. Default `"deliver"`. */
  mode?: "deliver" | "observe";
  /**
   * While the ledger is out of reach: fail the call, or go on and catch up later. Gated tools never run.
   * Required, except by an observer, which always goes on.
   */
  whenDown?: "stop" | "continue";
  /** Told of each failure that is not thrown. Without it, the first gives a process warning. */
  onDown?(error: LedgerError): void;
  /** For a run that is not yet started. Default: the first user message. */
  objective?: string;
  labels?: Record<string, string>;
  /** The person who writes the user messages. Default `"user"`. */
  user?: string;
  /** By agent: `provider/name`, where the framework does not tell. */
  models?: Record<string, string>;
  /** Whether agents get `record_finding` and its kin, and `fetch_item`. Default true. */
  recordTools?: boolean;
  /** Whether an agent that is given no history gets the run's earlier turns from the log. Default true. */
  turnsFromLog?: boolean;
  /** By tool: what to `authorise` before it runs. `arguments` defaults to the tool's input. */
  actions?: Record<string, Mappings["action"]>;
  /** The tools that run only if the gate allows what their calls are read to do, or `"*"`. `actions` comes first. */
  authorise?: string[];
  /** By tool: the artifacts that a successful call made. */
  artifacts?: Record<string, Mappings["artifact"]>;
  /** Adds to each request. */
  handoff?(transfer: Transfer): TransferFields | undefined;
  /** Writes the summary where the policy picks `compact-pre` or `compact-suf`, and when a context is 80% full. */
  summarise?: Summarise;
}

export type Settings = AdapterOptions & Required<Pick<AdapterOptions, "whenDown">>;

export const isObserving = ({ mode }: Pick<AdapterOptions, "mode">): boolean => mode === "observe";

export function checkedOptions(options: AdapterOptions): Settings {
  const { ledger, mode = "deliver", whenDown, authorise = [] } = options;
  if (!Array.isArray(authorise))
    throw new LedgerError("invalid-setting", '"authorise" must be a list of the names of tools');
  if (typeof ledger?.run !== "function")
    throw new LedgerError("invalid-setting", '"ledger" must be what `await openLedger()` gives');
  if (mode !== "deliver" && mode !== "observe")
    throw new LedgerError("invalid-setting", '"mode" must be "deliver" or "observe"');
  // A summary would cost a model call, and change nothing.
  if (mode === "observe") return { ...options, whenDown: "continue", summarise: undefined };
  if (whenDown === "stop" || whenDown === "continue") return { ...options, whenDown };
  const message =
    '"whenDown" must be "stop" or "continue": say what happens while the ledger is out of reach';
  throw new LedgerError("invalid-setting", message);
}

/** A tool or an agent may be named `constructor`. */
export function entryFor<Value>(table: Record<string, Value> | undefined, name: string): Value | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

/** The ledger's own tools are never gated. */
export function isGated({ authorise = [] }: Pick<AdapterOptions, "authorise">, tool: string): boolean {
  const isOwn = tool === FETCH_TOOL_NAME || RECORD_TOOLS.some(({ name }) => name === tool);
  return authorise.includes(tool) || (authorise.includes("*") && !isOwn);
}
