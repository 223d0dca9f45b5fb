// LangChain's messages and models.
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import type { Part } from "../../../ledger/events.js";
import { modelOf } from "../../../message-formats/facts.js";
import { asObject, type JsonObject } from "../../../message-formats/json.js";
import { callPart, contentParts, reasoningParts, resultParts } from "../../../message-formats/parts.js";
import { type Dialect, plain, type Said } from "../core/dialect.js";

function blockParts(block: JsonObject): Part[] {
  if (block.type === "reasoning") return reasoningParts(block.reasoning, block.signature);
  const { data } = block;
  const encoded =
    data instanceof Uint8Array ? { ...block, data: Buffer.from(data).toString("base64") } : block;
  // The message's own list of calls is the one that runs.
  return block.type === "tool_call" ? [] : contentParts(plain(encoded)).filter(({ kind }) => kind !== "call");
}

function read(message: BaseMessage): Said {
  if (ToolMessage.isInstance(message))
    return {
      role: "tool",
      parts: resultParts(message.tool_call_id, plain(message.content), message.status === "error"),
    };
  const parts = message.contentBlocks.flatMap((block) => blockParts(asObject(block)));
  if (AIMessage.isInstance(message)) {
    const calls = (message.tool_calls ?? []).map(({ id, name, args }) => callPart(id, name, plain(args)));
    return { role: "assistant", parts: [...parts, ...calls] };
  }
  if (message.additional_kwargs.lc_source === "summarization") return { role: "summary", parts };
  return { role: message.type === "system" ? "system" : "user", parts };
}

export const dialect: Dialect<BaseMessage> = {
  splitsReplies: false,
  read,
  user: (text) => new HumanMessage(text),
  assistant: (content, calls) => [
    new AIMessage({
      content,
      tool_calls: calls.map(({ callId, tool, arguments: args }) => ({ id: callId, name: tool, args })),
    }),
  ],
  result: ({ callId, tool }, content) => new ToolMessage({ content, tool_call_id: callId, name: tool }),
  reworded(message, content) {
    const { tool_call_id, name, status } = message as ToolMessage;
    return new ToolMessage({ content, tool_call_id, name, status });
  },
};

/** Each integration has its own field for the name, and `initChatModel` and `withConfig` wrap it. */
export function modelName(model: unknown): string | undefined {
  const { bound, _defaultConfig: configured, ...own } = asObject(model);
  if (bound) return modelName(bound);
  const fields = configured ? asObject(configured) : own;
  return modelOf(fields.model ?? fields.modelName ?? fields.modelId, fields.modelProvider);
}
