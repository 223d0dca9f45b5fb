// Which items were logged in the course of a sender's delegates.
import { EntrySet } from "./entry-map.js";
import { isStanding, ownerOf } from "./handoffs.js";
import { namesFor } from "./names.js";
import type { Situation } from "./situation.js";
import { shapeOf } from "./work.js";

/**
 * An item belongs to the work that its author had last been handed. That work is a subtask if the sender delegated
 * it, or if another agent handed it on from a subtask. An offer to a pool counts for workers that have no other.
 */
export function loggedInSubtasks({ run, items, sender, seq }: Situation): EntrySet {
  const logged = new EntrySet(seq);
  const { all } = run.handoffs;
  let passed = 0;
  const inSubtask = new Map<string, boolean>();
  const isInSubtask = (actor: string): boolean =>
    namesFor(actor)
      .map((name) => inSubtask.get(name))
      .find((known) => known !== undefined) === true;
  for (const item of items) {
    for (let next = all[passed]; next && next.seq < item.seq; next = all[passed]) {
      passed += 1;
      if (next.request.shape === "return" || !isStanding(next, seq)) continue;
      const isSubtask = next.from === sender ? shapeOf(next) === "delegate" : isInSubtask(next.from);
      inSubtask.set(ownerOf(next, seq), isSubtask);
    }
    if (item.actor !== sender && !item.byPerson && isInSubtask(item.actor)) logged.add(item);
  }
  return logged;
}
