// What a scripted model answers, and a record of what it was sent, in the same terms for every framework.
export const USAGE = { inputTokens: 120, outputTokens: 7 };

/** A reply with tool calls: `uses("edit", { path })`, or `uses(...).saying("text")`. */
export function uses(...namesAndInputs) {
  const calls = [];
  for (const it of namesAndInputs) {
    if (typeof it === "string") calls.push({ name: it, input: {} });
    else calls.at(-1).input = it;
  }
  return { text: "", calls, saying: (text) => ({ text, calls }) };
}

export class Script {
  /** For each call, its input as Chat Completions messages. */
  sent = [];

  /** Each reply is a text, a `uses`, an error to throw, or a function that gives one of those. */
  constructor(
    readonly name,
    readonly replies,
  ) {}

  async answer(messages) {
    const index = this.sent.push(messages) - 1;
    const given = this.replies[index];
    const reply = typeof given === "function" ? await given(messages) : given;
    if (reply === undefined) throw new Error(`${this.name} has no reply for call ${index + 1}`);
    if (reply instanceof Error) throw reply;
    const { text, calls } = typeof reply === "string" ? { text: reply, calls: [] } : reply;
    return { text, calls: calls.map((call, place) => ({ id: `${this.name}_${index}_${place}`, ...call })) };
  }

  /** All the text of one call. */
  text(index) {
    return this.sent
      .at(index)
      .flatMap(({ content, tool_calls = [] }) => [
        content,
        ...tool_calls.map((call) => call.function.arguments),
      ])
      .join("\n");
  }
}

export const chatReply = (content, calls) => ({
  role: "assistant",
  content,
  ...(calls.length > 0 && {
    tool_calls: calls.map(({ id, name, input }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    })),
  }),
});

export const chatResult = (id, content) => ({ role: "tool", tool_call_id: id, content });

export const ANY_INPUT = { type: "object", properties: {}, required: [], additionalProperties: true };
