// What a span stands for, in any of the conventions.
import { corrects } from "../../../message-formats/corrections.js";
import { modelOf, type Usage, usageOf } from "../../../message-formats/facts.js";
import { asName, asNumber, asText, at, unpacked } from "../../../message-formats/json.js";
import { eventData, indexed } from "./messages.js";
import type { Span, SpanKind } from "./spans.js";

function attribute({ attributes }: Span, ...keys: string[]): unknown {
  return keys
    .map((key) => attributes[key])
    .find((value) => value !== undefined && value !== null && value !== "");
}

export function kindOf(span: Span): SpanKind {
  if (span.kind) return span.kind;
  const operation = asText(
    attribute(span, "openinference.span.kind", "gen_ai.operation.name", "span.type", "traceloop.span.kind"),
  );
  if (/handoff|^agentic\.delegation/.test(operation) || /^(handoff to|agent_handoff) /.test(span.name))
    return "handoff";
  if (/^(TOOL|RETRIEVER|execute_tool|agentic\.tool\.invocation|tool)$/.test(operation)) return "tool";
  if (/^(AGENT|invoke_agent|agentic\.invocation|agent)$/.test(operation)) return "agent";
  if (/^(LLM|chat|text_completion|generate_content|call_llm|inference(\.\w+)?)$/.test(operation))
    return "model";
  const isUnlabelledCall = !operation && attribute(span, "gen_ai.request.model") && !/embed/i.test(span.name);
  return isUnlabelledCall ? "model" : "plumbing";
}

export function agentNameOf(span: Span): string | undefined {
  return asName(
    attribute(
      span,
      "gen_ai.agent.name",
      "agent.name",
      "graph.node.id",
      "entity.1.name",
      "traceloop.entity.name",
    ),
  );
}

export function receiverOf(span: Span): string | undefined {
  const stated = asName(attribute(span, "gen_ai.handoff.to_agent", "entity.1.to_agent"));
  return stated ?? /^handoff to (.+)/.exec(span.name)?.[1];
}

export function modelCallOf(span: Span): { model: string | undefined; usage: Usage | undefined } {
  const name = attribute(
    span,
    "gen_ai.response.model",
    "llm.model_name",
    "gen_ai.request.model",
    "entity.2.name",
  );
  const metadata = eventData(span, "metadata");
  const costs = ["input", "output"].flatMap(
    (side) => asNumber(attribute(span, `gen_ai.usage.${side}_cost`)) ?? [],
  );
  const usage = usageOf({
    prompt_tokens:
      attribute(span, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt") ??
      metadata.prompt_tokens,
    completion_tokens:
      attribute(
        span,
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
      ) ?? metadata.completion_tokens,
    cacheReadTokens: attribute(
      span,
      "gen_ai.usage.cache_read.input_tokens",
      "llm.token_count.prompt_details.cache_read",
    ),
    cacheWriteTokens: attribute(
      span,
      "gen_ai.usage.cache_creation.input_tokens",
      "llm.token_count.prompt_details.cache_write",
    ),
    cost: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : attribute(span, "llm.cost.total"),
  });
  return {
    model: modelOf(name, attribute(span, "gen_ai.provider.name", "llm.provider", "gen_ai.system")),
    usage,
  };
}

/** LangChain's instrumentations record the whole `ToolMessage`, of which the model gets only the content. */
function withoutToolMessage(output: unknown): unknown {
  if (typeof output !== "string" || !output.includes("tool_call_id")) return output;
  const whole = unpacked(output);
  const message = at(whole, "output") ?? whole;
  const fields =
    at(message, "type") === "tool" ? at(message, "data") : at(message, "lc") && at(message, "kwargs");
  return at(fields, "tool_call_id") && corrects() ? (at(fields, "content") ?? output) : output;
}

/** OpenLLMetry records a LangChain tool's arguments among those of the callback. */
function withoutCallback(input: unknown): unknown {
  const whole = typeof input === "string" && input.includes('"input_str"') ? unpacked(input) : undefined;
  return at(whole, "inputs") && corrects() ? at(whole, "inputs") : input;
}

export function toolRunOf(span: Span): {
  tool: string;
  callId: string | undefined;
  input: unknown;
  output: unknown;
} {
  const documents = indexed(span.attributes, "retrieval.documents").map(({ content }) => asText(content));
  const input = attribute(
    span,
    ...[
      "gen_ai.tool.call.arguments",
      "gen_ai.tool.args",
      "gcp.vertex.agent.tool_call_args",
      "input.value",
      "traceloop.entity.input",
    ],
  );
  const output = attribute(
    span,
    ...[
      "gen_ai.tool.call.result",
      "gen_ai.output",
      "gcp.vertex.agent.tool_response",
      "output.value",
      "traceloop.entity.output",
    ],
  );
  return {
    tool:
      asName(attribute(span, "gen_ai.tool.name", "tool.name", "entity.1.name", "traceloop.entity.name")) ??
      span.name,
    callId: asName(attribute(span, "gen_ai.tool.call.id", "tool.id", "tool_call.id")),
    input:
      withoutCallback(input) ??
      eventData(span, "data.input").input ??
      eventData(span, "gen_ai.tool.message").content,
    output:
      documents.length > 0
        ? documents.join("\n\n")
        : (withoutToolMessage(output) ??
          eventData(span, "data.output").response ??
          eventData(span, "gen_ai.choice").message),
  };
}

/** What a tool that runs an agent says about it. */
export function briefIn(input: unknown): { agent: string | undefined; objective: string | undefined } {
  const given = unpacked(input);
  const objective = ["prompt", "task", "query", "request", "input"]
    .map((key) => asName(at(given, key)))
    .find(Boolean);
  return { agent: asName(at(given, "subagent_type")), objective };
}
