import { type Replayed, replayPartition } from "../../engine/replay.js";
import { logForRun, type RunChoice } from "../../engine/run-records.js";
import { scopedRanges } from "../../engine/scoped-scan.js";
import { runTag } from "../../ledger/custody.js";
import { LedgerError } from "../../ledger/errors.js";
import { hasWindow, inWindow, type Scope, statedScope, type Timer, timerFor } from "../../ledger/scope.js";
import { noSuchRun } from "../../queries/lookups.js";
import { withBackend } from "../../runtime/open-backend.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import type { Log } from "../../storage/log.js";
import { print } from "../output.js";
import { type Progress, withProgress } from "../progress.js";

interface ReplayOptions extends LedgerSettings, Scope, RunChoice {
  policy?: string;
  diff?: boolean;
  json?: boolean;
}

/** Control records are in every window: they say what the rest was judged by, and that it is only a window. */
function linesInWindow(batch: Replayed[], scope: Scope, timeOf: Timer): string[] {
  const window = hasWindow(scope) ? statedScope({ ...scope, run: undefined }) : undefined;
  return batch.flatMap(({ record, line }) => {
    if (line.type === "ledger.created" && window) return JSON.stringify({ ...line, window });
    return (record.key === null && record.reading.event) || inWindow(scope, timeOf(record))
      ? JSON.stringify(line)
      : [];
  });
}

async function printLog(log: Log, scope: Scope, progress: Progress): Promise<void> {
  let found = false;
  const timeOf = timerFor(scope);
  const tag = scope.run === undefined ? undefined : runTag(log.created.ledger, scope.run);
  const isWarrantFor = ({ key, reading: { event } }: Replayed["record"]): boolean =>
    key === null && event?.type === "erasure.ordered" && event.runs.some(({ run }) => run === tag);
  for await (const range of scopedRanges(log, scope, progress.show)) {
    for await (const batch of replayPartition(log, range)) {
      found ||= batch.some(({ record }) => record.key === scope.run || isWarrantFor(record));
      const lines = linesInWindow(batch, scope, timeOf);
      if (lines.length === 0) continue;
      if (process.stdout.isTTY) progress.clear();
      await print(lines.join("\n"));
    }
  }
  if (scope.run !== undefined && !found) throw noSuchRun(scope.run);
}

export async function replay(options: ReplayOptions): Promise<void> {
  const { policy, diff = false } = options;
  if (diff !== (policy !== undefined)) {
    throw new LedgerError("invalid-input", "--policy and --diff go together: replay --policy FILE --diff");
  }
  if (policy !== undefined) return (await import("./policy-diff.js")).printPolicyDiff(options, policy);
  await withBackend(options, "read", (backend) =>
    withProgress("Replaying", async (progress) =>
      printLog(await logForRun(backend, options), options, progress),
    ),
  );
}
