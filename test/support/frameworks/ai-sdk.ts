import { generateText, jsonSchema, stepCountIs, streamText } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import { createAdapter } from "../../../services/client/adapters/ai-sdk.js";
import { ANY_INPUT, chatReply, chatResult, USAGE } from "./script.js";

const ofType = (content, type) => content.filter((part) => part.type === type);

const asChat = (prompt) =>
  prompt.flatMap(({ role, content }) => {
    if (role === "system") return { role, content };
    if (role === "tool")
      return content.map(({ toolCallId, output }) => chatResult(toolCallId, output.value ?? output.reason));
    const text = content.map((part) => part.text ?? (part.type === "file" ? "[file]" : "")).join("");
    const calls = ofType(content, "tool-call").map(({ toolCallId: id, toolName: name, input }) => ({
      id,
      name,
      input,
    }));
    return role === "user" ? { role, content: text } : chatReply(text, calls);
  });

export function scriptedModel(script, model) {
  const [provider, modelId] = model.split("/");
  const doGenerate = async ({ prompt }) => {
    const { text, calls } = await script.answer(asChat(prompt));
    return {
      content: [
        ...(text ? [{ type: "text", text }] : []),
        ...calls.map(({ id, name, input }) => ({
          type: "tool-call",
          toolCallId: id,
          toolName: name,
          input: JSON.stringify(input),
        })),
      ],
      finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop" },
      usage: { inputTokens: { total: USAGE.inputTokens }, outputTokens: { total: USAGE.outputTokens } },
      warnings: [],
    };
  };
  const doStream = async (params) => {
    const { content, finishReason, usage } = await doGenerate(params);
    const chunks = content.flatMap((part) =>
      part.type === "text"
        ? [
            { type: "text-start", id: "t" },
            ...part.text.split(/(?= )/).map((delta) => ({ type: "text-delta", id: "t", delta })),
            { type: "text-end", id: "t" },
          ]
        : part,
    );
    return { stream: convertArrayToReadableStream([...chunks, { type: "finish", finishReason, usage }]) };
  };
  return new MockLanguageModelV3({ provider: `${provider}.chat`, modelId, doGenerate, doStream });
}

export const toolOf = (execute) => ({ inputSchema: jsonSchema(ANY_INPUT), execute });

const transferIn = (step) => step.toolCalls.find(({ toolName }) => toolName.startsWith("transfer_to_"));

/** The SDK has no handoffs of its own: the host stops at a transfer, and gives the messages to the next agent. */
export async function converse(options, agents, first, history, prompt, stream) {
  const adapter = createAdapter(options);
  async function run(name, messages) {
    const { script, model, tools = {}, handoffs = [], subagents = [] } = agents[name];
    const all = [
      ...Object.entries(tools),
      ...handoffs.map((to) => [`transfer_to_${to}`, () => "Transferred"]),
      ...subagents.map((to) => [
        `ask_${to}`,
        async ({ input }) => (await run(to, [{ role: "user", content: input }])).text,
      ]),
    ];
    let failure;
    const result = await (stream ? streamText : generateText)({
      ...adapter.agent(name, {
        model: scriptedModel(script, model),
        tools: Object.fromEntries(all.map(([tool, execute]) => [tool, toolOf(execute)])),
      }),
      system: `You are ${name}.`,
      messages,
      stopWhen: [stepCountIs(20), ({ steps }) => Boolean(transferIn(steps.at(-1)))],
      onError: ({ error }) => {
        failure = error;
      },
    });
    if (stream) await result.consumeStream();
    if (failure) throw failure;
    const longer = [...messages, ...((await result.responseMessages) ?? (await result.response).messages)];
    const next = transferIn((await result.steps).at(-1))?.toolName.slice("transfer_to_".length);
    return next ? run(next, longer) : { history: longer, text: await result.text };
  }
  return run(first, [...history, { role: "user", content: prompt }]);
}
