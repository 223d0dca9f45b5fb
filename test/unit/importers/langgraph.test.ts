// The trees are those that OpenInference and OpenLLMetry record of LangGraph 1.
import { describe, expect, test } from "vitest";
import { agent, answers, calls, chat, requestOf, says, tool, traceOf } from "../../support/traces.js";
import { outline, runOf } from "./support.js";

const fields = (path, name) => ({
  langgraph_node: path.split("|").at(-1),
  langgraph_checkpoint_ns: path.replace(/[^|]+/g, "$&:0f1e"),
  ...(name && { lc_agent_name: name }),
});
const prefixed = (prefix) => (path, name) =>
  Object.fromEntries(Object.entries(fields(path, name)).map(([key, value]) => [prefix + key, value]));

const ask = says("user", "What to wear?");
const search = calls("c1", "search", { q: "Oslo" });
const [cold, coat] = [says("assistant", "It is cold."), says("assistant", "Bring a coat.")];
const TWO_AGENTS = [
  "user user: What to wear?",
  "researcher assistant:",
  "researcher tool: 4 C",
  "researcher assistant: It is cold.",
  "researcher pipeline writer",
  "writer assistant: Bring a coat.",
];

const read = async (tree) => outline(await runOf({ "trace.json": requestOf(traceOf(tree)) }));
const having = (more, [name, attributes, ...children]) => [name, { ...attributes, ...more }, ...children];

describe.each([
  {
    source: "OpenInference",
    at: (path, name) => ({ metadata: fields(path, name) }),
    graph: (...nodes) => ["LangGraph", { "openinference.span.kind": "CHAIN" }, ...nodes],
    result: (content, id) => ({ type: "tool", data: { content, tool_call_id: id } }),
  },
  {
    source: "OpenLLMetry",
    at: prefixed("traceloop.association.properties."),
    graph: (...nodes) => having({ "gen_ai.provider.name": "langgraph" }, agent("LangGraph", ...nodes)),
    result: (content, id) => ({ output: { lc: 1, kwargs: { content, tool_call_id: id } }, kwargs: {} }),
  },
])("a LangGraph trace from $source", ({ at, graph, result }) => {
  const research = (model, tools, name, opening = ask) => [
    chat([opening], search, at(model, name)),
    having(at(tools, name), tool("c1", "search", { q: "Oslo" }, result("4 C", "c1"))),
    chat([opening, search, answers("c1", "4 C")], cold, at(model, name)),
  ];
  const write = (path, name) => chat([ask, cold], coat, at(path, name));

  test("has an agent for each node that calls a model", async () => {
    expect(await read(graph(...research("researcher", "tools"), write("writer")))).toEqual(TWO_AGENTS);
  });

  test("names an agent's loop after the node that holds it, or by its own name", async () => {
    const marked = (node) => ["agent", { "openinference.span.kind": "AGENT", ...at("writer|agent") }, node];
    const unnamed = graph(...research("researcher|agent", "researcher|tools"), marked(write("writer|agent")));
    const named = graph(...research("a|model", "a|tools", "researcher"), write("b|model", "writer"));
    expect([await read(unnamed), await read(named)]).toEqual([TWO_AGENTS, TWO_AGENTS]);
  });

  test("has no handoff between the steps of one agent, which keeps the name that its program gave it", async () => {
    const lines = await read(agent("researcher", ...research("model", "tools")));
    expect(lines).toEqual(TWO_AGENTS.slice(0, 4));
  });

  test.each([
    ["researcher", "researcher"],
    ["lead", "consult"],
  ])("takes a graph in a tool, with the metadata of %s, for a delegate to %s", async (name, receiver) => {
    const consult = calls("c0", "consult", { task: "Find out" });
    const inner = research("tools|model", "tools|tools", name, says("user", "Find out"));
    const tree = graph(
      chat([ask], consult, at("model", "lead")),
      having(
        at("tools", "lead"),
        tool("c0", "consult", { task: "Find out" }, result("Cold", "c0"), ...inner),
      ),
      chat([ask, consult, answers("c0", "Cold")], coat, at("model", "lead")),
    );
    expect(await read(tree)).toEqual([
      "user user: What to wear?",
      "lead assistant:",
      `lead delegate ${receiver}`,
      "lead user: Find out",
      `${receiver} assistant:`,
      `${receiver} tool: 4 C`,
      `${receiver} assistant: It is cold.`,
      `${receiver} return lead`,
      "lead tool: Cold",
      "lead assistant: Bring a coat.",
    ]);
  });
});
