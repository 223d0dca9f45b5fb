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
  follow?: boolean;
  cursor?: string;
}

/** Control records are in every window: they say what the rest was judged by, and that it is only a window. */
const isInWindow = ({ record }: Replayed, scope: Scope, timeOf: Timer): boolean =>
  (record.key === null && record.reading.event !== undefined) || inWindow(scope, timeOf(record));

function linesInWindow(batch: Replayed[], scope: Scope, timeOf: Timer): string[] {
  const window = hasWindow(scope) ? statedScope({ ...scope, run: undefined }) : undefined;
  return batch.flatMap((replayed) => {
    const { line } = replayed;
    if (line.type === "ledger.created" && window) return JSON.stringify({ ...line, window });
    return isInWindow(replayed, scope, timeOf) ? JSON.stringify(line) : [];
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
  if (options.cursor !== undefined && options.until !== undefined)
    throw new LedgerError(
      "invalid-input",
      "--cursor does not go with --until, since it would pass the later lines for good",
    );
  if (options.follow || options.cursor !== undefined) {
    const [{ followReplay }, timeOf] = [await import("./replay-follow.js"), timerFor(options)];
    const keeps = (replayed: Replayed): boolean => isInWindow(replayed, options, timeOf);
    return withBackend(options, "read", (backend) => followReplay(backend, { ...options, keeps }));
  }
  await withBackend(options, "read", (backend) =>
    withProgress("Replaying", async (progress) =>
      printLog(await logForRun(backend, options), options, progress),
    ),
  );
}
