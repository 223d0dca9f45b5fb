import type { Entry, ItemEntry } from "./entry.js";
import { ITEM_TRAITS } from "./item-types.js";
import type { Situation } from "./situation.js";

const SUMMARY_TIER = 1;
const REPORT_TIER = 8;
const DIALOGUE_TIER = 9;

/**
 * The order of budget cuts: lower tiers first, and within a tier the oldest.
 * The summary outlasts the turns after it, since it alone stands for those before it.
 */
export function cutTier(
  situation: Situation,
  item: ItemEntry,
  carried: { summary: Entry | undefined; report: Entry | undefined },
): number {
  if (situation.isDialogue(item)) return DIALOGUE_TIER;
  if (item === carried.report) return REPORT_TIER;
  return item === carried.summary ? SUMMARY_TIER : ITEM_TRAITS[item.type].tier;
}
