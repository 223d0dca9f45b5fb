// A model reads what the rules let through. It can add a flag, and cannot take one away.
import { setImmediate } from "node:timers/promises";
import type { DraftCheck, Flag } from "../../ledger/draft-check.js";
import { type Examined, examine, Tally } from "./check.js";
import type { Evidence, Passage } from "./evidence.js";
import { nameOf } from "./rules/rule.js";
import { weigh } from "./support.js";

const MOST_CHARACTERS = 1400;
const MOST_PASSAGES = 8;

export interface Inquiry {
  sentence: string;
  /** What the findings say, in their own order. */
  premise: string;
  /** The share of the sentence's weight that the findings lack. */
  missingShare: number;
}

/** Resolves with an objection, if it has one. */
export type Assessor = (inquiry: Inquiry) => Promise<Flag | undefined>;

/** The cover, then what else its findings say, the nearest to the sentence first, as far as there is room. */
export function inquiryOf({ claim, support }: Examined): Inquiry {
  const heldBy = (passage: Passage): number => weigh(support.held.get(passage) ?? []);
  const rest = support.findings.flatMap(({ passages }) => passages).sort((a, b) => heldBy(b) - heldBy(a));
  const chosen: Passage[] = [];
  let room = MOST_CHARACTERS;
  for (const passage of new Set([...support.cover, ...rest])) {
    if (passage.field === "citation" || (chosen.length > 0 && passage.text.length > room)) continue;
    if (chosen.length >= Math.max(MOST_PASSAGES, support.cover.length)) break;
    chosen.push(passage);
    room -= passage.text.length;
  }
  chosen.sort((a, b) => a.of.place - b.of.place || a.of.passages.indexOf(a) - b.of.passages.indexOf(b));
  const premise = chosen.map(({ text, field }) => (field === "scope" ? `Scope: ${text}.` : text)).join(" ");
  return {
    sentence: claim.phrase.text,
    premise: premise.slice(0, 2 * MOST_CHARACTERS),
    missingShare: support.missingShare,
  };
}

/** The rules, and then the assessors. It lets other work run between sentences. */
export async function checkWith(
  text: string,
  evidence: Evidence,
  assessors: Assessor[],
  tolerance?: number,
): Promise<DraftCheck> {
  const tally = new Tally();
  for (const examined of examine(text, evidence, tolerance)) {
    const { raised, support } = examined;
    for (const assess of assessors) {
      const objection = raised.length > 0 ? undefined : await assess(inquiryOf(examined));
      if (objection)
        raised.push({
          ...objection,
          message: `${objection.message}; see ${support.findings.map(nameOf).join(", ")}`,
        });
    }
    tally.add(examined);
    await setImmediate();
  }
  return { ...tally };
}
