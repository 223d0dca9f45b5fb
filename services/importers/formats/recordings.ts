// Recorded traffic with a model API: a VCR cassette, or request and response bodies as JSON.
import { gunzipSync } from "node:zlib";
import { MAX_WHOLE_FILE_BYTES } from "../../io/text-file.js";
import { modelOf, timeOf, usageOf } from "../../message-formats/facts.js";
import {
  asObject,
  asText,
  at,
  isObject,
  type JsonObject,
  objectsIn,
  unpacked,
} from "../../message-formats/json.js";
import { textPart } from "../../message-formats/parts.js";
import { Chat, type Message } from "../chat.js";
import type { Begin, Format } from "../format.js";
import { History } from "../history.js";
import { isAnthropic, systemPromptOf } from "./anthropic.js";
import { itemMessage } from "./openai-responses.js";

interface Exchange {
  request: JsonObject;
  response: JsonObject;
}

/** The last event of a Responses stream holds the whole response. */
function lastOfStream(text: string): unknown {
  const events = text.split("\n").filter((line) => line.startsWith("data:"));
  return events.map((line) => at(unpacked(line.slice(5)), "response")).findLast(isObject);
}

/** Cassettes of httpx keep a response's body in `content`, which in a bare body is a reply's blocks. */
const recordedContent = (side: unknown): unknown => (at(side, "headers") ? at(side, "content") : undefined);

function bodyOf(side: unknown): JsonObject {
  const body =
    at(side, "parsed_body") ??
    at(side, "body", "string") ??
    at(side, "body") ??
    recordedContent(side) ??
    side;
  if (!(body instanceof Uint8Array) && typeof body !== "string") return asObject(body);
  const bytes = Buffer.from(body);
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const text = (isGzip ? gunzipSync(bytes, { maxOutputLength: MAX_WHOLE_FILE_BYTES }) : bytes).toString();
  return asObject(isObject(unpacked(text)) ? unpacked(text) : lastOfStream(text));
}

const isResponse = (value: unknown): boolean =>
  at(value, "object") === "response" || (at(value, "object") === "chat.completion" && !at(value, "messages"));

const isRequest = (body: unknown): boolean =>
  Boolean(at(body, "model") && (at(body, "input") ?? at(body, "messages")));

function exchangesIn(record: unknown): Exchange[] {
  if (isResponse(record)) return [{ request: asObject(record), response: asObject(record) }];
  const pairs = objectsIn(at(record, "interactions") ?? [record]);
  return pairs.map(({ request, response }) => ({ request: bodyOf(request), response: bodyOf(response) }));
}

/** The reply in a response body of any of the three APIs. */
export function repliesIn(response: JsonObject, askedModel?: unknown): Message[] {
  const items = objectsIn([response.output, at(response, "choices", 0, "message")].flat());
  if (response.type === "message") items.push(response);
  const parts = items.flatMap((item) => itemMessage({ type: "message", ...item }, "response").parts);
  if (items.length === 0) return [];
  const [model, usage] = [modelOf(response.model ?? askedModel), usageOf(response.usage)];
  return [{ role: "assistant", parts, model, usage, time: timeOf(response.created_at ?? response.created) }];
}

function inputOf(request: JsonObject): Message[] {
  if (typeof request.input === "string") return [{ role: "user", parts: [textPart(request.input)] }];
  const field = request.input ? "input" : "messages";
  return objectsIn(request[field]).map((item, index) => itemMessage(item, `${field}[${index}]`));
}

function formatOf({ request, response }: Exchange): string {
  if (request.input || response.output) return "openai-responses";
  return !response.choices && isAnthropic([response], request) ? "anthropic" : "openai-chat";
}

function readExchanges(exchanges: Exchange[], begin: Begin): void {
  // A request belongs to the conversation whose reply it names, else to the latest that opened as it does.
  const byLink = new Map<string, History>();
  for (const exchange of exchanges) {
    const { request, response } = exchange;
    const input = inputOf(request);
    const stored = asText(request.previous_response_id ?? request.conversation);
    const opening = asText(input.find(({ role }) => role === "user")?.parts);
    const goesOn = input.some(({ role }) => role === "assistant" || role === "tool");
    const history =
      byLink.get(stored || (goesOn ? opening : "-")) ??
      new History(new Chat(begin({ format: formatOf(exchange), identity: response.id })));
    for (const link of [opening, asText(response.id), stored]) if (link) byLink.set(link, history);
    if (!goesOn) history.catchUp(systemPromptOf(request));
    if (stored) for (const message of input) history.add(message);
    else history.catchUp(input);
    // A transfer in the input changes the agent, and the system prompt is then the new agent's.
    history.catchUp(systemPromptOf(request));
    for (const reply of repliesIn(response, request.model)) history.add(reply);
  }
}

export const recordings: Format = {
  recognises: (record) =>
    isResponse(record) ||
    objectsIn(at(record, "interactions")).some(({ request }) => request) ||
    isRequest(bodyOf(at(record, "request"))),
  read(sources, report) {
    for (const { file, records } of sources) {
      report.attempt(file, undefined, (begin) => {
        const exchanges = records.flatMap(({ value }) => exchangesIn(value));
        const toModels = exchanges.filter(({ request, response }) => {
          const isModelCall = isResponse(response) || (isRequest(request) && response.object !== "list");
          if (!isModelCall) report.passOver(file, "a request that is no conversation with a model");
          else if (repliesIn(response).length === 0)
            report.passOver(file, "a response with no reply that can be read");
          return isModelCall;
        });
        readExchanges(toModels, begin);
      });
    }
  },
};
