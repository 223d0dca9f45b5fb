// Judges a ledger from its first record and on as it grows. It reads the log alone, and stores nothing.

import type { Erasure } from "../engine/erasure.js";
import { scanRanges, scratchWorkers } from "../engine/scan.js";
import type { OtherStep, Step } from "../engine/service.js";
import { pause } from "../io/waiting.js";
import { hasCode } from "../ledger/errors.js";
import type { Scope } from "../ledger/scope.js";
import type { Log } from "../storage/log.js";
import type { Fault } from "../storage/quarantine.js";
import { AdvisedAudit } from "./partition-audit.js";
import { ScopeFilter, type ViolationOrAdvisory } from "./report.js";
import type { Waiting } from "./undecided.js";
import { Vigil } from "./vigil.js";

const CHECK_MS = 5000;
const LOOK_MS = 1000;

type Deliver = (flag: ViolationOrAdvisory) => Promise<void>;

export interface Unread {
  /** Runs that are not to be read. */
  without: string[];
  /** Told of each further run that cannot be judged. */
  passOver(run: string, fault: Fault): void;
  /** Told once of each request that waits too long for its outcome. */
  overdue(request: Waiting): void;
}

class Followed extends AdvisedAudit {
  readonly vigil = new Vigil(this.judge.held);

  constructor(
    partition: number,
    private readonly filter: ScopeFilter,
    private readonly deliver: Deliver,
    readonly passOver: Unread["passOver"],
    private readonly found: ViolationOrAdvisory[] = [],
  ) {
    super(partition, (flag) => filter.has(flag) && found.push(flag));
  }

  override other(step: OtherStep): void {
    this.filter.reach(step.record);
    super.other(step);
  }

  override event(step: Step): void {
    this.filter.reach(step.record);
    super.event(step);
    // A service with a `record` is given those of runs that are not to be read, too.
    this.vigil.record(step.record);
    this.vigil.event(step);
  }

  override async erased(erasure: Erasure): Promise<void> {
    await super.erased(erasure);
    for (const run of erasure.runs.keys()) this.vigil.undecided.forget(run);
  }

  /** The next batch waits for this, so a slow reader holds up the scan and fills no queue. */
  async save(): Promise<undefined> {
    for (const flag of this.found.splice(0)) await this.deliver(flag);
  }
}

/** Resolves once `signal` aborts, and rejects if the log cannot be followed any further. */
export async function followLog(
  log: Log,
  scope: Scope,
  deliver: Deliver,
  signal: AbortSignal,
  { without, passOver, overdue }: Unread,
): Promise<void> {
  const ranges = await scanRanges(log, scope.run);
  const newWorker = scratchWorkers(log, "drop-text");
  const ending = new AbortController();
  const stops = ranges.map(({ partition }) => {
    const audit = new Followed(partition, new ScopeFilter(scope), deliver, passOver);
    const worker = newWorker(partition, audit, without);
    const isAtEnd = async (): Promise<boolean> =>
      worker.offset >= (await log.end(partition).catch(() => Infinity));
    const looks = setInterval(async () => {
      for (const request of await audit.vigil.look(isAtEnd)) overdue(request);
      await audit.save().catch((error) => ending.abort(error));
    }, LOOK_MS);
    worker.stopped.addEventListener("abort", () => ending.abort(worker.stopped.reason));
    const unfollow = log.follow(partition, 0, {
      batch: ({ records, next }) => {
        const wanted = records.filter(
          ({ key }) => scope.run === undefined || key === null || key === scope.run,
        );
        return worker.process({ records: wanted, next });
      },
      fail: (error) => ending.abort(error),
    });
    return (): Promise<void> => {
      clearInterval(looks);
      unfollow();
      return worker.stop();
    };
  });
  signal.addEventListener("abort", () => ending.abort());
  while (!signal.aborted && !ending.signal.aborted) {
    log.checkIntact().catch((error) => hasCode(error, "halted") && ending.abort(error));
    await pause(CHECK_MS, ending.signal);
  }
  await Promise.all(stops.map((stop) => stop()));
  if (!signal.aborted) throw ending.signal.reason;
}
