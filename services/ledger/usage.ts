// A model call's token counts, which every provider and framework spells its own way.
import { isObject, type JsonObject } from "./format/canonical.js";

type Totals = { inputTokens?: number; outputTokens?: number; costUsd?: number };

export type Usage = Totals & {
  /** These two are part of `inputTokens`. */
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** Of the writes, those kept for an hour, which cost more. */
  cacheHourTokens?: number;
  /** Part of `outputTokens`, so it has no price of its own. */
  reasoningTokens?: number;
  /** Billed as output, and not part of `outputTokens`. Only Gemini counts so. */
  thoughtTokens?: number;
};

/** The OpenAI Agents SDK keeps a call's details in a list of one. */
function within(value: unknown, key: string): unknown {
  const only = Array.isArray(value) && value.length === 1 ? value[0] : value;
  return isObject(only) ? only[key] : undefined;
}

/** Every service tries some sixty paths on each turn, so each is split only once. */
const keysOfPath = new Map<string, string[]>();

function keysOf(path: string): string[] {
  let keys = keysOfPath.get(path);
  if (!keys) {
    keys = path.split("/");
    keysOfPath.set(path, keys);
  }
  return keys;
}

/** A path is a key, or keys with a slash between them. Some exporters write numbers as text. */
function firstOf(usage: unknown, paths: string[]): number | undefined {
  for (const path of paths) {
    const value = keysOf(path).reduce(within, usage);
    const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
    if (typeof number === "number" && Number.isFinite(number)) return number;
  }
  return undefined;
}

const INPUT = ["prompt_tokens", "promptTokenCount", "prompt_token_count", "inputTokens"];
const OUTPUT = [
  "completion_tokens",
  "output_tokens",
  "candidatesTokenCount",
  "candidates_token_count",
  "outputTokens",
];

/** What release 1 logged. Imported turns' ids are made from it, so it must not change. */
export function totalsOf(value: unknown): Totals | undefined {
  if (!isObject(value)) return undefined;
  const first = (paths: string[]) => firstOf(value, paths);
  const uncached = first(["input_tokens"]);
  // Anthropic alone leaves cached tokens out of its input count.
  const cached = (first(["cache_read_input_tokens"]) ?? 0) + (first(["cache_creation_input_tokens"]) ?? 0);
  const usage = Object.entries({
    inputTokens: first(INPUT) ?? (uncached === undefined ? undefined : uncached + cached),
    outputTokens: first(OUTPUT),
    costUsd: first(["cost", "cost_usd", "costUsd"]),
  }).filter(([, count]) => count !== undefined);
  return usage.length > 0 ? Object.fromEntries(usage) : undefined;
}

const DETAILS: Record<Exclude<keyof Usage, keyof Totals>, string[]> = {
  cacheReadTokens: [
    "cacheReadTokens",
    "cache_read_input_tokens",
    "prompt_tokens_details/cached_tokens",
    "input_tokens_details/cached_tokens",
    "inputTokensDetails/cached_tokens",
    "input_token_details/cache_read",
    "inputTokenDetails/cacheReadTokens",
    "cachedInputTokens",
    "cached_input_tokens",
    "cached_tokens",
    "prompt_cache_hit_tokens",
    "cachedContentTokenCount",
    "cached_content_token_count",
    "inputTokens/cacheRead",
    "gen_ai.usage.cache_read.input_tokens",
  ],
  cacheWriteTokens: [
    "cacheWriteTokens",
    "cache_creation_input_tokens",
    "prompt_tokens_details/cache_write_tokens",
    "input_tokens_details/cache_write_tokens",
    "inputTokensDetails/cache_write_tokens",
    "input_token_details/cache_creation",
    "inputTokenDetails/cacheWriteTokens",
    "extra/cache_creation_input_tokens",
    "inputTokens/cacheWrite",
    "gen_ai.usage.cache_creation.input_tokens",
  ],
  cacheHourTokens: ["cacheHourTokens", "cache_creation/ephemeral_1h_input_tokens"],
  reasoningTokens: [
    "reasoningTokens",
    "completion_tokens_details/reasoning_tokens",
    "output_tokens_details/reasoning_tokens",
    "output_tokens_details/thinking_tokens",
    "outputTokensDetails/reasoning_tokens",
    "output_token_details/reasoning",
    "outputTokenDetails/reasoningTokens",
    "outputTokens/reasoning",
    "reasoning_output_tokens",
    "reasoning_tokens",
    "gen_ai.usage.reasoning.output_tokens",
  ],
  thoughtTokens: ["thoughtTokens", "thoughtsTokenCount", "thoughts_token_count"],
};

function withDetails(totals: Totals | undefined, value: unknown): Usage | undefined {
  const details = Object.entries(DETAILS)
    .map(([key, paths]) => [key, firstOf(value, paths) ?? 0] as const)
    .filter(([, count]) => count > 0);
  return totals && { ...totals, ...Object.fromEntries(details) };
}

/** The totals, with the cached and reasoning tokens. Reading its result again changes nothing. */
export function usageOf(value: unknown): Usage | undefined {
  return withDetails(totalsOf(value), value);
}

export function withoutDetails(usage: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(usage).filter(([key]) => !Object.hasOwn(DETAILS, key)));
}

/** A turn's `usage` is free-form, so a host may log a provider's or a span's own. */
export function loggedUsage(usage: JsonObject | undefined): Usage | undefined {
  const totals = totalsOf({
    ...usage,
    inputTokens: firstOf(usage, [
      "inputTokens",
      "inputTokens/total",
      "promptTokens",
      "gen_ai.usage.input_tokens",
      "gen_ai.usage.prompt_tokens",
    ]),
    outputTokens: firstOf(usage, [
      "outputTokens",
      "outputTokens/total",
      "completionTokens",
      "gen_ai.usage.output_tokens",
      "gen_ai.usage.completion_tokens",
    ]),
  });
  return withDetails(totals, usage);
}
