import type { Entry, ItemEntry } from "../ledger/entry.js";
import type { Situation } from "../ledger/situation.js";
import { cutTier } from "../ledger/tiers.js";
import type { Selection } from "./selection.js";

/** For each turn, the turns that hold its calls or the results of its calls. */
function partnersAmong(items: Entry[]): Map<Entry, Entry[]> {
  const partners = new Map<Entry, Entry[]>(items.map((item) => [item, []]));
  for (const result of items) {
    for (const call of result.calls ?? []) {
      partners.get(call)?.push(result);
      if (partners.has(call)) partners.get(result)?.push(call);
    }
  }
  return partners;
}

/** The fewest items, taken in the order of cuts, that free `excess` tokens or all that can be freed. */
export function cuts(
  situation: Situation,
  selection: Selection,
  delivered: ItemEntry[],
  excess: number,
): Set<Entry> {
  const cut = new Set<Entry>();
  if (excess <= 0) return cut;
  const candidates = delivered.filter((item) => !situation.isProtected(item));
  const partners = partnersAmong(candidates);
  const queue = candidates
    .map((item) => ({ item, tier: cutTier(situation, item, selection) }))
    .sort((a, b) => a.tier - b.tier);
  let freed = 0;
  for (const { item } of queue) {
    if (freed >= excess) break;
    const together: Entry[] = [item];
    for (const member of together) {
      if (cut.has(member)) continue;
      cut.add(member);
      freed += member.tokens(situation.versions.estimator);
      together.push(...(partners.get(member) ?? []));
    }
  }
  return cut;
}
