// Each request to a model repeats the conversation so far. This passes on only what has not been said.
import type { Part } from "../ledger/events.js";
import type { JsonObject } from "../message-formats/json.js";
import type { Chat, Message } from "./chat.js";
import { type Role, shortHash } from "./transcript.js";

interface OpenCall {
  key: string;
  callId: string;
  tool: string;
}

/** How smolagents and ADK word what they file under `user`, though no user wrote it. */
const TOOL_OUTPUT = /^(Observation:|Call id: )/;
const OTHER_AGENTS = /^For context:/;

function trueRole({ role, parts: [first] }: Message): Role {
  if (role !== "user" || first?.kind !== "text") return role;
  if (TOOL_OUTPUT.test(first.text)) return "tool";
  return OTHER_AGENTS.test(first.text) ? "system" : role;
}

function take(open: OpenCall[], callId: string | undefined, tool: string | undefined): OpenCall | undefined {
  let index = callId ? open.findLastIndex((call) => call.callId === callId) : -1;
  if (index < 0) {
    index = open.findIndex((call) => (tool ? call.tool === tool : !callId));
  }
  return index < 0 ? undefined : open.splice(index, 1)[0];
}

export class History {
  /** How often each part has been said. The same words twice in one request are two messages. */
  private readonly counts = new Map<string, number>();
  private readonly unanswered: OpenCall[] = [];
  private readonly answered = new Set<string>();
  private unnamedCalls = 0;

  constructor(readonly chat: Chat) {}

  /** A request's input. */
  catchUp(messages: Message[]): void {
    const seen = new Map<string, number>();
    const open: OpenCall[] = [];
    for (const stated of messages) {
      const message = { ...stated, role: trueRole(stated) };
      const isNew = (part: Part): boolean => {
        if (part.kind === "result") {
          const call = take(open, part.callId, message.tool);
          if (call) return !this.answered.has(call.key);
        }
        const key = this.keyOf(message.role, part);
        const occurrence = (seen.get(key) ?? 0) + 1;
        seen.set(key, occurrence);
        if (part.kind === "call") open.push({ ...part, key: `${key}#${occurrence}` });
        return occurrence > (this.counts.get(key) ?? 0);
      };
      const parts = message.parts.filter(isNew);
      if (parts.length > 0) this.add({ ...message, parts });
    }
  }

  /** What is new for certain, such as a reply. */
  add(message: Message): void {
    const parts = message.parts.map((part): Part => {
      const key = this.keyOf(message.role, part);
      const occurrence = (this.counts.get(key) ?? 0) + 1;
      this.counts.set(key, occurrence);
      if (part.kind === "call") {
        const callId = part.callId || `call-${++this.unnamedCalls}`;
        this.unanswered.push({ key: `${key}#${occurrence}`, callId, tool: part.tool });
        return { ...part, callId };
      }
      const call = part.kind === "result" && take(this.unanswered, part.callId, message.tool);
      if (!call) return part;
      this.answered.add(call.key);
      return { ...part, callId: call.callId };
    });
    this.chat.say({ ...message, parts });
  }

  /** The id of the call that a tool's run answers. Logs the call, if no reply showed it. */
  callFor(tool: string, callId: string | undefined, input: JsonObject, time: string | undefined): string {
    const named = this.unanswered.filter((call) => call.tool === tool);
    const key = this.keyOf("assistant", { kind: "call", callId: "", tool, arguments: input });
    const known =
      this.unanswered.find((call) => call.callId === callId) ??
      named.find((call) => call.key.startsWith(key)) ??
      named[0];
    if (known) return known.callId;
    this.add({
      role: "assistant",
      parts: [{ kind: "call", callId: callId ?? "", tool, arguments: input }],
      time,
    });
    return this.unanswered.at(-1)?.callId ?? "";
  }

  /** Call ids are left out: some frameworks strip them from the history that they send. */
  private keyOf(role: Role, part: Part): string {
    if (part.kind === "call") return shortHash([part.tool, part.arguments]);
    if (part.kind !== "text") return shortHash(part);
    return shortHash([role, role === "system" ? this.chat.agent : "", part.text.trim()]);
  }
}
