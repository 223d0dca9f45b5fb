// Anthropic's Messages API: chat messages whose content blocks hold the calls and results.

import { asText, type JsonObject, objectsIn } from "../../message-formats/json.js";
import { contentParts } from "../../message-formats/parts.js";
import type { Message } from "../chat.js";

const OWN_BLOCK = /tool_use$|tool_result$|thinking$/;

export function isAnthropic(messages: JsonObject[], request: JsonObject): boolean {
  if (request.system !== undefined || asText(request.model).startsWith("claude")) return true;
  return messages.some(
    ({ content, stop_reason }) =>
      stop_reason !== undefined ||
      objectsIn(content).some(({ type, source }) => source || OWN_BLOCK.test(asText(type))),
  );
}

/** The system prompt stands beside the messages: `system` here, `instructions` in OpenAI's Responses. */
export function systemPromptOf(request: JsonObject): Message[] {
  const parts = contentParts(request.system ?? request.instructions);
  return parts.length > 0 ? [{ role: "system", parts }] : [];
}
