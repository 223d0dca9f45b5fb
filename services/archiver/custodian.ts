// Follows one partition behind the projector and the auditor, and makes its redactions and erasures real.
// Every job may be done twice, by two processes at once, so a crash at any point costs only time.
import { recordsAt } from "../engine/erasure.js";
import { type LogRecord, readRecord, readRecords } from "../engine/records.js";
import { Control, type ControlState } from "../ledger/control.js";
import { runTag } from "../ledger/custody.js";
import { foldRecord, warrantIn } from "../ledger/fold.js";
import { isObject } from "../ledger/format/canonical.js";
import type { Keyring } from "../ledger/format/signature.js";
import { continuedId, LEDGER_ACTOR } from "../ledger/names.js";
import { keptMs } from "../ledger/retention.js";
import type { Backend } from "../storage/backend.js";
import type { Decoded, RawRecord } from "../storage/log.js";
import { type Expiring, sweep } from "./expiry.js";
import { removeRuns, warrantLate } from "./remove-runs.js";
import { removeText } from "./remove-text.js";
import type { Vault } from "./vault.js";
import type { Workplace } from "./workplace.js";

const [MOST_JOBS, MOST_READ] = [200, 100_000];
/** Progress with no job in it is saved after this many records. */
const SAVE_RECORDS = 10_000;
/** A retry may bring redacted text back, so the ids of this many of the latest are watched for. */
const WATCHED_IDS = 5000;
const LONGEST_SWEEP_PAUSE_MS = 3_600_000;
/** A warrant is judged by the broker's clock, which may be behind this one. */
const CLOCK_SKEW_MS = 600_000;
const EXPIRING: Expiring[] = ["runs", "text"];

/** It names no run, so it need not be erased. */
interface Progress {
  /** The records before this are done with, or are among the jobs. */
  offset: number;
  control: ControlState;
  /** The offsets of records that call for work. */
  jobs: number[];
  /** Those that wait for a hold's release. */
  held: number[];
  /** The tag of each run, and of its id. */
  watched: [run: string, id: string][];
  /** Where the next sweep starts, where the last did, and where the first that a hold may have stopped did. */
  sweeps: Record<Expiring, { next: number; last: number; heldFrom?: number | undefined }>;
}

/** A piece has its turn's. */
const idTag = (run: string, id: string): string => runTag(run, continuedId(id) ?? id).slice(0, 16);

const fresh = (): Progress => ({
  offset: 0,
  control: { adoptions: [] },
  jobs: [],
  held: [],
  watched: [],
  sweeps: { text: { next: 0, last: 0 }, runs: { next: 0, last: 0 } },
});

export interface Charge {
  backend: Backend;
  partition: number;
  vault: Vault;
  keys: Keyring;
  /** Whether it also applies the policy's retention. */
  expires: boolean;
  /** A principal who can stand in for the ledger, to complete an erasure. */
  by?: string;
}

export class Custodian {
  private progress = fresh();
  private control = new Control(this.progress.control);
  private saved: (Pick<Progress, "offset"> & { rest: string }) | undefined;
  private jobsDone = 0;
  /** A sweep must know of all that the last one logged. */
  private sweptUpTo = 0;
  private readonly sweptAt: Record<Expiring, number> = { text: 0, runs: 0 };

  constructor(private readonly charge: Charge) {}

  /** All before this offset is done, or is held. */
  get offset(): number {
    return Math.min(this.progress.offset, ...this.progress.jobs.slice(0, 1));
  }

  get isHolding(): boolean {
    return this.progress.held.length > 0;
  }

  /** Does some work. "waiting" says that what is left needs a service, or time. */
  async step(): Promise<"busy" | "waiting" | "done"> {
    const { backend, partition, vault, expires } = this.charge;
    if (!this.saved) await this.load();
    const { progress, control } = this;
    const isKept = await vault.maintain(expires ? control.inForce?.policy : undefined);
    const [projected = 0, audited] = await Promise.all([
      backend.state.offsetOf("projector", partition),
      backend.state.offsetOf("auditor", partition),
    ]);
    // A folder may never have had an auditor.
    const passed = Math.min(projected, audited ?? (backend.kind === "embedded" ? Infinity : 0));
    await this.readOn(passed);
    let isBusy = progress.offset < passed;
    if (this.canShrink && progress.jobs.length > 0) {
      if (!(await vault.secure(progress.offset))) return "waiting";
      await this.work(await this.workplace());
      isBusy = true;
    } else if (this.canShrink && expires && !isBusy) isBusy = await this.expire();
    await this.save();
    return isBusy ? "busy" : isKept ? "done" : "waiting";
  }

  /** Release 1 may share a ledger of format 1, and could not read what has shrunk. */
  private get canShrink(): boolean {
    return this.control.format >= 2;
  }

  private async load(): Promise<void> {
    const stored = await this.charge.vault.load();
    if (stored) this.progress = JSON.parse(stored);
    this.control = new Control(this.progress.control);
    this.saved = { offset: this.progress.offset, rest: this.rest() };
  }

  private rest(): string {
    const { jobs, held, sweeps, watched } = this.progress;
    return JSON.stringify([jobs, held, sweeps, watched.at(-1), this.jobsDone]);
  }

  private async save(): Promise<void> {
    const [{ offset }, rest] = [this.progress, this.rest()];
    if (rest === this.saved?.rest && offset - this.saved.offset < SAVE_RECORDS) return;
    await this.charge.vault.save(JSON.stringify(this.progress));
    this.saved = { offset, rest };
  }

  private async readOn(to: number): Promise<void> {
    const { partition, backend } = this.charge;
    const { log } = backend;
    const { progress } = this;
    const [limit, watchedRuns] = [progress.offset + MOST_READ, new Set(progress.watched.map(([run]) => run))];
    const isFull = (): boolean => this.canShrink && progress.jobs.length >= MOST_JOBS;
    if (progress.offset >= to || isFull()) return;
    for await (const { records, next } of log.read(partition, progress.offset, to)) {
      const keys = new Set(watchedRuns.size > 0 ? records.map(({ key }) => key) : []);
      const watched = new Set(
        [...keys].filter((key) => key && watchedRuns.has(runTag(log.created.ledger, key))),
      );
      // Most records are turns, which call for nothing.
      const wanted = records.filter(
        (it) => it.state !== "erased" && (watched.has(it.key) || !log.turnSchema?.(it)),
      );
      const decoded = new Map((await log.decode(partition, wanted)).map((value, at) => [wanted[at], value]));
      for (const record of records) {
        if (this.callsForWork(record, decoded.get(record), watched.has(record.key)))
          progress.jobs.push(record.offset);
        progress.offset = record.offset + 1;
      }
      progress.offset = next;
      if (next >= limit || isFull()) return;
    }
  }

  private callsForWork(record: RawRecord, decoded: Decoded | undefined, isWatched: boolean): boolean {
    const { log } = this.charge.backend;
    const { key, offset, state } = record;
    if (key === null) return this.takeControl(readRecord(log, this.charge.partition, record, decoded));
    if (state === "erased") return false;
    if (this.control.custody.erasedAt(key) < offset) return true;
    const value = decoded?.value;
    if (!isObject(value)) return false;
    if (value.type === "redaction") return value.found == null;
    const id = isWatched && idTag(key, String(value.id));
    return id !== false && this.progress.watched.some(([, watched]) => watched === id);
  }

  private takeControl(record: LogRecord): boolean {
    const step = foldRecord(this.control, record);
    const { progress } = this;
    if (step?.kind !== "control" || step.result.status !== "taken") return false;
    for (const cursor of Object.values(progress.sweeps)) {
      if (step.event.type === "hold.placed") cursor.heldFrom ??= cursor.last;
      if (step.event.type !== "hold.released") continue;
      cursor.next = Math.min(cursor.next, cursor.heldFrom ?? Infinity);
      if (this.control.custody.holdsAt().length === 0) cursor.heldFrom = undefined;
    }
    if (step.event.type === "hold.released") progress.jobs.unshift(...progress.held.splice(0));
    return warrantIn(step) !== undefined;
  }

  /** A hold that was placed a moment ago must count, so this looks further than the services have. */
  private async workplace(): Promise<Workplace> {
    const { backend, partition, vault, keys, by = LEDGER_ACTOR } = this.charge;
    const { log, state } = backend;
    const control = new Control(structuredClone(this.control.state));
    for await (const { records } of log.read(
      partition,
      this.progress.offset,
      await log.end(partition),
      new Set([null]),
    ))
      for (const record of await readRecords(log, partition, records)) foldRecord(control, record);
    return { log, state, partition, vault, keys, by, control };
  }

  private async work(place: Workplace): Promise<void> {
    const { log, partition, control, vault } = place;
    const { progress } = this;
    const jobs = progress.jobs.slice(0, MOST_JOBS);
    const held: number[] = [];
    const [late, redacted, ordered] = [
      new Map<string, number>(),
      new Map<string, number>(),
      new Set<string>(),
    ];
    const records: LogRecord[] = [];
    for await (const raw of recordsAt(log, partition, jobs))
      records.push(...(await readRecords(log, partition, raw)));
    for (const record of records) {
      const { key, offset, reading, value } = record;
      const warrant = key === null ? (reading.fromFormat2 ?? reading).event : undefined;
      if (warrant?.type === "erasure.ordered") {
        if (await removeRuns(place, { warrant, record, control })) held.push(offset);
      } else if (key && control.custody.erasedAt(key) < offset) late.set(key, late.get(key) ?? offset);
      else if (key) {
        redacted.set(key, offset);
        if (!isObject(value) || value.actor !== LEDGER_ACTOR) ordered.add(key);
      }
    }
    if (late.size > 0)
      await warrantLate(place, [...late.keys()], [Math.min(...late.values()), progress.offset]);
    if (redacted.size > 0) {
      const removed = await removeText(place, [...redacted.keys()], progress.offset, ordered.size > 0);
      for (const run of removed.held) held.push(redacted.get(run) ?? 0);
      for (const run of ordered) this.watch(run, removed.ids.get(run) ?? []);
      if (ordered.size > 0) await vault.wipeState();
    }
    progress.jobs.splice(0, jobs.length);
    progress.held.push(...held);
    this.jobsDone += 1;
  }

  private watch(run: string, ids: string[]): void {
    const tag = runTag(this.charge.backend.log.created.ledger, run);
    const others = this.progress.watched.filter(([watched]) => watched !== tag);
    const own = ids.map((id): [string, string] => [tag, idTag(run, id)]);
    this.progress.watched = [...others, ...own].slice(-WATCHED_IDS);
  }

  /** Resolves with whether more is due already. */
  private async expire(): Promise<boolean> {
    const { progress } = this;
    for (const what of EXPIRING) {
      const periodMs = keptMs(this.control.inForce?.policy ?? {}, what);
      if (
        periodMs === Infinity ||
        Date.now() - this.sweptAt[what] < Math.min(LONGEST_SWEEP_PAUSE_MS, periodMs / 10)
      )
        continue;
      if (progress.offset < this.sweptUpTo) return false;
      const place = await this.workplace();
      // It would not know where to start again after a hold, or by which policy.
      if (JSON.stringify(place.control.state) !== JSON.stringify(this.control.state)) return false;
      const cursor = progress.sweeps[what];
      const before = Date.now() - periodMs - Math.min(CLOCK_SKEW_MS, periodMs / 20);
      const { next, hasMore } = await sweep(place, {
        what,
        before,
        from: cursor.next,
        seen: progress.offset,
      });
      if (next > cursor.next) Object.assign(cursor, { next, last: cursor.next });
      this.sweptUpTo = await place.log.end(place.partition);
      if (hasMore) return true;
      this.sweptAt[what] = Date.now();
    }
    return false;
  }
}
