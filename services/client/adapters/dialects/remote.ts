// The messages of an adapter that reaches the core through a gateway.
import type { JsonObject } from "../../../ledger/format/canonical.js";
import { usageOf } from "../../../message-formats/facts.js";
import { contentParts, textIn } from "../../../message-formats/parts.js";
import type { Call, Dialect, Reply, Said } from "../core/dialect.js";
import { stoppedReply } from "../core/events.js";

export { modelOf } from "../../../message-formats/facts.js";

export interface Sent {
  role: Said["role"];
  /** Text, or any vendor's content blocks. */
  content: unknown;
}

export const saidIn = ({ role, content }: Sent): Said => ({
  role,
  parts: role === "system" ? [] : contentParts(content),
});

export function replyIn(reply: { messages: Sent[]; usage?: JsonObject; stopped?: boolean }): Reply {
  const said = reply.messages.map(saidIn);
  if (reply.stopped) return stoppedReply(textIn(said.flatMap(({ parts }) => parts)));
  return { said, usage: usageOf(reply.usage) };
}

type Made = Omit<Call, "kind">;

export type Instruction =
  | { send: "own"; from: number; to: number }
  | { send: "reworded"; from: number; text: string }
  | { send: "user"; text: string }
  | { send: "assistant"; text: string; calls: Made[] }
  | { send: "result"; call: Made; text: string };

/** The core chooses among the host's messages and makes a few. The host is told which, and keeps its own objects. */
export interface Message {
  instruction: Instruction;
  own?: { said: Said; place: number };
}

export const ownMessage = (said: Said, place: number): Message => ({
  own: { said, place },
  instruction: { send: "own", from: place, to: place + 1 },
});

const made = ({ kind: _, ...call }: Call): Made => call;

export const dialectOf = (splitsReplies: boolean): Dialect<Message> => ({
  splitsReplies,
  read: ({ own }) => own?.said as Said,
  user: (text) => ({ instruction: { send: "user", text } }),
  assistant: (text, calls) => [{ instruction: { send: "assistant", text, calls: calls.map(made) } }],
  result: (call, text) => ({ instruction: { send: "result", call: made(call), text } }),
  reworded: ({ own }, text) => ({ instruction: { send: "reworded", from: own?.place as number, text } }),
});

export function instructionsFor(messages: Message[]): Instruction[] {
  const joined: Instruction[] = [];
  for (const { instruction: next } of messages) {
    const last = joined.at(-1);
    if (next.send === "own" && last?.send === "own" && last.to === next.from) last.to = next.to;
    else joined.push({ ...next });
  }
  return joined;
}
