// Gives a rendering alone to a fresh model, and compares what it says back with the ledger's own words.
import type { Envelope } from "../ledger/envelope.js";

export type Ask = (prompt: string) => Promise<string>;

export interface Comparison {
  field: keyof typeof QUESTIONS;
  /** A constraint's. */
  id?: string;
  ledger: string;
  answer: string;
  /** The share of the ledger's words that the answer has. */
  overlap: number;
  recalled: boolean;
}

// One question at a time and no JSON, so that a small model is judged on its reading alone.
const QUESTIONS = {
  objective: "What is the objective of this handoff?",
  constraints: "List every constraint in this handoff.",
  nextAction: "What is the next action in this handoff?",
};

const ENOUGH = 0.6;
/** A long objective need not be recited. */
const MOST_WORDS = 20;
const FILLER = new Set(
  "a an and are as at be by for from in is it of on or that the this to with".split(" "),
);
const NEGATION = /\b(no|not|never|without|cannot|avoid|forbidden)\b|n['’]t\b|[不勿禁别]/i;
const segmenter = new Intl.Segmenter("en", { granularity: "word" });

function wordsOf(text: string): Set<string> {
  // The segmenter slows down on long input.
  const pieces = text.toLowerCase().match(/\S{1,200}/gu) ?? [];
  const words = pieces.flatMap((piece) => [...segmenter.segment(piece)]).filter((it) => it.isWordLike);
  return new Set(
    words.flatMap(({ segment }) =>
      FILLER.has(segment) ? [] : segment.replace(/(?<=...)(ing|ed|es|e|s)$/, ""),
    ),
  );
}

function compare(ledger: string, answer: string): Pick<Comparison, "overlap" | "recalled"> {
  const [wanted, given] = [wordsOf(ledger), wordsOf(answer)];
  const shared = [...wanted].filter((word) => given.has(word)).length;
  const overlap =
    wanted.size === 0
      ? Number(answer.includes(ledger))
      : Math.min(1, shared / Math.min(wanted.size, MOST_WORDS));
  // "Push to main" has most of the words of "Never push to main".
  const lostNegation = wanted.size <= MOST_WORDS && NEGATION.test(ledger) && !NEGATION.test(answer);
  return { overlap: Number(overlap.toFixed(2)), recalled: overlap >= ENOUGH && !lostNegation };
}

/** What the envelope does not state is not asked, and is listed as `absent`. */
export async function coldRead(
  envelope: Envelope,
  rendering: string,
  ask: Ask,
): Promise<{ comparisons: Comparison[]; absent: Comparison["field"][] }> {
  const stated: Record<Comparison["field"], { id?: string; text: string }[]> = {
    objective: envelope.objective ? [{ text: envelope.objective }] : [],
    constraints: envelope.constraints,
    nextAction: envelope.nextAction ? [{ text: envelope.nextAction }] : [],
  };
  const comparisons: Comparison[] = [];
  const fields = Object.keys(stated) as Comparison["field"][];
  for (const field of fields.filter((it) => stated[it].length > 0)) {
    const answer = await ask(
      `${rendering}\n\n${QUESTIONS[field]} Keep to the handoff's own words, and say nothing else.`,
    );
    for (const { id, text } of stated[field])
      comparisons.push({ field, id, ledger: text, answer, ...compare(text, answer) });
  }
  return { comparisons, absent: fields.filter((field) => stated[field].length === 0) };
}
