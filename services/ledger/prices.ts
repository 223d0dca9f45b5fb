// What a model call cost. No decision depends on it, so list prices ship with the release and stay out of the log.
import { LRUCache } from "lru-cache";
import type { JsonObject } from "./format/canonical.js";
import { plainNames } from "./format/model-names.js";
import { LIST_PRICES } from "./list-prices.js";
import { modelMatches } from "./models.js";
import type { Policy, Price } from "./policy.js";
import { loggedUsage } from "./usage.js";

/** A list price is never guessed from the family, since a later model may cost a tenth or ten times as much. */
function priceOf(policy: Policy, model: string): Price | undefined {
  const own = policy.prices?.find(({ match }) => modelMatches(policy, match, model));
  const listed = plainNames(model).find((name) => Object.hasOwn(LIST_PRICES, name));
  return own ?? (listed === undefined ? undefined : LIST_PRICES[listed]);
}

const found = new WeakMap<Policy, LRUCache<string, { price: Price | undefined }>>();

/** Every handoff and most replies ask, and a fleet has few models. */
function knownPrice(policy: Policy, model: string | undefined): Price | undefined {
  const prices =
    found.get(policy) ??
    new LRUCache({ max: 1000, memoMethod: (it: string) => ({ price: priceOf(policy, it) }) });
  found.set(policy, prices);
  return model === undefined ? undefined : prices.memo(model).price;
}

const ratesFor = (price: Price, inputTokens: number) =>
  price.long && inputTokens > price.long.above ? price.long : price;

/** In US dollars, for a model to read so many tokens once, with no cache. */
export function costOfReading(policy: Policy, model: string | undefined, tokens: number): number | undefined {
  const price = knownPrice(policy, model);
  return price && (tokens * ratesFor(price, tokens).input) / 1e6;
}

/** In US dollars: the cost that `usage` states, else its tokens at the model's price. */
export function costOf(
  policy: Policy,
  model: string | undefined,
  usage: JsonObject | undefined,
): number | undefined {
  const counts = loggedUsage(usage);
  if (!counts || Object.values(counts).some((count) => count < 0)) return undefined;
  // Harnesses state a cost of 0 for a model that they have no price for.
  if (counts.costUsd) return counts.costUsd;
  const price = knownPrice(policy, model);
  if (!price) return undefined;

  const { cacheReadTokens: read = 0, cacheWriteTokens: written = 0, thoughtTokens = 0 } = counts;
  const { inputTokens = 0, outputTokens = 0, cacheHourTokens = 0 } = counts;
  const rates = ratesFor(price, inputTokens);
  const { input, output, cacheRead = input, cacheWrite = input, cacheHour = cacheWrite } = rates;
  const forAnHour = Math.min(cacheHourTokens, written);
  const perMillion =
    Math.max(0, inputTokens - read - written) * input +
    read * cacheRead +
    (written - forAnHour) * cacheWrite +
    forAnHour * cacheHour +
    (outputTokens + thoughtTokens) * output;
  return perMillion / 1e6;
}
