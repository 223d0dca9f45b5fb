// How the messages of an adapter in another process travel, and what it is told to send its model.
import { z } from "zod";
import { isTooDeep, TOO_DEEP } from "../../ledger/depth.js";
import { count, jsonObject, text } from "../../ledger/fields.js";

/** JSON of any shape that code can walk. */
export const anyJson = z.unknown().refine((value) => !isTooDeep(value), TOO_DEEP);

export const message = z.strictObject({
  role: z.enum(["system", "user", "assistant", "tool", "summary"]),
  content: anyJson.describe("Text, or any vendor's content blocks. A tool's message holds one result"),
});

/** Each pair is a first number and the one after the last. */
export const ranges = z.array(z.tuple([count, count]));

export function rangesOf(numbers: number[]): [number, number][] {
  const found: [number, number][] = [];
  for (const number of numbers) {
    const last = found.at(-1);
    if (last?.[1] === number) last[1] += 1;
    else found.push([number, number + 1]);
  }
  return found;
}

const call = z.looseObject({ callId: text, tool: text, arguments: jsonObject });

export const instruction = z.union([
  z.looseObject({ send: z.literal("own"), from: count, to: count }).describe("The history's, by place"),
  z.looseObject({ send: z.literal("reworded"), from: count, text }).describe("A result, with other text"),
  z.looseObject({ send: z.literal("user"), text }),
  z.looseObject({ send: z.literal("assistant"), text, calls: z.array(call) }),
  z.looseObject({ send: z.literal("result"), call, text }),
]);
