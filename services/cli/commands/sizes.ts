import { sizesOf } from "../../analysis/qualify/sizes.js";
import { importPaths } from "../../importers/index.js";
import { LedgerError } from "../../ledger/errors.js";
import { INTERFACES } from "../../ledger/fields.js";
import { EXIT, listProblems, plural, print, warn } from "../output.js";
import { withProgress } from "../progress.js";
import { textTable } from "../reports/experiment-text.js";

export async function printSizes({ json }: { json?: boolean }, paths: string[]): Promise<void> {
  const { runs, failures } = await withProgress("Reading", ({ show }) =>
    importPaths(paths, { onProgress: show }),
  );
  const problems = failures.map(({ file, message }) =>
    message.startsWith(file) ? message : `${file}: ${message}`,
  );
  const sizes = sizesOf(runs.map(({ events }) => events));
  const { transcripts, passedOver, withSummary, cuts } = sizes;
  if (transcripts === 0)
    throw new LedgerError(
      "invalid-input",
      listProblems([...problems, "there is no transcript with a step to cut"]),
    );
  if (problems.length > 0) {
    warn(listProblems(problems));
    process.exitCode = EXIT.found;
  }
  const notes = [
    "This measures size, not quality.",
    withSummary < transcripts &&
      `With no summary to start from, compact-pre and compact-suf carry the turns: in ${transcripts - withSummary} of ${transcripts} here.`,
    passedOver > 0 && `Passed over, with no step to cut: ${plural(passedOver, "transcript")}.`,
  ].filter((note) => note !== false);
  if (json) return print(JSON.stringify({ ...sizes, notes }));
  const rows = cuts.map(({ percentile, steps, tokens }) => [
    `${percentile}%`,
    ...[steps, ...INTERFACES.map((style) => tokens[style])].map((it) => it.toLocaleString("en")),
  ]);
  const title = `Envelope tokens, as the median of ${plural(transcripts, "transcript")}`;
  await print(
    [textTable({ title, head: ["Cut at", "Steps", ...INTERFACES], rows }), "", ...notes].join("\n"),
  );
}
