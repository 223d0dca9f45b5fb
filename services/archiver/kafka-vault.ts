// Moves a partition's signed records to the archive, where they can shrink, and has Kafka let go of its own.
import type { Checkpoint } from "../evidence/checkpoint-store.js";
import { PartitionTree, type TreeProgress } from "../evidence/partition-tree.js";
import { Control, type ControlState } from "../ledger/control.js";
import { hasCode, LedgerError } from "../ledger/errors.js";
import { append } from "../ledger/lists.js";
import type { Policy } from "../ledger/policy.js";
import { keptMs } from "../ledger/retention.js";
import { parseKey } from "../projector/snapshots/format.js";
import type { Archive } from "../storage/archive/archive.js";
import { type Head, Overtaken, reachOf, type Segment } from "../storage/archive/catalog.js";
import type { Backend } from "../storage/backend.js";
import type { KafkaUpkeep } from "../storage/kafka/upkeep.js";
import type { Outgoing, RawRecord } from "../storage/log.js";
import { copyOn, leavesOf, storeSegment } from "./copy.js";
import type { Remainder, Vault } from "./vault.js";
import { dropSpans, tagsOfRows } from "./waiting-spans.js";

/** Records are archived when this many wait, and else after this long. */
const [ENOUGH_RECORDS, ROUTINE_MS] = [10_000, 60_000];
/** A long backlog is committed at a checkpoint after this many, so that a crash does not undo all of it. */
const COMMIT_RECORDS = 200_000;
/** The default of `log.retention.check.interval.ms`, which a topic's owner may not be allowed to read. */
const BROKER_CHECK_MS = 300_000;
/** The default of `file.delete.delay.ms`. */
const FILE_DELETE_MS = 60_000;
/** Another archiver may upload what has just been erased, and die before it finds that it has lost the race. */
const SECOND_SWEEP_MS = 300_000;

interface Notes {
  tree?: TreeProgress;
  control?: ControlState;
  /** Kafka must not give out the records before this, since some of them have shrunk. */
  floor?: number;
  /** Set until the segment that holds them is closed. `upTo` is then where the next begins, at the latest. */
  closing?: { since: number; notBefore?: number; upTo?: number } | undefined;
  /** The broker's files before this offset are gone, or about to go. */
  closedBefore?: number;
}

const notesOf = ({ notes }: Head): Notes => (notes ?? {}) as Notes;

export interface KafkaSetup {
  backend: Backend;
  upkeep: KafkaUpkeep;
  archive: Archive;
  checkpoints(): Promise<Checkpoint[]>;
}

export class KafkaVault implements Vault {
  private known: Head | undefined;
  private routineAt = 0;
  /** The topic starts here or later. */
  private trimmed = 0;
  private topicRetentionMs = Infinity;
  /** What a crash or a lost race may have left is deleted after the next commit. */
  private mayHaveOrphans = true;
  /** Until its commit. A lost upload may hold what another has erased, so it does not wait for the next one. */
  private hasUploaded = false;
  private sweepAt = Infinity;
  private readonly unreached = new Map<string, Remainder>();

  constructor(
    private readonly setup: KafkaSetup,
    private readonly partition: number,
  ) {}

  async load(): Promise<string | undefined> {
    // It refuses another ledger's archive.
    await this.head();
    return (await this.setup.archive.store.get(`${this.partition}/progress.json`))?.toString();
  }

  save(progress: string): Promise<void> {
    return this.setup.archive.store.put(`${this.partition}/progress.json`, Buffer.from(progress));
  }

  async secure(before: number): Promise<boolean> {
    if (reachOf(await this.head()) < before) await this.extend();
    return reachOf(await this.head()) >= before;
  }

  async replace(rows: RawRecord[], isOrdered: boolean): Promise<void> {
    const { partition, setup } = this;
    const { archive, backend } = setup;
    if (isOrdered) await this.forgetSpans(tagsOfRows(backend, rows));
    const head = await this.head("afresh");
    const notes = notesOf(head);
    const control = new Control(notes.control);
    const bySegment = new Map<Segment | undefined, RawRecord[]>();
    let segment: Segment | undefined;
    for (const row of rows.toSorted((a, b) => a.offset - b.offset)) {
      if (row.offset >= (segment?.to ?? 0))
        segment = await archive.catalog(partition).segmentAt(head, row.offset);
      append(bySegment, segment, row);
    }
    const changed: Segment[] = [];
    let newest = { offset: -1, loggedAt: 0 };
    for (const [old, own] of bySegment) {
      if (!old) throw new Overtaken();
      const wanted = new Map(own.map((row) => [row.offset, row]));
      const stored = await this.unlessOvertaken(head, archive.rowsOf(partition, old));
      // What has been erased is never put back, whatever this process read earlier.
      const outdated = stored.filter(
        ({ offset, state }) =>
          wanted.has(offset) && state !== "erased" && state !== wanted.get(offset)?.state,
      );
      const fresh = new Map(outdated.map(({ offset }) => [offset, wanted.get(offset) as RawRecord]));
      const before = await leavesOf(backend.log, partition, control, outdated);
      const after = await leavesOf(backend.log, partition, control, [...fresh.values()]);
      if (before.join() !== after.join())
        throw new LedgerError(
          "halted",
          `the archive at ${archive.store.address} and the log disagree after offset ${old.from} of partition ${partition}`,
        );
      newest = outdated.at(-1) ?? newest;
      const next = stored.map((row) => fresh.get(row.offset) ?? row);
      this.hasUploaded ||= fresh.size > 0;
      if (fresh.size > 0) changed.push(await storeSegment(archive, head, next, [old.from, old.to]));
    }
    this.mayHaveOrphans = true;
    if (isOrdered) this.sweepAt = Date.now() + SECOND_SWEEP_MS;
    const isClosed =
      newest.offset < (notes.closedBefore ?? 0) || (!isOrdered && (await this.hasRolledPast(newest)));
    await this.commit(head, changed, {
      ...notes,
      floor: Math.max(notes.floor ?? 0, newest.offset + 1),
      closing: isClosed ? notes.closing : { since: Date.now() },
    });
  }

  async forget(tags: string[], isOrdered: boolean): Promise<void> {
    const { partition, setup } = this;
    const { snapshots } = setup.backend;
    if (isOrdered) await this.forgetSpans(tags);
    const [wanted, keys] = [new Set<string | undefined>(tags), new Set<string | null>()];
    for await (const records of snapshots?.read(partition) ?? [])
      for (const record of records) if (wanted.has(parseKey(record).tag)) keys.add(record.key);
    const tombstones = Array.from(
      keys,
      (key): Outgoing => ({ key, bytes: Buffer.alloc(0), isTombstone: true }),
    );
    if (!snapshots || keys.size === 0) return;
    await snapshots.append(partition, tombstones);
    if (isOrdered) await this.compact("snapshots", () => snapshots.append(partition, tombstones.slice(0, 1)));
  }

  async republish(entries: { key: string; text: string }[]): Promise<void> {
    const { log } = this.setup.backend;
    await log.publish("violations", entries);
    await this.compact("violations", () => log.publish("violations", entries.slice(0, 1)));
  }

  async wipeState(): Promise<void> {
    const where =
      "Redis's append-only file and snapshots, if it keeps any, until they are next written: this account may not ask for that";
    if (await this.setup.upkeep.rewriteRedisFiles()) this.unreached.delete("redis");
    else this.unreached.set("redis", { where });
  }

  async maintain(policy: Policy | undefined): Promise<boolean> {
    const { partition, setup } = this;
    const { upkeep, backend } = setup;
    if (this.hasUploaded || Date.now() >= this.sweepAt) {
      await setup.archive.catalog(partition).sweep();
      this.hasUploaded = false;
      if (Date.now() >= this.sweepAt) this.sweepAt = Infinity;
    }
    const logMs = keptMs(policy ?? {}, "log");
    const isRoutine =
      Date.now() - this.routineAt >= Math.min(ROUTINE_MS, logMs / 4, this.topicRetentionMs / 10);
    if (isRoutine) this.topicRetentionMs = await upkeep.retentionMs();
    let head = await this.head(isRoutine ? "afresh" : undefined);
    const waiting = (await backend.log.end(partition)) - reachOf(head);
    if (waiting >= (isRoutine || reachOf(head) === 0 ? 1 : ENOUGH_RECORDS)) await this.extend();
    await this.closeSegment();
    head = await this.head();
    const { floor = 0, closing } = notesOf(head);
    const aged = isRoutine && logMs < Infinity ? await upkeep.offsetAt(partition, Date.now() - logMs) : 0;
    if (isRoutine) this.routineAt = Date.now();
    if (isRoutine || closing || this.trimmed < floor) await this.trim(Math.max(floor, aged));
    return closing === undefined || closing.notBefore !== undefined;
  }

  async remainders(): Promise<Remainder[]> {
    const { upkeep } = this.setup;
    const { closing } = notesOf(await this.head("afresh"));
    const delayMs =
      BROKER_CHECK_MS +
      Number((await upkeep.configs("events")).get("file.delete.delay.ms") ?? FILE_DELETE_MS);
    const files = `the broker's files of ${upkeep.topic("events")}, partition ${this.partition}`;
    const events: Remainder =
      closing?.upTo === undefined && closing?.notBefore !== undefined
        ? {
            where: `${files}, provided that an archiver runs: this account may not shorten segment.ms`,
            until: closing.notBefore + delayMs,
          }
        : closing
          ? { where: `${files}, until an auditor and an archiver have run` }
          : { where: files, until: Date.now() + delayMs };
    return [events, ...this.unreached.values()];
  }

  private async head(afresh?: "afresh"): Promise<Head> {
    if (afresh || !this.known) this.known = await this.setup.archive.head(this.partition);
    return this.known;
  }

  private async commit(head: Head, changed: Segment[], notes: Notes): Promise<void> {
    const { archive } = this.setup;
    const catalog = archive.catalog(this.partition);
    const mustSweep = this.mayHaveOrphans;
    [this.known, this.mayHaveOrphans] = [undefined, true];
    const committed = await catalog.commit(head, changed, notes);
    const last = head.segments.at(-1);
    if (mustSweep) await catalog.sweep();
    else if (last && changed[0]?.from === last.from)
      for (const kind of ["segments", "indexes"] as const)
        await archive.store.delete(catalog.pathOf(kind, last.name));
    [this.known, this.mayHaveOrphans, this.hasUploaded] = [committed, false, false];
    await archive.head(this.partition);
  }

  private unlessOvertaken<Result>(head: Head, work: Promise<Result>): Promise<Result> {
    return work.catch(async (error) => {
      this.mayHaveOrphans = true;
      throw hasCode(error, "halted") && (await this.head("afresh")).generation > head.generation
        ? new Overtaken()
        : error;
    });
  }

  /** Archives up to a signed checkpoint, if there is one ahead. */
  private async extend(): Promise<void> {
    const { partition, setup } = this;
    const { archive, upkeep } = setup;
    const { log } = setup.backend;
    const { ledger } = log.created;
    // First, since one that is signed after the log's end was read would look like a truncation.
    const checkpoints = (await setup.checkpoints()).filter(
      (it) => it.ledger === ledger && it.partition === partition,
    );
    if (!checkpoints.some(({ size }) => size > ((this.known && notesOf(this.known).tree?.size) ?? 0))) return;
    const [head, end] = [await this.head("afresh"), await log.end(partition)];
    const notes = notesOf(head);
    const tree = new PartitionTree({ ledger, partition }, checkpoints, notes.tree, notes.control);
    const sizes = checkpoints
      .map(({ size }) => size)
      .filter((size) => size > tree.size && size - tree.size <= end - reachOf(head))
      .sort((a, b) => a - b);
    const size = sizes.find((it) => it - tree.size >= COMMIT_RECORDS) ?? sizes.at(-1);
    if (size === undefined) return;
    this.hasUploaded = true;
    const segments = await this.unlessOvertaken(head, copyOn({ log, archive, head, tree, end, size }));
    if (tree.contradiction || tree.proven !== size) {
      const why = tree.contradiction ?? tree.shortfall;
      throw new LedgerError(
        "halted",
        `nothing was archived or deleted; run "handoff verify". ${why?.message}`,
      );
    }
    await upkeep.announce(archive.store.address);
    await this.commit(head, segments, { ...notes, tree: tree.progress, control: tree.control.state });
  }

  /** Whether the segment that held this record was closed long ago, and lies before the topic's start. */
  private async hasRolledPast({
    offset,
    loggedAt,
  }: Pick<RawRecord, "offset" | "loggedAt">): Promise<boolean> {
    const { partition, setup } = this;
    const start = await setup.upkeep.start(partition);
    const takenAt = await setup.upkeep.takenAt(partition, start, await setup.backend.log.end(partition));
    return offset < start && (takenAt ?? 0) - loggedAt > (await this.segmentMs());
  }

  private async segmentMs(): Promise<number> {
    return Number((await this.setup.upkeep.configs("events")).get("segment.ms") ?? 7 * 86_400_000);
  }

  private async closeSegment(): Promise<void> {
    const { partition, setup } = this;
    const { log } = setup.backend;
    const { closing, floor = 0 } = notesOf(await this.head());
    if (!closing) return;
    if (closing.upTo !== undefined) {
      if (!(await this.secure(closing.upTo))) return;
      const latest = await this.head();
      if (notesOf(latest).closing?.upTo !== closing.upTo) return;
      await this.trim(closing.upTo);
      return this.commit(latest, [], { ...notesOf(latest), closing: undefined, closedBefore: closing.upTo });
    }
    if (Date.now() < (closing.notBefore ?? 0)) return;
    await this.trim(floor);
    // The partition's first record, said again, has no effect.
    const write = () =>
      log.append(partition, [{ key: null, bytes: log.encode({ ...log.created, partition }) }]);
    const isRolled =
      closing.notBefore === undefined
        ? await setup.upkeep.roll("events", write)
        : await write().then(() => true);
    const { since } = closing;
    const next = isRolled
      ? { since, upTo: await log.end(partition) }
      : { since, notBefore: since + (await this.segmentMs()) };
    // A roll takes seconds, in which two archivers would otherwise overtake each other every time.
    const latest = await this.head("afresh");
    const now = notesOf(latest);
    if (now.closing?.since === since && now.closing.upTo === undefined)
      await this.commit(latest, [], { ...now, closing: next });
  }

  private async trim(wanted: number): Promise<void> {
    const { partition, setup } = this;
    if (wanted <= this.trimmed) return;
    this.trimmed = await setup.upkeep.start(partition);
    if (wanted <= this.trimmed) return;
    // The archive must say so now, and not a minute ago.
    const before = Math.min(wanted, reachOf(await setup.archive.head(partition)));
    if (before <= this.trimmed) return;
    await setup.upkeep.announce(setup.archive.store.address);
    await setup.upkeep.trim(partition, before);
    this.trimmed = before;
  }

  /** Spans that were deleted earlier may still be in the open segment, so that is closed whether or not any wait. */
  private async forgetSpans(tags: string[]): Promise<void> {
    const { partition } = this;
    const { backend, upkeep } = this.setup;
    const topic = upkeep.topic("spans");
    try {
      if (tags.length === 0 || !(await backend.spans.isInUse())) return;
      await dropSpans(backend, partition, tags);
      const mark = () => backend.spans.append(partition, [{ key: null, bytes: Buffer.alloc(0) }]);
      const isRolled = await upkeep.roll("spans", mark);
      await dropSpans(backend, partition, tags);
      const where = `the broker's files of ${topic}, partition ${partition}, if the run came as a trace`;
      const delayMs = BROKER_CHECK_MS + FILE_DELETE_MS;
      this.unreached.set(
        "spans",
        isRolled
          ? { where, until: Date.now() + delayMs }
          : { where: `${where}, for as long as its retention.ms: this account may not shorten segment.ms` },
      );
    } catch (error) {
      if (!hasCode(error, "invalid-setting")) throw error;
      const where = `${topic}, if it exists and the run came as a trace, for as long as its retention.ms`;
      this.unreached.set("spans", { where: `${where}: ${error.message}` });
    }
  }

  private async compact(kind: "violations" | "snapshots", write: () => Promise<void>): Promise<void> {
    const { upkeep } = this.setup;
    const files = `the run's name and ids in the broker's files of ${upkeep.topic(kind)}`;
    const remainder = (await upkeep.roll(kind, write))
      ? { where: files, until: Date.now() + BROKER_CHECK_MS }
      : { where: `${files}, until the broker next compacts it: this account may not shorten segment.ms` };
    this.unreached.set(kind, remainder);
  }
}
