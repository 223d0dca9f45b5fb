// What the fold remembers of a run's turns: calls and their results, the dialogue and models.
import type { Entry } from "./entry.js";
import type { EventOf } from "./events.js";
import { namesFor } from "./names.js";

const callKey = (actor: string, callId: string): string => `${actor.length}:${actor}${callId}`;

export class Conversation {
  private readonly turns: Entry[] = [];
  private readonly openCalls = new Map<string, Entry[]>();
  private readonly answered = new Map<string, Entry["restates"]>();
  private readonly ownModels = new Map<string, string>();
  private readonly poolModels = new Map<string, string>();

  modelOfSender(actor: string): string | undefined {
    return this.ownModels.get(actor);
  }

  modelOfReceiver(actorOrPool: string): string | undefined {
    return this.poolModels.get(actorOrPool);
  }

  /** The turns of the actor's last answered call with this id. */
  turnsOfCall(actor: string, callId: string | undefined): Entry["restates"] {
    return callId === undefined ? undefined : this.answered.get(callKey(actor, callId));
  }

  add(entry: Entry, turn: EventOf<"turn">): void {
    if (turn.model !== undefined) {
      this.ownModels.set(turn.actor, turn.model);
      for (const name of namesFor(turn.actor)) this.poolModels.set(name, turn.model);
    }
    if (entry.byPerson) this.joinDialogue(entry);
    this.turns.push(entry);
    for (const part of turn.parts) {
      if (part.kind !== "call" && part.kind !== "result") continue;
      if (part.kind === "result" && this.openCalls.size === 0) continue;
      this.pair(entry, part.kind, callKey(turn.actor, part.callId));
    }
  }

  private joinDialogue(entry: Entry): void {
    entry.dialogueAt = entry.seq;
    // A person replies to the last turn that still stands.
    while (this.turns.at(-1)?.isRetracted()) this.turns.pop();
    const before = this.turns.at(-1);
    if (!before || before.byPerson || before.role !== "assistant" || before.hasCall) return;
    before.dialogueAt = Math.min(before.dialogueAt, entry.seq);
  }

  private pair(entry: Entry, kind: "call" | "result", key: string): void {
    const open = this.openCalls.get(key) ?? [];
    if (kind === "call") {
      open.push(entry);
    } else {
      const call = open.pop();
      if (call) this.answered.set(key, { call, result: entry });
      if (call && call !== entry && call !== entry.calls?.at(-1)) {
        entry.calls ??= [];
        entry.calls.push(call);
      }
    }
    if (open.length > 0) this.openCalls.set(key, open);
    else this.openCalls.delete(key);
  }
}
