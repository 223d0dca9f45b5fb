import type { Entry } from "./entry.js";
import { isConversation, type Situation } from "./situation.js";

const RECORD_TIERS: Record<string, number> = { action: 2, receipt: 3, finding: 4, decision: 5, artifact: 6 };
const [TRAJECTORY, SUMMARY, QUESTIONS, REPORT, DIALOGUE] = [0, 1, 7, 8, 9];

/**
 * The order of budget cuts: lower tiers first, and within a tier the oldest.
 * The summary outlasts the turns after it, since it alone stands for those before it.
 */
export function cutTier(
  situation: Situation,
  item: Entry,
  carried: { summary: Entry | undefined; report: Entry | undefined },
): number {
  if (!isConversation(item)) return RECORD_TIERS[item.type] ?? QUESTIONS;
  if (situation.isDialogue(item)) return DIALOGUE;
  if (item === carried.report) return REPORT;
  return item === carried.summary ? SUMMARY : TRAJECTORY;
}
