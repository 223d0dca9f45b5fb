// The core calls two functions of its host's. Over HTTP the step ends with a question, and is sent again with the
// answer. Every step can be repeated, so no gateway waits for it.
import { z } from "zod";
import type { AdapterOptions, Transfer, TransferFields } from "../../client/adapters/core/options.js";
import { jsonObject, name, SHAPES, text } from "../../ledger/fields.js";
import { canonicalSha256Hex } from "../../ledger/format/canonical.js";
import { fieldsOf } from "../logged-events.js";
import { item } from "../schemas.js";

const { objective, done, nextAction, focus } = fieldsOf("handoff.requested");

export const callbacks = z.strictObject({
  handoff: z
    .record(text, z.strictObject({ objective, done, nextAction, focus } as z.ZodRawShape))
    .optional()
    .describe("Present if the host adds to requests: its answers so far, by key"),
  summarise: z.record(text, text).optional().describe("Present if the host writes summaries: the same"),
});

export const question = z.looseObject({
  key: text,
  handoff: z
    .looseObject({
      from: name,
      to: name,
      fromModel: name.optional(),
      toModel: name.optional(),
      shape: z.enum(SHAPES),
      input: jsonObject.describe("The arguments of the sender's last call"),
    })
    .optional(),
  summarise: z.looseObject({ text, conversation: z.array(item) }).optional(),
});

export class Unanswered extends Error {
  constructor(readonly question: { key: string; handoff?: Transfer; summarise?: object }) {
    super("the step needs an answer from its host");
  }
}

export function optionsFrom({
  handoff: added,
  summarise: summaries,
}: z.output<typeof callbacks> = {}): Pick<AdapterOptions, "handoff" | "summarise"> {
  function answer<Answer>(answers: Record<string, Answer>, about: unknown, asked: object): Answer {
    const key = canonicalSha256Hex(about).slice(0, 32);
    const given = answers[key];
    if (given === undefined) throw new Unanswered({ key, ...asked });
    return given;
  }
  return {
    handoff: added && ((handoff) => answer(added, handoff, { handoff }) as TransferFields),
    summarise:
      summaries &&
      ((words, conversation) => answer(summaries, words, { summarise: { text: words, conversation } })),
  };
}
