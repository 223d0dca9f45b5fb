import { FileFold, type FileLine } from "../ledger/file-fold.js";
import { quote } from "../ledger/names.js";
import type { Policy } from "../ledger/policy.js";
import type { Run } from "../ledger/run.js";
import { Judge } from "./judge.js";
import { type AuditReport, gapIn, inLogOrder } from "./report.js";
import type { Violation } from "./violation.js";

function missingFrom({ partial, holes }: FileFold, run: Run): string | undefined {
  if (partial.has(run)) return `the first events of run ${quote(run.id)} are missing, so it was not judged`;
  return holes.has(run)
    ? `the event with seq ${holes.get(run)} of run ${quote(run.id)} is missing`
    : undefined;
}

/** `fallback` is the policy of a file that adopts none. */
export async function auditFile(
  file: string,
  lines: AsyncIterable<FileLine> | Iterable<FileLine>,
  fallback: Policy,
): Promise<AuditReport> {
  const violations: Violation[] = [];
  const judge = new Judge(
    (line) => ({ file, line }),
    (violation) => violations.push(violation),
  );
  const fold = new FileFold(fallback, "drop-text");
  let events = 0;
  for await (const source of lines) {
    const folded = fold.apply(source);
    if (folded.kind === "unreadable") {
      judge.unreadable(source.line, folded.problem, folded.value);
    } else if (folded.kind === "control") {
      judge.control(source.line, folded.record, folded.result);
    } else {
      const { run, event, applied } = folded;
      if (applied.status === "taken") events += 1;
      // Judging part of a run would blame its agents for what the file left out.
      if (!fold.partial.has(run)) judge.event(source.line, run, event, applied, fold.regime.policy);
    }
  }
  const gaps: string[] = [];
  for (const run of fold.runs.values()) {
    if (!fold.partial.has(run)) judge.finish(run);
    const gap = missingFrom(fold, run) ?? gapIn(run);
    if (gap) gaps.push(gap);
  }
  return {
    events,
    complete: gaps.length === 0,
    gaps,
    identity: judge.identities.identity ?? "asserted",
    violations: violations.sort(inLogOrder),
    advisories: [],
  };
}
