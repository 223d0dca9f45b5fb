// The steps before and after a call to a model.
import { z } from "zod";
import { type Context, callerKey, pepperOf } from "../../client/adapters/core/context.js";
import { actorIn } from "../../client/adapters/core/ids.js";
import { ModelCall } from "../../client/adapters/core/model-call.js";
import type { Artifact } from "../../client/adapters/core/options.js";
import { logReply } from "../../client/adapters/core/replies.js";
import { Thread } from "../../client/adapters/core/thread.js";
import { artifactEvents } from "../../client/adapters/core/tool-call.js";
import {
  dialectOf,
  instructionsFor,
  modelOf,
  ownMessage,
  replyIn,
} from "../../client/adapters/dialects/remote.js";
import { jsonObject, name, text } from "../../ledger/fields.js";
import { route } from "../route.js";
import { maskedEvents } from "../shaping.js";
import { callbacks, optionsFrom, question, Unanswered } from "../steps/callbacks.js";
import { history } from "../steps/histories.js";
import { instruction, message, ranges } from "../steps/messages.js";
import { caller, scopeOf, stepFields, toolCall } from "../steps/steps.js";
import { artifacts, fetchable } from "./tool-steps.js";

const model = name.optional().describe("`provider/name`, or a bare name");

const place = z.strictObject({
  thread: text,
  model: name.optional(),
  after: name.optional(),
  held: name.optional(),
});

const replyFields = {
  messages: z.array(message),
  usage: jsonObject.optional().describe("In any vendor's form"),
  stopped: z.boolean().optional().describe("Its stream ended before it did"),
};

const modelCall = z.strictObject({
  ...stepFields,
  model,
  history,
  splitsReplies: z.boolean().optional().describe("Whether one reply may be several messages in a row"),
  partial: z.boolean().optional().describe("Whether the provider's server holds the rest of the history"),
  lastReply: caller
    .extend({ agent: name, callIds: z.array(text) })
    .optional()
    .describe("The last one with calls that the adapter saw in this conversation"),
  unloggedReplies: z
    .array(z.strictObject({ ...replyFields, agent: name, model, unfiltered: z.boolean().optional() }))
    .optional()
    .describe("From an outage: what the history does not say of them"),
  unloggedArtifacts: z.array(z.strictObject({ call: toolCall, artifacts })).optional(),
  callbacks: callbacks.optional(),
});

type Asked = z.output<typeof modelCall>;

const NOTHING_KNOWN = { log: { unused: (id: string) => id }, marks: [] };

async function recallOutage(context: Context, thread: string, asked: Asked): Promise<void> {
  for (const { agent, unfiltered, model: named, ...reply } of asked.unloggedReplies ?? []) {
    const standing = { known: unfiltered ? undefined : NOTHING_KNOWN, isDown: true };
    await logReply({ ...context, name: agent }, { thread, model: modelOf(named) }, replyIn(reply), standing);
  }
  for (const { call, artifacts: made } of asked.unloggedArtifacts ?? [])
    for (const event of artifactEvents(context, scopeOf(context.run.id, call), made as Artifact[]))
      context.memory.unloggedArtifacts.set(event.id, event);
}

export const modelStepRoutes = [
  route({
    id: "beginModelCall",
    method: "POST",
    path: "/v1/runs/{run}/steps/model-call",
    summary:
      "Log what is new in an agent's history, make the handoff that is due, and say what to send its model",
    roles: ["produce"],
    takesLarge: () => true,
    body: modelCall,
    answer: z.looseObject({
      missing: ranges.optional().describe("Nothing was done. Send the step again with these messages"),
      question: question.optional().describe("Send the step again with its answer in `callbacks`"),
      place: place.optional().describe("To send with the reply"),
      input: z.array(instruction).optional().describe("Absent if the history is to be sent as it is"),
      fetchable: fetchable
        .optional()
        .describe("To send with a call to `fetch_item`. Absent if that is of no use"),
      masked: maskedEvents,
    }),
    handle(call) {
      const { body, steps } = call;
      return steps.run(call, optionsFrom(body.callbacks), async (context): Promise<object> => {
        const found = steps.histories.resolve([call.caller.key, call.params.run], body.history);
        if ("missing" in found) return found;
        const { agent = "", actor = "", reply, callIds = [] } = body.lastReply ?? {};
        for (const id of callIds)
          context.memory.callers.set(callerKey({ ...context, name: agent }, id), { actor, reply });
        const messages = found.said.map(ownMessage);
        const asking = { messages, model: modelOf(body.model), isPartial: body.partial ?? false };
        const begun = new ModelCall(context, dialectOf(body.splitsReplies ?? false), asking);
        await recallOutage(context, begun.place.thread, body);
        try {
          await begun.begin();
        } catch (error) {
          if (error instanceof Unanswered) return { question: error.question };
          throw error;
        }
        if (body.settings?.mode === "observe") return { place: begun.place };
        const input = begun.input();
        return {
          place: begun.place,
          input: input.messages === messages ? undefined : instructionsFor(input.messages),
          fetchable: input.canFetch
            ? context.memory.fetchable.get(actorIn(begun.place.thread, body.agent))
            : undefined,
        };
      });
    },
  }),
  route({
    id: "logReply",
    method: "POST",
    path: "/v1/runs/{run}/steps/reply",
    summary: "Log a model's reply",
    roles: ["produce"],
    takesLarge: () => true,
    body: z.strictObject({ ...stepFields, ...replyFields, place }),
    answer: z.looseObject({
      caller: caller.describe("To send with each of its calls"),
      masked: maskedEvents,
    }),
    handle: (call) =>
      call.steps.run(call, {}, async (context) => {
        const { place: at, agent } = call.body;
        const { marks } = await context.run.agent(actorIn(at.thread, agent)).trail();
        const known = { log: new Thread(at.thread, marks, "", pepperOf(context)), marks };
        return { caller: await logReply(context, at, replyIn(call.body), { known, isDown: false }) };
      }),
  }),
];
