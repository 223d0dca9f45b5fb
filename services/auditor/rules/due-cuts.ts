// The auditor's own reading of the budget: it fills the envelope from what goes last, where the projector cuts.
import type { Entry } from "../../ledger/entry.js";
import type { Situation } from "../../ledger/situation.js";
import { cutTier } from "../../ledger/tiers.js";
import type { DueReasons } from "./due-reason.js";

interface Bundle {
  items: Entry[];
  /** Where its first item stands in the order of cuts. */
  rank: number;
}

/** A call and its results stay or go as one. */
function bundle(items: Entry[], rankOf: (item: Entry) => number): Set<Bundle> {
  const bundles = new Map<Entry, Bundle>();
  for (const item of items) {
    let own: Bundle = { items: [item], rank: rankOf(item) };
    bundles.set(item, own);
    for (const call of item.calls ?? []) {
      const other = bundles.get(call);
      if (!other || other === own) continue;
      const [large, small] = other.items.length > own.items.length ? [other, own] : [own, other];
      for (const moved of small.items) {
        large.items.push(moved);
        bundles.set(moved, large);
      }
      large.rank = Math.min(large.rank, small.rank);
      own = large;
    }
  }
  return new Set(bundles.values());
}

/** Of the items that no other reason withholds, those that do not fit in `room` tokens. */
export function dueCuts(
  situation: Situation,
  reasons: DueReasons,
  wanted: Entry[],
  room: number,
): Set<Entry> {
  const cut = new Set<Entry>();
  if (wanted.reduce((sum, item) => sum + item.tokens, 0) <= room) return cut;
  const rankOf = (item: Entry): number =>
    (situation.isProtected(item) ? 100 : cutTier(situation, item, reasons)) * situation.seq + item.seq;
  let left = room;
  for (const { items } of [...bundle(wanted, rankOf)].sort((a, b) => b.rank - a.rank)) {
    for (const item of items) left -= item.tokens;
    if (left < 0) for (const item of items) cut.add(item);
  }
  return cut;
}
