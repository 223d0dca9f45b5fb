// The steps around a call to a tool.
import { z } from "zod";
import { requestApprovals } from "../../client/adapters/core/asks.js";
import { type Context, callerKey, within } from "../../client/adapters/core/context.js";
import { ledgerTools } from "../../client/adapters/core/ledger-tools.js";
import type { AdapterOptions, Artifact } from "../../client/adapters/core/options.js";
import { ToolCall } from "../../client/adapters/core/tool-call.js";
import { saidIn } from "../../client/adapters/dialects/remote.js";
import type { Fields } from "../../client/fields.js";
import { LedgerError } from "../../ledger/errors.js";
import { jsonObject, name, text } from "../../ledger/fields.js";
import { quote } from "../../ledger/names.js";
import { route } from "../route.js";
import { draftOf } from "../schemas.js";
import { maskedEvents } from "../shaping.js";
import { anyJson, message } from "../steps/messages.js";
import { caller, scopeOf, stepFields } from "../steps/steps.js";

const NOT_THE_HOSTS = ["type", "run", "actor", "signature"];

export const artifacts = z.array(draftOf("artifact", ...NOT_THE_HOSTS).omit({ id: true }));

export const fetchable = z.strictObject({
  handoff: text,
  items: z.array(z.strictObject({ id: text, type: text, actor: name })),
});

const callFields = { ...stepFields, tool: text, callId: text };

const action = draftOf("action", ...NOT_THE_HOSTS, "blocked", "callId", "derived", "gated")
  .omit({ id: true })
  .nullable()
  .optional()
  .describe("What the host says the call does. Null says that it needs no permission");

function mappingOf({ tool, action: given }: { tool: string; action?: unknown }): Partial<AdapterOptions> {
  if (given === undefined) return {};
  return { actions: { [tool]: () => (given ?? undefined) as Fields<"action"> | undefined } };
}

function recall(context: Context, step: { callId: string; caller?: z.output<typeof caller> }): void {
  const { actor, reply } = step.caller ?? {};
  if (actor) context.memory.callers.set(callerKey(context, step.callId), { actor, reply });
}

const noContext = (): never => {
  throw new Error("a tool that is only described needs no context");
};

export const toolStepRoutes = [
  route({
    id: "beginToolCall",
    method: "POST",
    path: "/v1/runs/{run}/steps/tool-call",
    summary: "Before a tool runs: log the call as it will run, and ask the gate if the tool is gated",
    roles: ["produce"],
    takesLarge: () => true,
    body: z.strictObject({ ...callFields, input: anyJson, caller: caller.optional(), action }),
    answer: z.looseObject({
      caller: caller.describe("To send with its result, and with the steps of its subagents"),
      objection: text.optional().describe("The tool must not run, and its model is to be told this"),
      masked: maskedEvents,
    }),
    handle: (call) =>
      call.steps.run(call, mappingOf(call.body), async (context) => {
        const { tool, callId, input, settings } = call.body;
        recall(context, call.body);
        const begun = await ToolCall.begin(context, { tool, callId, input });
        const made = { actor: begun.caller.actor, reply: begun.caller.reply };
        if (settings?.mode !== "observe") return { caller: made, objection: await begun.objection() };
        await begun.witness();
        return { caller: made };
      }),
  }),
  route({
    id: "endToolCall",
    method: "POST",
    path: "/v1/runs/{run}/steps/tool-result",
    summary:
      "Log a tool's result, the artifacts that the host names, and the records that derive from the call",
    roles: ["produce"],
    takesLarge: () => true,
    body: z.strictObject({
      ...callFields,
      caller,
      result: message.optional().describe("Absent where only the next history can tell"),
      artifacts: artifacts.optional(),
    }),
    answer: z.looseObject({ masked: maskedEvents }),
    handle(call) {
      const { tool, callId, result, artifacts: made } = call.body;
      return call.steps.run(call, { artifacts: { [tool]: () => made as Artifact[] } }, async (context) => {
        recall(context, call.body);
        const begun = await ToolCall.begin(context, { tool, callId, input: {}, isParsed: true });
        await begun.end({ output: undefined, parts: result && saidIn(result).parts, failed: false });
        return {};
      });
    },
  }),
  route({
    id: "listLedgerTools",
    method: "GET",
    path: "/v1/ledger-tools",
    keepsToRuns: true,
    summary: "The tools that an adapter gives a model",
    roles: ["produce"],
    answer: z.looseObject({
      tools: z.array(z.looseObject({ name: text, description: text, parameters: jsonObject })),
    }),
    handle: async () => ({ tools: ledgerTools(noContext).map(({ execute: _, ...shown }) => shown) }),
  }),
  route({
    id: "runLedgerTool",
    method: "POST",
    path: "/v1/runs/{run}/steps/ledger-tool",
    summary: "Run one of the ledger's tools for a model",
    roles: ["produce"],
    body: z.strictObject({ ...callFields, input: anyJson, caller, fetchable: fetchable.optional() }),
    answer: z.looseObject({ output: text, masked: maskedEvents }),
    handle: (call) =>
      call.steps.run(call, {}, async (context) => {
        const { tool, callId, input, caller: made, fetchable: withheld } = call.body;
        const found = ledgerTools(() => context).find((it) => it.name === tool);
        if (!found) throw new LedgerError("not-found", `the ledger has no tool ${quote(tool)}`);
        if (withheld) context.memory.fetchable.set(made.actor, withheld);
        return {
          output: await within(scopeOf(context.run.id, { ...made, callId }), () => found.execute(input)),
        };
      }),
  }),
  route({
    id: "requestCallApprovals",
    method: "POST",
    path: "/v1/runs/{run}/steps/paused-call",
    summary: "Log the requests for approval that stand for a call which a framework has paused",
    roles: ["produce"],
    body: z.strictObject({ ...callFields, callId: text.optional(), input: anyJson, action }),
    answer: z.looseObject({
      approvals: z.array(text).describe("For a principal to approve or deny"),
      masked: maskedEvents,
    }),
    handle: (call) =>
      call.steps.run(call, mappingOf(call.body), async (context) => ({
        approvals: await requestApprovals(context, call.body),
      })),
  }),
];
