// The tools that an adapter gives a model. Their descriptions are paid for in every call, so they are short.

import { z } from "zod";
import { hasCode, LedgerError } from "../../../ledger/errors.js";
import type { JsonObject } from "../../../ledger/format/canonical.js";
import { asObject } from "../../../message-formats/json.js";
import { FETCH_TOOL_NAME, RECORD_TOOLS, type RecordTool } from "../../record-tools.js";
import { listFetchable, renderFetched } from "../../render/fetchable.js";
import type { Item } from "../../render/items.js";
import { type Context, pepperOf, type ToolScope, toolScope } from "./context.js";
import { idOf, keyOf } from "./ids.js";
import { logOnce } from "./log-once.js";
import { DOWN } from "./outage.js";
import { receiptFor } from "./recorded.js";

export interface ReadyTool {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: JsonObject;
  /** Must run in its `ToolCall`'s scope. */
  execute(input: unknown): Promise<string>;
}

/** What a model is shown of each tool. It may still give any field that the event has. */
const SHOWN: Record<string, [description: string, ...fields: string[]]> = {
  record_finding: ["Note a fact for later agents.", "claim", "provenance", "evidence"],
  record_decision: ["Note a choice.", "choice", "why"],
  record_ruled_out: ["Note a dead end.", "approach", "why"],
  record_question: ["Note an open question.", "text"],
};

function shown({ name, description, input }: RecordTool): Omit<ReadyTool, "execute"> {
  const [short = description, ...fields] = SHOWN[name] ?? [];
  const { properties = {}, required } = z.toJSONSchema(input, { io: "input", target: "draft-7" });
  const kept = Object.fromEntries(fields.map((field) => [field, properties[field]]));
  return { name, description: short, parameters: { type: "object", properties: kept, required } };
}

/** The model is told that it is recorded only once it is. */
async function record(context: Context, scope: ToolScope, tool: RecordTool, input: unknown): Promise<string> {
  // Models write null for what they leave out.
  const given = Object.fromEntries(Object.entries(asObject(input)).filter(([, value]) => value !== null));
  const { data: fields, error } = tool.input.safeParse(given);
  if (error) return `Not recorded:\n${z.prettifyError(error)}`;
  const { run, actor, callKey } = scope;
  const id = idOf(keyOf(callKey, "record"), fields, ...pepperOf(context));
  try {
    const logged = await context.outage.attempt(() =>
      logOnce(context, actor, [{ ...fields, run, actor, id }]),
    );
    return logged === DOWN ? "Not recorded: the ledger is out of reach. Try again later." : receiptFor(id);
  } catch (error) {
    if (hasCode(error, "invalid-event")) return `Not recorded: ${error.message}`;
    throw error;
  }
}

/** Only what the last model call found withheld by the policy, so never what the host removed. */
async function fetchItem(
  { memory, outage, run }: Context,
  { actor }: ToolScope,
  input: unknown,
): Promise<string> {
  const { handoff = "", items = [] } = memory.fetchable.get(actor) ?? {};
  // The list speaks of ids, and models name the field after that.
  const { id: spokenOf, item: named = spokenOf } = asObject(input);
  const wanted = items.find(({ id }) => id === named);
  if (!wanted) return listFetchable(items);
  try {
    const item = await outage.attempt(() => run.agent(actor).fetchItem({ handoff }, wanted.id));
    return item === DOWN ? "Not fetched: the ledger is out of reach." : renderFetched(item as Item);
  } catch (error) {
    if (hasCode(error, "not-found")) return `Not fetched: ${error.message}`;
    throw error;
  }
}

export function ledgerTools(contextOf: (actor: string, run: string) => Context): ReadyTool[] {
  const scoped =
    (name: string, work: (context: Context, scope: ToolScope, input: unknown) => Promise<string>) =>
    async (input: unknown): Promise<string> => {
      const scope = toolScope.getStore();
      if (!scope)
        throw new LedgerError("invalid-input", `${name} was called by an agent that has no adapter`);
      return work(contextOf(scope.actor, scope.run), scope, input);
    };
  return [
    ...RECORD_TOOLS.map((tool) => ({
      ...shown(tool),
      execute: scoped(tool.name, (context, scope, input) => record(context, scope, tool, input)),
    })),
    {
      name: FETCH_TOOL_NAME,
      description: "Read a turn or record that was withheld from you, by its id. With no id, lists them.",
      parameters: { type: "object", properties: { item: { type: "string" } }, required: [] },
      execute: scoped(FETCH_TOOL_NAME, fetchItem),
    },
  ];
}
