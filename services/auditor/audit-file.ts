import { FileFold, type FileLine, readLine } from "../ledger/file-fold.js";
import { warrantIn } from "../ledger/fold.js";
import { isObject } from "../ledger/format/canonical.js";
import { quote } from "../ledger/names.js";
import type { Policy } from "../ledger/policy.js";
import type { Run } from "../ledger/run.js";
import { inWindow, type Scope, timerFor } from "../ledger/scope.js";
import type { Place } from "../ledger/violation.js";
import { noSuchRun } from "../queries/lookups.js";
import { Advisor } from "./advisories/advisor.js";
import { Judge } from "./judge.js";
import { type AuditReport, gapIn, lateGap, Tally } from "./report.js";

function missingFrom({ partial, holes }: FileFold, run: Run): string | undefined {
  if (partial.has(run)) return `the first events of run ${quote(run.id)} are missing, so it was not judged`;
  return holes.has(run)
    ? `the event with seq ${holes.get(run)} of run ${quote(run.id)} is missing`
    : undefined;
}

const hasSeq = ({ value }: FileLine): boolean => isObject(value) && value.seq !== undefined;

function isOfAnotherRun({ value }: FileLine, { run }: Scope): boolean {
  return run !== undefined && isObject(value) && typeof value.run === "string" && value.run !== run;
}

/** `fallback` is the policy of a file that adopts none. */
export async function auditFile(
  file: string,
  lines: AsyncIterable<FileLine> | Iterable<FileLine>,
  fallback: Policy,
  scope: Scope = {},
): Promise<AuditReport> {
  const tally = new Tally(scope);
  const placeOf = (line: number): Place => ({ file, line });
  const judge = new Judge(placeOf, tally.add);
  const advisor = new Advisor(placeOf, tally.add);
  const fold = new FileFold(fallback, "drop-text");
  const inScope = new Set<Run>();
  let isWindow = false;
  let isEmpty = true;
  let late = 0;
  const ownTimeOf = timerFor({ clock: "event" });
  // Judging part of a run would blame its agents for what the file left out.
  const isJudged = (run: Run): boolean => !fold.partial.has(run) && !(isWindow && fold.holes.has(run));
  for await (const source of lines) {
    isEmpty = false;
    if (isOfAnotherRun(source, scope)) continue;
    const read = readLine(source);
    const folded = fold.apply(source, read);
    tally.noteTriage(folded);
    if (folded.kind !== "event") {
      isWindow ||= folded.kind === "control" && "window" in folded.event;
      tally.reach({ value: source.value, loggedAt: folded.record.loggedAt });
      judge.add(folded);
      const warrant = warrantIn(folded);
      if (warrant) tally.noteWarrant(warrant, fold.ledger, () => placeOf(source.line));
    } else {
      const { run, record, applied } = folded;
      // A window may open on the retry of an event that lies before it.
      if (isWindow && run.seq === 1 && applied.status === "taken" && !hasSeq(source)) fold.partial.add(run);
      // An event that had no effect does not move ledger time, whatever time its writer gave.
      const loggedAt = read.loggedAt ?? run.time;
      const timed = {
        value: source.value,
        loggedAt: applied.status === "taken" ? applied.entry.loggedAt : loggedAt,
      };
      if (!tally.reach(timed)) {
        if (
          scope.clock !== "event" &&
          inWindow(scope, ownTimeOf(timed)) &&
          !inWindow({ until: scope.until }, loggedAt)
        )
          late += 1;
      } else if (applied.status === "taken") {
        tally.events += 1;
        inScope.add(run);
      }
      if (!isJudged(run)) continue;
      judge.add({ ...folded, record: { ...record, loggedAt } });
      advisor.add(folded);
    }
  }
  if (scope.run !== undefined && !fold.runs.has(scope.run)) throw noSuchRun(scope.run);
  // A command that failed earlier in a pipeline leaves such a file.
  if (isEmpty) tally.gaps.push("the file is empty, so nothing was judged");
  if (isWindow) tally.gaps.push("the file is a replay of a time window, and leaves out what lies outside it");
  if (late > 0) tally.gaps.push(lateGap(late));
  tally.pass();
  for (const run of fold.runs.values()) {
    if (isJudged(run)) judge.finish(run);
    const gap = inScope.has(run) && (missingFrom(fold, run) ?? gapIn(run, scope));
    if (gap) tally.gaps.push(gap);
  }
  tally.identities.push(judge.identities.identity);
  return tally.report();
}
