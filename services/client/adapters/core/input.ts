// What a model is sent: its system prompt, its envelope, and what was said after the handoff.
import type { Envelope } from "../../../ledger/envelope.js";
import { callPart, textIn } from "../../../message-formats/parts.js";
import { render } from "../../render/index.js";
import { code, fence } from "../../render/quote.js";
import { type Call, type Dialect, resultIn, type Said } from "./dialect.js";
import { BRIEF, type Line } from "./history.js";

/** Chat messages have a counterpart in every framework, and carry no signed reasoning that a provider could refuse. */
export const ENVELOPE_FORMAT = "openai";
/** A return stands in a tool's result. */
export const RETURN_FORMAT = "markdown";

export interface Holding {
  envelope: Envelope;
  /** The request's. */
  seq: number;
}

/** The lines that an envelope does not stand for. */
export function linesAfter(lines: Line[], request: number): Line[] {
  const isCovered = ({ seq }: Line): boolean => seq !== undefined && seq < request;
  if (!lines.some(isCovered)) return lines;
  const first = lines.findIndex(({ seq = 0, role }) => seq > request && role !== "summary");
  return lines.filter(
    (line, index) => !isCovered(line) && (line.role === "summary" || (first >= 0 && index >= first)),
  );
}

function envelopeMessages<Message>(
  envelope: Envelope,
  model: string | undefined,
  dialect: Dialect<Message>,
): Message[] {
  const calls = new Map<string, Call>();
  return render(envelope, { format: ENVELOPE_FORMAT, model }).body.messages.flatMap((message) => {
    if (message.role === "user") return [dialect.user(message.content)];
    if (message.role === "tool")
      return [dialect.result(calls.get(message.tool_call_id) as Call, message.content)];
    const made = (message.tool_calls ?? []).map(
      (call) => callPart(call.id, call.function.name, call.function.arguments) as Call,
    );
    for (const call of made) calls.set(call.callId, call);
    return dialect.assistant(message.content, made);
  });
}

/** A rendering only names an attachment, so the user's own message follows it. */
function withAttachments(lines: Line[], { envelope }: Holding): Line[] {
  const delivered = new Set(envelope.conversation.flatMap((item) => (item.redacted ? [] : [item.id])));
  return lines.filter(
    ({ role, id, parts, seq }) =>
      role === "user" &&
      (delivered.has(id) || seq === BRIEF) &&
      parts.some(({ kind }) => kind === "attachment"),
  );
}

function returnText(output: string, returns: Envelope[], model: string | undefined): string {
  const isCarried = returns.some(({ conversation }) =>
    conversation.some((item) => item.type === "turn" && !item.redacted && textIn(item.parts) === output),
  );
  const reports = returns.map((envelope) => render(envelope, { format: RETURN_FORMAT, model }).body);
  return [...reports, ...(isCarried || output === "" ? [] : [`## The tool's output\n${fence(output)}`])].join(
    "\n\n",
  );
}

export interface Sending<Message> {
  messages: Message[];
  history: Said[];
  lines: Line[];
  model: string | undefined;
  holding: Holding | undefined;
  /** By the key of the call that delegated. */
  returns: Map<string, Envelope[]>;
}

export function inputFor<Message>(sending: Sending<Message>, dialect: Dialect<Message>): Message[] {
  const { messages, history, lines, model, holding, returns } = sending;
  if (!holding && returns.size === 0) return messages;
  const later = holding ? linesAfter(lines, holding.seq) : lines;
  const kept = new Set(later);
  const shown = [...(holding ? withAttachments(lines, holding) : []), ...later];
  const lineAt = new Map(shown.flatMap((line) => line.places.map((place) => [place, line] as const)));

  const sent = (message: Message, line: Line): Message => {
    const result = line.role === "tool" ? resultIn(line.parts) : undefined;
    if (!result) return message;
    const returned = returns.get(line.key);
    const text = returned ? returnText(result.text, returned, model) : result.text;
    // Providers refuse a result without its call.
    if (holding && !(line.after && kept.has(line.after)))
      return dialect.user(`Result of the earlier call ${code(result.callId)}:\n${fence(text)}`);
    return returned ? dialect.reworded(message, text) : message;
  };
  const isPrompt = (place: number): boolean => history[place]?.role === "system";
  const rest = messages.flatMap((message, place) => {
    const line = lineAt.get(place);
    if (line) return [sent(message, line)];
    return !holding && isPrompt(place) ? [message] : [];
  });
  if (!holding) return rest;
  return [
    ...messages.filter((_, place) => isPrompt(place)),
    ...envelopeMessages(holding.envelope, model, dialect),
    ...rest,
  ];
}
