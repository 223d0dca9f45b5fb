// The AI SDK's prompt, as a language model gets it.
import type { LanguageModelMiddleware } from "ai";
import type { Part } from "../../../ledger/events.js";
import { asObject, asText, at, isObject } from "../../../message-formats/json.js";
import {
  attachmentPart,
  callPart,
  contentParts,
  otherPart,
  reasoningParts,
  resultParts,
} from "../../../message-formats/parts.js";
import { type Dialect, plain } from "../core/dialect.js";

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
export type Message = Wrapped["params"]["prompt"][number];
export type Generated = Awaited<ReturnType<Wrapped["doGenerate"]>>;
export type Chunk =
  Awaited<ReturnType<Wrapped["doStream"]>>["stream"] extends ReadableStream<infer It> ? It : never;

function filePart(block: Record<string, unknown>): Part {
  // Version 7 tags a file's data.
  const tagged = asObject(block.data);
  const data = (typeof tagged.type === "string" ? (tagged.data ?? tagged.url) : block.data) ?? block.url;
  const where =
    data instanceof Uint8Array
      ? { data: Buffer.from(data).toString("base64") }
      : data instanceof URL || block.url
        ? { url: String(data) }
        : { data };
  return attachmentPart({ ...where, mimeType: block.mediaType }) ?? otherPart(block.type, plain(block));
}

function outputParts(block: Record<string, unknown>): Part[] {
  const { toolCallId, output, result, isError } = block;
  if (!isObject(output)) return resultParts(toolCallId, asText(plain(result)), isError === true);
  const { type, value, reason } = output;
  if (type === "execution-denied") return resultParts(toolCallId, reason ?? "Denied.", true);
  if (type !== "content" || !Array.isArray(value))
    return resultParts(toolCallId, asText(plain(value)), asText(type).startsWith("error"));
  const texts = value.filter((it) => it.type === "text");
  return [
    ...resultParts(toolCallId, texts.length > 0 ? texts : ""),
    ...value.filter((it) => it.type !== "text").map(filePart),
  ];
}

/** A part of a prompt or of a reply. */
export function partsOf(content: object): Part[] {
  const block = asObject(content);
  switch (block.type) {
    case "text":
      return contentParts(block.text);
    case "reasoning": {
      const [provider] = Object.values(asObject(block.providerMetadata ?? block.providerOptions));
      const signature = ["signature", "redactedData", "reasoningEncryptedContent", "thoughtSignature"].map(
        (key) => at(provider, key),
      );
      return reasoningParts(block.text, signature.find(Boolean));
    }
    case "tool-call":
      return [callPart(block.toolCallId, block.toolName, plain(block.input))];
    case "tool-result":
      return outputParts(block);
    case "file":
      return [filePart(block)];
    default:
      return [otherPart(block.type, plain(block))];
  }
}

/** One result to a message, as the core wants them. */
export const apart = (prompt: Message[]): Message[] =>
  prompt.flatMap((message): Message[] =>
    message.role === "tool" ? message.content.map((part) => ({ ...message, content: [part] })) : [message],
  );

/** All of a turn's results in one message, as some providers want them. */
export function together(prompt: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of prompt) {
    const last = joined.at(-1);
    if (last?.role === "tool" && message.role === "tool") last.content.push(...message.content);
    else joined.push(message.role === "tool" ? { ...message, content: [...message.content] } : message);
  }
  return joined;
}

export const dialect: Dialect<Message> = {
  splitsReplies: false,
  read: ({ role, content }) => ({ role, parts: typeof content === "string" ? [] : content.flatMap(partsOf) }),
  user: (text) => ({ role: "user", content: [{ type: "text", text }] }),
  assistant: (text, calls) => [
    {
      role: "assistant",
      content: [
        { type: "text", text },
        ...calls.map((call) => ({
          type: "tool-call" as const,
          toolCallId: call.callId,
          toolName: call.tool,
          input: call.arguments,
        })),
      ],
    },
  ],
  result: ({ callId, tool }, value) => ({
    role: "tool",
    content: [{ type: "tool-result", toolCallId: callId, toolName: tool, output: { type: "text", value } }],
  }),
  reworded: (message, value) =>
    message.role === "tool"
      ? { ...message, content: message.content.map((part) => ({ ...part, output: { type: "text", value } })) }
      : message,
};
