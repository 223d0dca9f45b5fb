import type { Part } from "../../ledger/events.js";
import { type Item, isTurn, type Turn } from "./items.js";

export type PartOf<Kind extends Part["kind"]> = Extract<Part, { kind: Kind }>;

export type Result = PartOf<"result"> & { turn: string };

/** Which result answers which call: the same actor's latest unanswered one with that id. */
export class Calls {
  private readonly results = new Map<Part, Result>();
  private readonly paired = new Set<Part>();
  private readonly partners = new Map<Item, Turn[]>();

  constructor(conversation: Item[]) {
    const open = new Map<string, { turn: Turn; call: Part }[]>();
    for (const turn of conversation.filter(isTurn)) {
      this.partners.set(turn, []);
      for (const part of turn.parts) {
        if (part.kind !== "call" && part.kind !== "result") continue;
        const key = JSON.stringify([turn.actor, part.callId]);
        const waiting = open.get(key) ?? [];
        open.set(key, waiting);
        if (part.kind === "call") waiting.push({ turn, call: part });
        else this.pair(waiting.pop(), turn, part);
      }
    }
  }

  resultOf(call: Part): Result | undefined {
    return this.results.get(call);
  }

  hasCall(result: Part): boolean {
    return this.paired.has(result);
  }

  /** The item, with every turn that calls and results tie to it. */
  together(item: Item): Item[] {
    const group = new Set([item]);
    for (const member of group) for (const partner of this.partners.get(member) ?? []) group.add(partner);
    return [...group];
  }

  private pair(made: { turn: Turn; call: Part } | undefined, turn: Turn, result: PartOf<"result">): void {
    if (!made) return;
    this.results.set(made.call, { ...result, turn: turn.id });
    this.paired.add(result);
    this.partners.get(made.turn)?.push(turn);
    this.partners.get(turn)?.push(made.turn);
  }
}
