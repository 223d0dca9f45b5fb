// Copies the stubs of changed runs to the snapshots topic now and then, so that a rebuild need not start at offset 0.
import { randomUUID } from "node:crypto";
import type { ProjectorSaved } from "../../engine/progress.js";
import { recordAt, runsOf } from "../../engine/records.js";
import { messageOf } from "../../ledger/errors.js";
import type { Backend } from "../../storage/backend.js";
import type { Logger } from "../../storage/logger.js";
import type { Snapshots } from "../../storage/snapshots.js";
import { Fenced } from "../../storage/state.js";
import { markerRecord, stubRecord } from "./format.js";

/** Fewer records than this are replayed faster than a snapshot is read. */
const LEAST_RECORDS = 256;
/** So that a busy partition spends little on snapshots. */
const RECORDS_PER_RUN = 10;
const RUNS_AT_ONCE = 10_000;
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [10_000, 3_600_000];

type Published = NonNullable<ProjectorSaved["published"]>;

export interface PublisherSetup {
  backend: Backend;
  snapshots: Snapshots;
  partition: number;
  logger: Logger;
}

export class SnapshotPublisher {
  /** It is replaced, never changed. */
  published: Published;
  private token = randomUUID();
  /** Where the stubs under this token begin. */
  private from: number;
  /** The runs with a record from `changedSince` on. The log names those before it that are not yet published. */
  private changed = new Set<string>();
  private changedSince: number;
  private openRuns = 0;
  private lastOffset = -1;
  private isBusy = false;
  private failures = 0;
  private retryAt = 0;

  constructor(
    private readonly setup: PublisherSetup,
    offset: number,
    published: Published | undefined,
    private readonly stopped: AbortSignal,
  ) {
    this.published = published ?? { offset: 0, position: 0 };
    this.from = this.published.offset;
    this.changedSince = offset;
  }

  noteChange(run: string): void {
    this.changed.add(run);
  }

  /** So that they do not pile up while nothing is published. The log still names them. */
  forgetChanges(offset: number): void {
    [this.changed, this.changedSince] = [new Set(), offset];
  }

  /** Everything before `offset` is committed. The work goes on in the background. */
  tick(offset: number): void {
    const isQuiet = offset === this.lastOffset;
    this.lastOffset = offset;
    const worthwhile = isQuiet ? 0 : RECORDS_PER_RUN * (this.changed.size + this.openRuns);
    if (Date.now() < this.retryAt) this.forgetChanges(offset);
    if (this.isBusy || this.stopped.aborted || Date.now() < this.retryAt) return;
    if (offset - this.published.offset < Math.max(LEAST_RECORDS, worthwhile)) return;
    const { changed, changedSince } = this;
    this.forgetChanges(offset);
    this.isBusy = true;
    void this.publish(changed, changedSince, offset)
      .catch((error) => this.fail(error))
      .finally(() => {
        this.isBusy = false;
      });
  }

  private fail(error: unknown): void {
    this.retryAt = Date.now() + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++);
    if (this.stopped.aborted || error instanceof Fenced) return;
    const { logger, partition } = this.setup;
    logger.warn(
      { partition, cause: messageOf(error) },
      "cannot publish a snapshot; a rebuild will be slower",
    );
  }

  private async publish(changed: Set<string>, changedSince: number, to: number): Promise<void> {
    const { backend, snapshots, partition } = this.setup;
    const { log } = backend;
    if ((await snapshots.end(partition)) < this.published.position) {
      // The topic was deleted, and with it all that this would build on.
      [this.token, this.from, this.published] = [randomUUID(), 0, { offset: 0, position: 0 }];
    }
    let latest = -1;
    for await (const { records } of log.read(partition, this.published.offset, changedSince)) {
      for (const run of runsOf(records)) changed.add(run);
      if (changed.size >= RUNS_AT_ONCE) latest = Math.max(latest, await this.publishStubs(changed, to));
      this.stopped.throwIfAborted();
    }
    latest = Math.max(latest, await this.publishStubs(changed, to));
    const { offset, snapshot } = await backend.state.locate(partition, []);
    if (offset < to || snapshot === undefined) throw new Fenced();
    const last = await recordAt(log, partition, Math.max(latest, 0));
    if (!last) throw new Fenced();
    const marker = { ledger: log.created.ledger, from: this.from, to, snapshot };
    await snapshots.append(partition, [
      markerRecord(this.token, { ...marker, last: { offset: last.offset, loggedAt: last.loggedAt } }),
    ]);
    this.published = { offset: to, position: await snapshots.end(partition) };
    this.failures = 0;
  }

  /** Empties the set, and gives the last offset that its runs' stubs name. */
  private async publishStubs(changed: Set<string>, to: number): Promise<number> {
    const { backend, snapshots, partition } = this.setup;
    const runs = [...changed];
    changed.clear();
    const { offset, stubs } = await backend.state.locate(partition, runs);
    // Read second: a run that closes in between has a later record, and that brings it back in a rebuild.
    const open = await snapshots.openRuns(partition);
    if (offset < to || open.offset < offset) throw new Fenced();
    this.openRuns = open.runs.size;
    const records = runs.flatMap((run, index) => {
      const spans = stubs[index]?.spans;
      return spans
        ? stubRecord(this.token, backend.log.created.ledger, { run, spans, open: open.runs.has(run) })
        : [];
    });
    await snapshots.append(partition, records);
    return stubs.reduce((last, stub) => Math.max(last, stub?.spans.at(-1)?.[1] ?? -1), -1);
  }
}
