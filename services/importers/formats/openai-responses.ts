// One item of OpenAI's Responses API, in which calls, their outputs and reasoning stand beside messages.
import type { Part } from "../../ledger/events.js";
import { timeOf } from "../../message-formats/facts.js";
import { asName, asText, at, isObject, type JsonObject, objectsIn } from "../../message-formats/json.js";
import {
  attachmentPart,
  callPart,
  otherPart,
  reasoningParts,
  resultParts,
} from "../../message-formats/parts.js";
import type { Message } from "../chat.js";
import { chatMessage } from "./openai-chat.js";

const CALL = /_call$/;
const OUTPUT = /_(output|result)$/;

export function isResponsesItem(value: unknown): boolean {
  if (!isObject(value)) return false;
  const type = asText(value.type);
  if ((CALL.test(type) || OUTPUT.test(type)) && (value.call_id ?? value.callId)) return true;
  if (type === "reasoning" && Array.isArray(value.summary)) return true;
  return objectsIn(value.content).some((block) => /^(input|output)_text$/.test(asText(block.type)));
}

function callParts(item: JsonObject, type: string): Part[] {
  const callId = item.call_id ?? item.callId ?? item.id;
  const tool = item.name ?? at(item, "function", "name") ?? type.replace(CALL, "");
  const { queries, code, revised_prompt } = item;
  const stated =
    item.arguments ?? at(item, "function", "arguments") ?? item.input ?? item.action ?? item.operation;
  const call = callPart(callId, tool, stated ?? { queries, code, revised_prompt });
  // A tool that the provider runs has its outcome in the same item.
  const image = type === "image_generation_call" && attachmentPart({ data: item.result });
  if (image) return [call, image];
  const outcome = item.error ?? item.output ?? item.outputs ?? item.results;
  return outcome ? [call, ...resultParts(callId, outcome, Boolean(item.error))] : [call];
}

/** Also reads a chat or Anthropic message, since the API takes those among its items. */
export function itemMessage(item: JsonObject, field = ""): Message {
  const type = asName(item.type);
  if (!type || type === "message" || item.role) return chatMessage(item, field);
  const time = timeOf(item.created_at);
  if (CALL.test(type)) return { role: "assistant", parts: callParts(item, type), time };
  if (OUTPUT.test(type)) {
    const parts = resultParts(item.call_id ?? item.callId, item.output ?? item.result ?? item.tools);
    return { role: "tool", parts, tool: asName(item.name), time };
  }
  if (type !== "reasoning") return { role: "system", parts: [otherPart(type, item)], time };
  const thoughts = [...objectsIn(item.summary), ...objectsIn(item.content)].map(({ text }) => asText(text));
  return { role: "assistant", parts: reasoningParts(thoughts.join("\n\n"), item.encrypted_content), time };
}
