// What the fold remembers of a run's turns: calls and their results, the dialogue, models and news.
import type { Entry } from "./entry.js";
import type { EventOf } from "./events.js";
import { type Hashed, isOutline, resultDigests } from "./format/hash.js";
import { namesFor } from "./names.js";

export class Conversation {
  lastNewResult = 0;
  /** Where a result's text first went missing, after which nobody can tell which results are new. */
  firstHiddenResult = Number.POSITIVE_INFINITY;
  private lastTurn: Entry | undefined;
  private readonly results = new Set<string>();
  private readonly openCalls = new Map<string, Entry[]>();
  private readonly ownModels = new Map<string, string>();
  private readonly poolModels = new Map<string, string>();

  modelOfSender(actor: string): string | undefined {
    return this.ownModels.get(actor);
  }

  modelOfReceiver(actorOrPool: string): string | undefined {
    return this.poolModels.get(actorOrPool);
  }

  add(entry: Entry, turn: EventOf<"turn">, hashed: Hashed): void {
    if (turn.model !== undefined) {
      this.ownModels.set(turn.actor, turn.model);
      for (const name of namesFor(turn.actor)) this.poolModels.set(name, turn.model);
    }
    if (entry.byPerson) this.joinDialogue(entry);
    this.lastTurn = entry;
    let hasResult = false;
    for (const part of turn.parts) {
      if (part.kind !== "call" && part.kind !== "result") continue;
      hasResult ||= part.kind === "result";
      if (part.kind === "result" && this.openCalls.size === 0) continue;
      this.pair(entry, part.kind, `${turn.actor.length}:${turn.actor}${part.callId}`);
    }
    if (hasResult) this.noteResults(entry, turn, hashed);
  }

  private joinDialogue(entry: Entry): void {
    entry.dialogueAt = entry.seq;
    const before = this.lastTurn;
    if (!before || before.byPerson || before.outline.role !== "assistant") return;
    if (!before.outline.parts?.some((part) => part.kind === "call")) before.dialogueAt = entry.seq;
  }

  private pair(entry: Entry, kind: "call" | "result", key: string): void {
    const open = this.openCalls.get(key) ?? [];
    if (kind === "call") {
      open.push(entry);
    } else {
      const call = open.pop();
      if (call && call !== entry && call !== entry.calls?.at(-1)) {
        entry.calls ??= [];
        entry.calls.push(call);
      }
    }
    if (open.length > 0) this.openCalls.set(key, open);
    else this.openCalls.delete(key);
  }

  private noteResults(entry: Entry, turn: EventOf<"turn">, hashed: Hashed): void {
    if (isOutline(entry)) {
      this.firstHiddenResult = Math.min(this.firstHiddenResult, entry.seq);
      this.lastNewResult = entry.seq;
      return;
    }
    for (const digest of resultDigests(turn, hashed)) {
      if (!this.results.has(digest)) this.lastNewResult = entry.seq;
      this.results.add(digest);
    }
  }
}
