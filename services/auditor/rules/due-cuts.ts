// The auditor's own reading of the budget: it fills the envelope from what goes last, where the projector cuts.
import type { Entry, ItemEntry } from "../../ledger/entry.js";
import { isOutline } from "../../ledger/format/hash.js";
import type { Situation } from "../../ledger/situation.js";
import { cutTier } from "../../ledger/tiers.js";
import type { DueReasons } from "./due-reason.js";

interface Bundle {
  items: Entry[];
  /** Where its first item stands in the order of cuts. */
  rank: number;
}

/** A call and its results stay or go as one. */
function bundle(items: ItemEntry[], rankOf: (item: ItemEntry) => number): Set<Bundle> {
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

/**
 * Of the items that no other reason withholds, those that do not fit in `room` tokens.
 * Past an item whose text is gone nobody can count again, so `stated` says where the cuts begin, but not their order.
 */
export function dueCuts(
  situation: Situation,
  reasons: DueReasons,
  wanted: ItemEntry[],
  room: number,
  stated: ReadonlySet<Entry> = new Set(),
): Set<Entry> {
  const cut = new Set<Entry>();
  const knownTokens = (items: Entry[]): number => situation.tokensOf(items.filter((it) => !isOutline(it)));
  if (stated.size === 0 && knownTokens(wanted) <= room) return cut;
  const rankOf = (item: ItemEntry): number =>
    (situation.isProtected(item) ? 100 : cutTier(situation, item, reasons)) * situation.seq + item.seq;
  let left = room;
  let exact = true;
  for (const { items } of [...bundle(wanted, rankOf)].sort((a, b) => b.rank - a.rank)) {
    left -= knownTokens(items);
    exact &&= !items.some(isOutline);
    const full = cut.size > 0 || left < 0 || (!exact && items.some((item) => stated.has(item)));
    if (full) for (const item of items) cut.add(item);
  }
  return cut;
}
