import { Agent, run, setTraceProcessors, setTracingDisabled, tool, Usage } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { createAdapter } from "../../../services/client/adapters/openai-agents.js";
import { ANY_INPUT, chatReply, chatResult, USAGE } from "./script.js";

setTraceProcessors([]);
setTracingDisabled(true);

const textOf = (content) =>
  [content]
    .flat()
    .map((part) => part.text ?? part)
    .join("");

function asChat({ systemInstructions, input }) {
  const messages = [{ role: "system", content: systemInstructions }];
  for (const item of input) {
    if (item.type === "function_call_result") messages.push(chatResult(item.callId, textOf(item.output)));
    else if (item.type !== "function_call")
      messages.push({ role: item.role ?? item.type, content: textOf(item.content) });
    else {
      if (messages.at(-1).role !== "assistant") messages.push({ role: "assistant", content: "" });
      const { tool_calls } = chatReply("", [
        { id: item.callId, name: item.name, input: JSON.parse(item.arguments) },
      ]);
      messages.at(-1).tool_calls = [...(messages.at(-1).tool_calls ?? []), ...tool_calls];
    }
  }
  return messages;
}

export function scriptedModel(script, model) {
  const step = modelResponder(async ({ request }) => {
    const { text, calls } = await script.answer(asChat(request));
    const output = calls.map(({ id, name, input }) => functionCall(name, input, { callId: id }));
    return { output: [...(text ? [assistantMessage(text)] : []), ...output], usage: new Usage(USAGE) };
  });
  return Object.assign(new ScriptedModel(Array(30).fill(step)), { model });
}

export const toolOf = (name, execute, more = {}) =>
  tool({ name, description: name, parameters: ANY_INPUT, strict: false, execute, ...more });

export async function converse(options, agents, first, history, prompt, stream) {
  const adapter = createAdapter(options);
  const built = new Map();
  const build = (name) => {
    if (built.has(name)) return built.get(name);
    const { script, model, tools = {}, handoffs = [], subagents = [] } = agents[name];
    const agent = new Agent({
      name,
      instructions: `You are ${name}.`,
      model: scriptedModel(script, model),
      tools: [
        ...Object.entries(tools).map((entry) => toolOf(...entry)),
        ...subagents.map((to) => adapter.agent(build(to)).asTool({ toolName: `ask_${to}` })),
      ],
    });
    built.set(name, agent);
    agent.handoffs = handoffs.map(build);
    return agent;
  };
  const input = [...history, { role: "user", content: prompt }];
  const result = await run(adapter.agent(build(first)), input, { stream, maxTurns: 30 });
  await result.completed;
  return { history: result.history, text: result.finalOutput };
}
