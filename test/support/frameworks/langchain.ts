import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { Command, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { createAgent, tool } from "langchain";
import { createAdapter } from "../../../services/client/adapters/langchain.js";
import { ANY_INPUT, chatReply, chatResult, USAGE } from "./script.js";

for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"])
  delete process.env[name];

function asChat(message) {
  if (message.type === "tool") return chatResult(message.tool_call_id, message.text);
  if (message.type !== "ai")
    return { role: message.type === "system" ? "system" : "user", content: message.text };
  return chatReply(
    message.text,
    message.tool_calls.map(({ id, name, args }) => ({ id, name, input: args })),
  );
}

class ScriptedModel extends BaseChatModel {
  constructor(
    readonly script,
    readonly model,
  ) {
    super({});
  }

  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    const { text, calls } = await this.script.answer(messages.map(asChat));
    const message = new AIMessage({
      content: text,
      tool_calls: calls.map(({ id, name, input }) => ({ id, name, args: input })),
      usage_metadata: { input_tokens: USAGE.inputTokens, output_tokens: USAGE.outputTokens, total_tokens: 0 },
    });
    return { generations: [{ text, message }] };
  }
}

export const scriptedModel = (script, model) => new ScriptedModel(script, model.split("/")[1]);

export const toolOf = (name, execute) => tool(execute, { name, description: name, schema: ANY_INPUT });

export const transferTo = (goto) =>
  toolOf(`transfer_to_${goto}`, (_, { state, toolCallId }) => {
    const result = new ToolMessage({ content: "Transferred", tool_call_id: toolCallId });
    return new Command({ goto, graph: Command.PARENT, update: { messages: [...state.messages, result] } });
  });

export async function converse(options, agents, first, history, prompt, stream) {
  const adapter = createAdapter(options);
  const build = (name) => {
    const { script, model, tools = {}, handoffs = [], subagents = [] } = agents[name];
    const ask =
      (to) =>
      async ({ input }) =>
        (await build(to).invoke({ messages: [input] })).messages.at(-1).text;
    return createAgent({
      name,
      model: scriptedModel(script, model),
      systemPrompt: `You are ${name}.`,
      tools: [
        ...Object.entries(tools).map((entry) => toolOf(...entry)),
        ...handoffs.map(transferTo),
        ...subagents.map((to) => toolOf(`ask_${to}`, ask(to))),
      ],
      middleware: [adapter.middleware()],
    });
  };
  const graph = new StateGraph(MessagesAnnotation);
  const nodes = new Set([first]);
  for (const name of nodes) {
    const { handoffs: ends = [] } = agents[name];
    graph.addNode(name, build(name).graph, { ends });
    for (const next of ends) nodes.add(next);
  }
  const app = graph.addEdge(START, first).compile();
  const input = { messages: [...history, new HumanMessage(prompt)] };
  let state;
  if (!stream) state = await app.invoke(input);
  else
    for await (const [mode, value] of await app.stream(input, { streamMode: ["messages", "values"] }))
      if (mode === "values") state = value;
  return { history: state.messages, text: state.messages.at(-1).text };
}
