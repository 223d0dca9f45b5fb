// Scores on the human-labelled sets, and on whole drafts.
import { checkDraft, examine, TOLERANCE } from "../../../services/analysis/claims/check.js";
import { Evidence } from "../../../services/analysis/claims/evidence.js";
import {
  assessorOf,
  type Calibration,
  opinionOf,
  type Scorer,
} from "../../../services/analysis/claims/local-model.js";
import { Tally } from "../../../services/analysis/claims/result.js";
import { examineWith, inquiryOf, isOpen } from "../../../services/analysis/claims/second-opinion.js";
import type { Finding } from "../../../services/ledger/draft-check.js";
import { factcheck, pressReleases, type Row, wice } from "./sets.js";
import {
  balancedAccuracy,
  crossValidate,
  isHeldOut,
  type Judged,
  passRate,
  precision,
  recall,
  shareOf,
  withInterval,
} from "./statistics.js";
import { outcomesOf, wholeDrafts } from "./whole-drafts.js";

const steps = (first: number, step: number, count: number): number[] =>
  Array.from({ length: count }, (_, at) => Number((first + at * step).toFixed(2)));
const TOLERANCES = steps(0.3, 0.05, 7);
const CALIBRATIONS = [4, 12, 20].flatMap((slope) =>
  steps(-14, 1, 15).flatMap((least) => [0.5, 0.8, 0.95].map((clears) => ({ slope, least, clears }))),
);

async function check(draft: string, findings: Finding[], scorer: Scorer | undefined) {
  const evidence = new Evidence(findings);
  const tally = new Tally(evidence);
  for await (const it of examineWith(draft, evidence, scorer ? [assessorOf(scorer)] : [])) tally.add(it);
  return tally.result();
}

async function measure({ document, faulty, draft, findings }: Row, scorer: Scorer | undefined) {
  const evidence = new Evidence(findings);
  const { verdict } = await check(draft, findings, scorer);
  const flaggedAt = (scorer ? [] : TOLERANCES).filter((it) =>
    [...examine(draft, evidence, it)].some(({ raised }) => raised.length),
  );
  const sentences = scorer ? [...examine(draft, evidence)] : [];
  const isSettled = !sentences.every(isOpen);
  const asked = [];
  for (const it of isSettled ? [] : sentences) {
    const { premise, sentence, missingShare } = inquiryOf(it);
    asked.push({
      scores: await scorer.score(premise, sentence),
      missingShare,
      isFlagged: it.raised.length > 0,
    });
  }
  const isFlaggedUnder = (calibration: Calibration): boolean =>
    isSettled ||
    asked.some(({ scores, missingShare, isFlagged }) => {
      const opinion = opinionOf(scores, missingShare, calibration);
      return opinion === "unsure" ? isFlagged : opinion !== "supported";
    });
  return { document, faulty, verdict, flagged: verdict !== "pass", flaggedAt, isFlaggedUnder };
}

const byPart = (rows: Judged[], measure: (rows: Judged[]) => number) => ({
  tuning: measure(rows.filter((it) => !isHeldOut(it.document))).toFixed(1),
  "held out": withInterval(
    rows.filter((it) => isHeldOut(it.document)),
    measure,
  ),
});

export async function reportSupport(scorer: Scorer | undefined): Promise<void> {
  const sets: Awaited<ReturnType<typeof measure>>[][] = [];
  for (const rows of [wice(), factcheck()]) {
    sets.push([]);
    for (const row of rows) sets.at(-1)?.push(await measure(row, scorer));
  }
  const fitted = scorer
    ? crossValidate(sets, CALIBRATIONS, (row, calibration) => row.isFlaggedUnder(calibration))
    : crossValidate(sets, TOLERANCES, (row, tolerance) => row.flaggedAt.includes(tolerance));
  const [ships, fits, byFold] = [scorer ? scorer.calibration : TOLERANCE, fitted.best, fitted.byFold].map(
    (it) => JSON.stringify(it),
  );
  console.log(`${scorer ? "Calibration" : "Tolerance"}: ships ${ships}, fits ${fits}, by fold ${byFold}`);
  const table = ["WiCE", "Factcheck-Bench"].map((name, at) => {
    const [rows = [], heldOut = []] = [sets[at], fitted.heldOut[at]];
    const supported = rows.filter(({ faulty }) => !faulty);
    const figures = {
      rows: rows.length,
      "balanced accuracy, cross-validated": withInterval(heldOut, balancedAccuracy),
      "as shipped": balancedAccuracy(rows).toFixed(1),
      ...byPart(rows, balancedAccuracy),
      "faulty flagged": recall(rows).toFixed(1),
      "supported passed": passRate(rows).toFixed(1),
      "supported blocked": shareOf(supported, ({ verdict }) => verdict === "block").toFixed(1),
    };
    return [name, figures];
  });
  console.table(Object.fromEntries(table));
}

/** A model neither raises nor clears this code. */
export function reportInflation(): void {
  const rows = pressReleases().map((row) => {
    const flags = checkDraft(row.draft, row.findings).sentences.flatMap((it) => it.flags);
    return { ...row, flagged: flags.some(({ code }) => code === "scope-inflation") };
  });
  const figures = (measure: typeof recall) => ({
    all: withInterval(rows, measure),
    ...byPart(rows, measure),
  });
  console.table({
    "press releases, precision": figures(precision),
    "press releases, recall": figures(recall),
  });
}

export async function reportWholeDrafts(scorer: Scorer | undefined): Promise<void> {
  const table = [];
  for (const part of ["tuning", "held-out"] as const) {
    const rows = [];
    for (const it of wholeDrafts(part))
      rows.push(...outcomesOf(it, await check(it.draft, it.findings, scorer)));
    const count = (faulty: boolean): string => {
      const own = rows.filter((it) => it.faulty === faulty);
      return `${own.filter(({ flagged }) => flagged !== faulty).length} of ${own.length}`;
    };
    table.push([
      `whole drafts (model-labelled), ${part}`,
      {
        "faithful flagged": count(false),
        "of which claim nothing": rows.filter(({ label }) => label === "-").length,
        "faults missed": count(true),
      },
    ]);
  }
  console.table(Object.fromEntries(table));
}
