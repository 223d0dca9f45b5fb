import type { Handoff } from "./handoffs.js";
import { names } from "./names.js";

export interface Delegation {
  opened: Handoff;
  depth: number;
  /** The delegate, then each handoff that passed it on. Whoever the last belongs to holds it. */
  carriers: Handoff[];
  closedBy: Handoff | undefined;
}

/** The delegates that are open just before a `seq`, found by replaying the sealed handoffs up to there. */
export class Delegations {
  private readonly all: Delegation[] = [];
  private readonly acceptedBy = new Map<Handoff, string>();

  constructor(sealed: readonly Handoff[], before: number) {
    if (!sealed.some((handoff) => handoff.request.shape === "delegate")) return;
    const steps = sealed.flatMap((handoff) => [
      { seq: handoff.seq, handoff },
      { seq: handoff.settlement?.seq ?? before, handoff },
    ]);
    for (const { seq, handoff } of steps.filter((step) => step.seq < before).sort((a, b) => a.seq - b.seq)) {
      if (seq === handoff.seq) this.hand(handoff);
      else if (handoff.settlement?.accepted) this.acceptedBy.set(handoff, handoff.settlement.actor);
      else this.undo(handoff);
    }
  }

  /** Oldest first. */
  heldBy(actor: string): Delegation[] {
    return this.all.filter(({ carriers, closedBy }) => {
      const carrier = carriers.at(-1);
      return !closedBy && carrier && (this.acceptedBy.get(carrier) ?? carrier.request.to) === actor;
    });
  }

  /** The one that a `return` from `sender` to `receiver` would close. */
  returnable(sender: string, receiver: string): Delegation | undefined {
    return this.heldBy(sender).find(({ opened }) => names(receiver, opened.from));
  }

  /** The depth of a new delegate from `sender`. */
  nextDepth(sender: string): number {
    return this.heldBy(sender).reduce((deepest, { depth }) => Math.max(deepest, depth), 0) + 1;
  }

  private hand(handoff: Handoff): void {
    const { from, request } = handoff;
    if (request.shape === "delegate") {
      this.all.push({
        opened: handoff,
        depth: this.nextDepth(from),
        carriers: [handoff],
        closedBy: undefined,
      });
    } else if (request.shape === "return") {
      const delegation = this.returnable(from, request.to);
      if (delegation) delegation.closedBy = handoff;
    } else {
      for (const delegation of this.heldBy(from)) delegation.carriers.push(handoff);
    }
  }

  private undo(declined: Handoff): void {
    for (const delegation of this.all) {
      if (delegation.closedBy === declined) delegation.closedBy = undefined;
      const index = delegation.carriers.indexOf(declined);
      if (index >= 0) delegation.carriers.length = index;
    }
  }
}
