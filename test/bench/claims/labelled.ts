// Scores on the human-labelled sets.
import { examine, TOLERANCE } from "../../../services/analysis/claims/check.js";
import { Evidence } from "../../../services/analysis/claims/evidence.js";
import {
  assessorOf,
  LEAST_MERIT,
  meritOf,
  type Scorer,
} from "../../../services/analysis/claims/local-model.js";
import { type Assessor, checkWith } from "../../../services/analysis/claims/second-opinion.js";
import { factcheck, pressReleases, type Row, wice } from "./sets.js";
import {
  balancedAccuracy,
  crossValidate,
  passRate,
  precision,
  recall,
  shareOf,
  withInterval,
} from "./statistics.js";

const steps = (first: number, step: number, count: number): number[] =>
  Array.from({ length: count }, (_, at) => Number((first + at * step).toFixed(2)));
const TOLERANCES = steps(0.3, 0.05, 7);
const MERITS = { entailment: steps(-14, 1, 13), similarity: steps(0, 0.05, 14) };

async function measure({ document, faulty, draft, findings }: Row, scorer: Scorer | undefined) {
  const evidence = new Evidence(findings);
  const { verdict } = await checkWith(draft, evidence, scorer ? [assessorOf(scorer)] : []);
  const flaggedAt = TOLERANCES.filter((it) =>
    [...examine(draft, evidence, it)].some(({ raised }) => raised.length),
  );
  let merit = Infinity;
  if (scorer) {
    const note: Assessor = async (inquiry) => {
      merit = Math.min(
        merit,
        meritOf(scorer.kind, await scorer.score(inquiry.premise, inquiry.sentence), inquiry),
      );
      return undefined;
    };
    await checkWith(draft, evidence, [note], TOLERANCES.at(-1));
  }
  return { document, faulty, verdict, flagged: verdict !== "pass", flaggedAt, merit };
}

export async function reportSupport(scorer: Scorer | undefined): Promise<void> {
  const sets: Awaited<ReturnType<typeof measure>>[][] = [];
  for (const rows of [wice(), factcheck()]) {
    sets.push([]);
    for (const row of rows) sets.at(-1)?.push(await measure(row, scorer));
  }
  const rules = crossValidate(sets, TOLERANCES, (row, tolerance) => row.flaggedAt.includes(tolerance));
  console.log(`Tolerance: ships ${TOLERANCE}, fits ${rules.best}, by fold ${rules.byFold.join(" ")}`);
  const model =
    scorer &&
    crossValidate(sets, MERITS[scorer.kind], (row, least, fold) => {
      const tolerance = fold === undefined ? rules.best : (rules.byFold[fold] as number);
      return row.flaggedAt.includes(tolerance) || row.merit < least;
    });
  if (scorer && model)
    console.log(
      `Least merit: ships ${LEAST_MERIT[scorer.kind]}, fits ${model.best}, by fold ${model.byFold.join(" ")}`,
    );
  const table = ["WiCE", "Factcheck-Bench"].map((name, at) => {
    const [rows = [], heldOut = []] = [sets[at], (model ?? rules).heldOut[at]];
    const supported = rows.filter(({ faulty }) => !faulty);
    const figures = {
      rows: rows.length,
      "balanced accuracy, cross-validated": withInterval(heldOut, balancedAccuracy),
      "as shipped": balancedAccuracy(rows).toFixed(1),
      "faulty flagged": recall(rows).toFixed(1),
      "supported passed": passRate(rows).toFixed(1),
      "supported blocked": shareOf(supported, ({ verdict }) => verdict === "block").toFixed(1),
    };
    return [name, figures];
  });
  console.table(Object.fromEntries(table));
}

export async function reportInflation(scorer: Scorer | undefined): Promise<void> {
  const rows = [];
  for (const row of pressReleases()) {
    const { sentences } = await checkWith(
      row.draft,
      new Evidence(row.findings),
      scorer ? [assessorOf(scorer)] : [],
    );
    rows.push({
      ...row,
      flagged: sentences.some(({ flags }) => flags.some(({ code }) => code === "scope-inflation")),
    });
  }
  const figures = {
    rows: rows.length,
    precision: withInterval(rows, precision),
    recall: withInterval(rows, recall),
  };
  console.table({ "press releases, scope-inflation": figures });
}
