// LangGraph has no span for an agent. Its agents are the nodes that call a model, and each call's metadata names them.
import { corrects } from "../../../message-formats/corrections.js";
import { asName, asText, at, unpacked } from "../../../message-formats/json.js";
import { agentNameOf, briefIn, kindOf, toolRunOf } from "./meaning.js";
import type { Span } from "./spans.js";
import { workBelow } from "./tree.js";

/** As OpenLLMetry, LangSmith and others spell out what OpenInference packs into `metadata`. */
const PREFIXES = ["traceloop.association.properties.", "langsmith.metadata.", "metadata.", ""];
/** The steps of one agent's loop, as the prebuilt agents and the tutorials name them. */
const LOOP_STEP = /^(agent|model|model_request|call_?model|llm|tools)$/i;

interface Place {
  /** The nodes that enclose the span, from the outermost graph inwards. */
  nodes: string[];
  /** The name that `create_agent` was given. */
  agent: string | undefined;
}

/** The tool that a graph runs in, and what it makes of the agents there. */
interface Caller extends Place {
  tool: string;
  subagent: string | undefined;
}

function placeOf({ attributes }: Span): Place | undefined {
  const packed = unpacked(attributes.metadata);
  const stated = (key: string): string | undefined =>
    [at(packed, key), ...PREFIXES.map((prefix) => attributes[prefix + key])].map(asName).find(Boolean);
  const node = stated("langgraph_node");
  if (node === undefined) return undefined;
  // Each step is `node:task`, and a bare number counts a node's calls of subgraphs.
  const steps = (stated("langgraph_checkpoint_ns") ?? "").split("|").filter((step) => step.includes(":"));
  const outer = steps.slice(0, -1).map((step) => step.slice(0, step.indexOf(":")));
  return { nodes: [...outer, node], agent: stated("lc_agent_name") };
}

function speakerAt({ nodes, agent }: Place, caller: Caller | undefined): string | undefined {
  // What runs in a tool inherits the metadata of the tool's own place.
  const named = agent === caller?.agent ? undefined : agent;
  const node = nodes.slice(caller?.nodes.length).findLast((it) => !LOOP_STEP.test(it));
  return caller?.subagent ?? named ?? node ?? caller?.tool ?? nodes.at(-1);
}

/** Instrumentations call a graph an agent, and also any step with "agent" in its name. */
function standsForGraph(span: Span, places: Map<Span, Place>): boolean {
  if (kindOf(span) !== "agent") return false;
  if (places.has(span) || /^lang(graph|chain)$/i.test(asText(span.attributes["gen_ai.provider.name"])))
    return true;
  const below = workBelow(span);
  return below.length > 0 && below.every((it) => places.has(it) || standsForGraph(it, places));
}

/** Names the speaker of each model call in a graph, and gives a graph that a tool runs the span of an agent. */
export function nameGraphAgents(roots: Span[], spans: Span[]): void {
  const places = new Map<Span, Place>();
  const speakers = new Map<Span, string>();
  /** By tool's span, the agent that speaks first in it. */
  const subagents = new Map<Span, string>();
  const visit = (span: Span, tool?: Span, caller?: Caller): void => {
    const [place, kind] = [placeOf(span), kindOf(span)];
    if (place) places.set(span, place);
    const speaker = place && kind === "model" ? speakerAt(place, caller) : undefined;
    if (speaker) speakers.set(span, speaker);
    if (speaker && tool && !subagents.has(tool)) subagents.set(tool, speaker);
    const run = kind === "tool" ? toolRunOf(span) : undefined;
    const inner = run && {
      nodes: [],
      agent: undefined,
      ...place,
      ...run,
      subagent: briefIn(run.input).agent,
    };
    for (const child of span.children) visit(child, run ? span : tool, inner ?? caller);
  };
  for (const root of roots) visit(root);
  const [only, other] = new Set(speakers.values());
  if (only === undefined) return;
  const graphs = spans.filter((span) => standsForGraph(span, places));
  // A lone agent is better known by the name that its program gave it than by a node's.
  const isNamed = graphs.some((span) => (agentNameOf(span) ?? "LangGraph") !== "LangGraph");
  if (other === undefined && subagents.size === 0 && (isNamed || LOOP_STEP.test(only))) return;
  if (!corrects()) return;
  for (const span of graphs) span.kind = "plumbing";
  for (const [span, speaker] of speakers) span.speaker = speaker;
  for (const [tool, name] of subagents)
    tool.children = [{ ...tool, kind: "agent", attributes: { "gen_ai.agent.name": name }, events: [] }];
}
