// A trace's spans as a tree, whatever their order in the file.
import { nameKey } from "../../chat.js";
import { agentNameOf, kindOf, toolRunOf } from "./meaning.js";
import type { Span } from "./spans.js";

/** The nearest spans below that are not plumbing. */
export function workBelow(span: Span): Span[] {
  return span.children.flatMap((child) => (kindOf(child) === "plumbing" ? workBelow(child) : [child]));
}

/** Some instrumentations record an agent that a tool runs beside its caller. Only the times show the nesting. */
function toolRunning(agent: Span, tools: Span[]): Span | undefined {
  const around = tools.filter((tool) => tool.start < agent.start && tool.end >= agent.end);
  const name = nameKey(agentNameOf(agent) ?? agent.name);
  return around.find((tool) => nameKey(toolRunOf(tool).tool).includes(name)) ?? around.at(-1);
}

/** The roots, with children in the order in which they started. A span whose parent is absent is a root. */
export function treeOf(spans: Span[]): Span[] {
  const byId = new Map(spans.map((span) => [span.id, span]));
  const roots: Span[] = [];
  const insideWork = new Set<Span>();
  let tools: Span[] = [];
  for (const span of [...byId.values()].sort((a, b) => a.start - b.start || (a.id < b.id ? -1 : 1))) {
    const kind = kindOf(span);
    let parent = byId.get(span.parent);
    const isInside = parent !== undefined && insideWork.has(parent);
    if (kind === "tool" || kind === "agent") tools = tools.filter(({ end }) => end >= span.start);
    if (kind === "agent" && !isInside) parent = toolRunning(span, tools) ?? parent;
    if (kind === "tool") tools.push(span);
    if (isInside || kind === "tool" || (kind === "agent" && agentNameOf(span))) insideWork.add(span);
    (parent && parent !== span ? parent.children : roots).push(span);
  }
  return roots;
}
