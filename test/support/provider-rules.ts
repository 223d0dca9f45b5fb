// What the providers' APIs refuse with a 400. Their SDKs' mock models accept anything, so tests check this instead.
// From Anthropic's pages on tool calls and thinking, OpenAI's request types, and the errors that users report.
import { z } from "zod";

const text = z.string().refine((it) => it.trim() !== "" && it.isWellFormed(), "is blank or ill-formed");
const toolName = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);
const callId = z.string().regex(/^[a-zA-Z0-9_-]{1,40}$/);
const jsonObjectText = z.string().refine((it) => /^\{/.test(it) && JSON.parse(it));
const typed = (type, fields) => z.strictObject({ type: z.literal(type), ...fields });
const from = (role, fields) => z.strictObject({ role: z.literal(role), ...fields });

const SHAPES = {
  openai: z.strictObject({
    messages: z.array(
      z.union([
        from("user", { content: text }),
        from("tool", { content: text, tool_call_id: callId }),
        from("assistant", {
          content: text,
          tool_calls: z
            .array(
              typed("function", {
                id: callId,
                function: z.strictObject({ name: toolName, arguments: jsonObjectText }),
              }),
            )
            .min(1)
            .optional(),
        }),
      ]),
    ),
  }),
  "openai-responses": z.strictObject({
    input: z.array(
      z.union([
        from("user", { content: text }),
        from("assistant", { content: text }),
        typed("reasoning", {
          summary: z.array(typed("summary_text", { text: z.string() })),
          encrypted_content: text,
        }),
        typed("function_call", { call_id: callId, name: toolName, arguments: jsonObjectText }),
        typed("function_call_output", { call_id: callId, output: text }),
      ]),
    ),
  }),
  anthropic: z.strictObject({
    messages: z.array(
      z.union([
        from("user", {
          content: z
            .array(
              z.union([
                typed("text", { text }),
                typed("tool_result", {
                  tool_use_id: callId,
                  content: text,
                  is_error: z.boolean().optional(),
                }),
              ]),
            )
            .min(1),
        }),
        from("assistant", {
          content: z
            .array(
              z.union([
                typed("text", { text }),
                typed("thinking", { thinking: z.string(), signature: text }),
                typed("tool_use", { id: callId, name: toolName, input: z.record(z.string(), z.unknown()) }),
              ]),
            )
            .min(1),
        }),
      ]),
    ),
  }),
};

/** Each body as a flat list of what happens in it: user, assistant, reasoning, call and result. */
const MOVES = {
  openai: ({ messages }) =>
    messages.flatMap(({ role, tool_call_id, tool_calls = [] }) =>
      role === "tool" ? [["result", tool_call_id]] : [[role], ...tool_calls.map(({ id }) => ["call", id])],
    ),
  "openai-responses": ({ input }) =>
    input.map(({ role, type, call_id }) => [
      role ?? { function_call: "call", function_call_output: "result", reasoning: "reasoning" }[type],
      call_id,
    ]),
  anthropic: ({ messages }) =>
    messages.flatMap(({ role, content }) =>
      content.map(({ type, id, tool_use_id }) => [
        { text: role, thinking: "reasoning", tool_use: "call", tool_result: "result" }[type],
        id ?? tool_use_id,
      ]),
    ),
};

function orderProblems(moves) {
  const problems = [];
  const [used, open] = [new Set(), new Set()];
  if (moves[0]?.[0] !== "user") problems.push("does not start with the user");
  if (moves.at(-1)?.[0] !== "user") problems.push("does not end with the user");
  for (const [index, [move, id]] of moves.entries()) {
    const before = moves[index - 1]?.[0];
    if (before === "reasoning" && (move === "user" || move === "result"))
      problems.push("reasoning leads nowhere");
    if (move === "result") {
      if (!open.delete(id)) problems.push(`result ${id} has no call`);
    } else if (open.size > 0 && (move !== "call" || before === "result")) {
      problems.push(`call ${[...open]} has no result straight after it`);
      open.clear();
    }
    if (move !== "call") continue;
    if (used.has(id)) problems.push(`call id ${id} is used twice`);
    used.add(id);
    open.add(id);
  }
  return problems;
}

function anthropicProblems({ messages }) {
  return messages.flatMap(({ role, content }, index) => [
    ...(role === messages[index - 1]?.role ? ["roles do not alternate"] : []),
    ...(content.some(({ type }) => type === "thinking") && content[0].type !== "thinking"
      ? ["thinking is not first"]
      : []),
  ]);
}

export const MESSAGE_FORMATS = Object.keys(SHAPES);

export function providerProblems(format, body) {
  const { error } = SHAPES[format].safeParse(body);
  if (error) return error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  return [...orderProblems(MOVES[format](body)), ...(format === "anthropic" ? anthropicProblems(body) : [])];
}
