// Judges a ledger from its first record. It reads the log alone, and stores nothing.

import type { Erasure } from "../engine/erasure.js";
import type { LogRecord } from "../engine/records.js";
import { scanPartition } from "../engine/scan.js";
import { loggedLate, type OnProgress, scopedRanges } from "../engine/scoped-scan.js";
import type { OtherStep, Step } from "../engine/service.js";
import { authenticate, collectFeed } from "../evidence/checkpoint-store.js";
import { PartitionTree } from "../evidence/partition-tree.js";
import { unwarranted } from "../evidence/unwarranted.js";
import { runTag } from "../ledger/custody.js";
import { LedgerError } from "../ledger/errors.js";
import { quote } from "../ledger/names.js";
import type { Run } from "../ledger/run.js";
import { hasWindow, type Scope } from "../ledger/scope.js";
import { noSuchRun } from "../queries/lookups.js";
import type { Feed, Log } from "../storage/log.js";
import {
  describeFault,
  describeSetAside,
  type Fault,
  harmsEveryReader,
  type SetAside,
} from "../storage/quarantine.js";
import { AdvisedAudit } from "./partition-audit.js";
import { type AuditReport, gapIn, lateGap, Tally } from "./report.js";

class Replayed extends AdvisedAudit {
  sawRun = false;
  record?: (record: LogRecord) => void;
  /** By run: why its audit would not be complete if the log ended here. */
  private readonly gaps = new Map<string, string>();
  private readonly undecided = new Map<string, Run>();

  constructor(
    partition: number,
    private readonly tally: Tally,
    private readonly tree: PartitionTree | undefined,
  ) {
    super(partition, tally.add);
    if (tree) this.record = (record) => void tree.add(record);
  }

  override other(step: OtherStep): void {
    this.tally.reach(step.record);
    this.tally.noteTriage(step);
    super.other(step);
  }

  override event(step: Step): void {
    const isInWindow = this.tally.reach(step.record);
    this.tally.noteTriage(step);
    super.event(step);
    this.sawRun = true;
    const { run, applied } = step;
    if (applied.status !== "taken") return;
    const { scope } = this.tally;
    if (isInWindow) this.tally.events += 1;
    const gap = gapIn(run, scope);
    if (gap) this.gaps.set(run.id, gap);
    else this.gaps.delete(run.id);
    // Only a run with an outcome that waits for an earlier one is needed again. Any other may leave memory.
    if (!run.handoffs.firstUndecided) this.undecided.delete(run.id);
    else if (applied.effect.handoff?.outcome || this.undecided.has(run.id)) this.undecided.set(run.id, run);
  }

  override async erased(erasure: Erasure): Promise<void> {
    await super.erased(erasure);
    const { warrant, log, runs } = erasure;
    const { ledger } = log.created;
    const { run: only } = this.tally.scope;
    this.tally.noteWarrant(warrant, ledger, (offset) => ({ partition: warrant.partition, offset }));
    this.sawRun ||= only !== undefined && warrant.runs.some(({ run }) => run === runTag(ledger, only));
    for (const run of runs.keys()) {
      this.gaps.delete(run);
      this.undecided.delete(run);
    }
  }

  passOver(run: string, fault: Fault): void {
    this.sawRun = true;
    this.undecided.delete(run);
    this.gaps.set(run, `run ${quote(run)} was not judged to its end: ${describeFault(fault)}`);
  }

  async finish(log: Log): Promise<void> {
    this.tally.pass();
    for (const run of this.undecided.values()) this.judge.finish(run);
    this.judge.held.finish();
    for (const gap of this.gaps.values()) this.tally.gaps.push(gap);
    const { tree } = this;
    const fault = tree && (tree.shortfall ?? tree.contradiction ?? (await unwarranted(log, tree)));
    if (fault) this.tally.gaps.push(`history was rewritten; run "handoff verify". ${fault.message}`);
    this.tally.identities.push(this.identity);
  }
}

/** An audit needs only the log, so a reader who cannot have the feed goes on without it. */
function feedOf(log: Log, feed: Feed): Promise<Map<string, string>> {
  return log.published(feed).catch((error) => {
    if (!(error instanceof LedgerError)) throw error;
    return new Map();
  });
}

/** A run in `quarantine` is a gap. One that would stop the audit too is not read, unless the scope names it. */
export async function auditLog(
  log: Log,
  scope: Scope = {},
  onProgress?: OnProgress,
  quarantine: SetAside[] = [],
): Promise<AuditReport> {
  const tally = new Tally(scope);
  // First, since a checkpoint that is signed after the log's end was read would look like a truncation.
  const isWhole = scope.run === undefined && !hasWindow(scope);
  const { checkpoints } = authenticate(isWhole ? [collectFeed(await feedOf(log, "checkpoints"))] : []);
  for await (const range of scopedRanges(log, scope, onProgress)) {
    const setAside = quarantine.filter(
      ({ partition, run }) => partition === range.partition && (range.runs?.includes(run) ?? true),
    );
    const without = scope.run === undefined ? setAside.filter(harmsEveryReader).map(({ run }) => run) : [];
    const origin = { ledger: log.created.ledger, partition: range.partition };
    const canBeChecked = checkpoints.length > 0 && without.length === 0;
    const audit = new Replayed(
      range.partition,
      tally,
      canBeChecked ? new PartitionTree(origin, checkpoints) : undefined,
    );
    for (const it of setAside)
      tally.gaps.push(describeSetAside(it) + (without.includes(it.run) ? "; it was not judged" : ""));
    for await (const _ of scanPartition(log, { ...range, without }, audit));
    if (scope.run !== undefined && !audit.sawRun) throw noSuchRun(scope.run);
    await audit.finish(log);
  }
  if ([...(await feedOf(log, "violations")).keys()].some((key) => key.endsWith("/history")))
    tally.gaps.push('the auditor has published history-rewritten; run "handoff verify"');
  const late = await loggedLate(log, scope);
  if (late > 0) tally.gaps.push(lateGap(late));
  return tally.report();
}
