// A model reads what no precise rule objects to. It can add a flag, and clear one that rests only on missing words.
import { setImmediate } from "node:timers/promises";
import type { Flag } from "../../ledger/draft-check.js";
import { examine } from "./check.js";
import type { Evidence, Passage } from "./evidence.js";
import { type Examined, nameOf } from "./rules/rule.js";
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

export interface Assessor {
  name: string;
  /** Resolves with an objection, if it has one. Where it is unsure, the rules stand. */
  assess(inquiry: Inquiry): Promise<Flag | "supported" | "unsure">;
}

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

/** Whether a model has a say: the sentence maps to findings, and no precise rule objects to it. */
export const isOpen = ({ support, raised }: Examined): boolean =>
  support.cover.length > 0 && raised.every(({ isLexical }) => isLexical);

/** One objection outweighs any backing, and ends the asking. */
async function withOpinions(examined: Examined, assessors: Assessor[]): Promise<Examined> {
  const { raised, support } = examined;
  let clearedBy: string | undefined;
  for (const { name, assess } of isOpen(examined) ? assessors : []) {
    const opinion = await assess(inquiryOf(examined));
    if (opinion === "supported") clearedBy = name;
    if (typeof opinion === "string") continue;
    if (raised.some(({ code }) => code === opinion.code)) return examined;
    const message = `${opinion.message}; see ${support.findings.map(nameOf).join(", ")}`;
    return { ...examined, raised: [...raised, { ...opinion, message }] };
  }
  return clearedBy && raised.length > 0 ? { ...examined, raised: [], clearedBy } : examined;
}

/** The rules, and then the assessors. It lets other work run between sentences. */
export async function* examineWith(
  text: string,
  evidence: Evidence,
  assessors: Assessor[],
): AsyncGenerator<Examined> {
  for (const examined of examine(text, evidence)) {
    yield await withOpinions(examined, assessors);
    await setImmediate();
  }
}
