// The messages that adapters have sent, so that a step need send only what is new. The adapter numbers them and keeps
// them all, so a gateway that never had one, or has forgotten it, asks for it and nothing is lost.
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Said } from "../../client/adapters/core/dialect.js";
import { saidIn } from "../../client/adapters/dialects/remote.js";
import { LedgerError } from "../../ledger/errors.js";
import { count, name } from "../../ledger/fields.js";
import { MAX_RUN_EVENTS } from "../../ledger/format/limits.js";
import { message, ranges, rangesOf } from "./messages.js";

const MOST_CHARACTERS = 256 * 2 ** 20;
/** The text is not yet masked, and a redaction does not reach it, so it is not kept for long. */
const IDLE_MS = 10 * 60_000;
/** What a message costs beside its text. */
const OVERHEAD = 200;

export const history = z.strictObject({
  id: name.describe("Made up by the adapter. Under one id, a number always means the same message"),
  numbers: ranges.describe("Its messages, in order. Each pair is a first number and the one after the last"),
  messages: z.array(message.extend({ number: count })).describe("Those that the gateway may not have"),
});

interface Kept {
  messages: Map<number, Said>;
  size: number;
}

function numbersIn(given: [number, number][]): number[] {
  const length = given.reduce((sum, [from, to]) => sum + Math.max(0, to - from), 0);
  if (length > MAX_RUN_EVENTS)
    throw new LedgerError("too-large", `the history is over the limit of ${MAX_RUN_EVENTS} messages`);
  return given.flatMap(([from, to]) => Array.from({ length: to - from }, (_, index) => from + index));
}

export class Histories {
  private readonly kept = new LRUCache<string, Kept>({
    maxSize: MOST_CHARACTERS,
    maxEntrySize: MOST_CHARACTERS / 2,
    sizeCalculation: ({ size }) => size,
    ttl: IDLE_MS,
    ttlAutopurge: true,
  });

  /** `owner` keeps one token's text, and one run's, from every other. */
  resolve(
    owner: string[],
    { id, numbers, messages: sent }: z.output<typeof history>,
  ): { said: Said[] } | { missing: [number, number][] } {
    const wanted = numbersIn(numbers);
    const key = JSON.stringify([...owner, id]);
    let { messages, size } = this.kept.get(key) ?? { messages: new Map<number, Said>(), size: OVERHEAD };
    for (const { number, ...given } of sent) {
      const said = saidIn(given);
      if (!messages.has(number)) size += OVERHEAD + JSON.stringify(said.parts).length;
      messages.set(number, said);
    }
    this.kept.set(key, { messages, size });
    const missing = wanted.filter((number) => !messages.has(number));
    return missing.length > 0
      ? { missing: rangesOf(missing) }
      : { said: wanted.map((number) => messages.get(number) as Said) };
  }
}
