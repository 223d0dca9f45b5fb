// Folds a worker's records into their runs, and gives the service each step. It commits nothing.
import { assert } from "../ledger/assert.js";
import type { Control } from "../ledger/control.js";
import { type Folded, foldRecord, warrantIn } from "../ledger/fold.js";
import type { RawRecord } from "../storage/log.js";
import type { Fault } from "../storage/quarantine.js";
import type { Ordered } from "./erasure.js";
import { failureOf, type Inquest, isNoRunsFault, pieceOf, placeOfError } from "./inquest.js";
import type { Measured } from "./measurer.js";
import type { OpenRun, Reload } from "./open-run.js";
import type { PartitionRuns } from "./partition-runs.js";
import { type LogRecord, RECORDS_AT_ONCE, readRecord, runsOf, slices } from "./records.js";
import type { PartitionService } from "./service.js";
import { extendSpans } from "./spans.js";
import type { WorkerSetup } from "./worker-setup.js";

/** What the fold needs of its worker. */
interface Owner {
  control: Control;
  service: PartitionService;
  inquest: Inquest;
  runs: PartitionRuns;
  /** Where the slice at hand starts. */
  offset(): number;
  buffer(reload: Reload, record: LogRecord): void;
}

export class PartitionFold {
  /** The warrants in the slice at hand, until the worker takes them. */
  readonly warrants: Ordered[] = [];
  /** Until a commit has stored the change. */
  controlChanged = false;
  lastLoggedAt = 0;

  constructor(
    private readonly setup: WorkerSetup,
    private readonly owner: Owner,
  ) {}

  /** Folds new records. One that `isDoubtful` comes alone, and is noted for the inquest. */
  async take(records: RawRecord[], measured: Measured | undefined, isDoubtful: boolean): Promise<void> {
    const { log, partition } = this.setup;
    const { runs, service, inquest } = this.owner;
    const openOf = ({ key }: RawRecord): OpenRun | undefined =>
      key === null ? undefined : runs.inMemory.get(key);
    for (const slice of slices(records, () => RECORDS_AT_ONCE)) {
      await runs.open(runsOf(slice));
      // Reading them may be what kills the process, so those of a run that is set aside are read only if they must be.
      const wanted = slice.filter((raw) => {
        const open = openOf(raw);
        if (open?.isAside) extendSpans(open.spans, raw.offset);
        return !open?.isAside || service.record;
      });
      const decoded = await log.decode(partition, wanted);
      const [first] = wanted;
      const piece = first && isDoubtful ? pieceOf(openOf(first), "fold", first.offset) : undefined;
      await inquest.attempt(piece, () => {
        for (const [index, raw] of wanted.entries()) {
          try {
            this.route(readRecord(log, partition, raw, decoded[index], measured?.(raw)), raw);
          } catch (error) {
            this.blame(openOf(raw), raw.offset, error);
          }
        }
      });
    }
  }

  /** Folds records that were reloaded or buffered, and so lie behind the partition's offset. */
  takeLate<Raw extends RawRecord>(
    open: OpenRun,
    records: Raw[],
    pendingFrom: number,
    read: (raw: Raw, index: number) => LogRecord,
  ): Promise<void> {
    const { control, inquest } = this.owner;
    const piece = pieceOf(open, "fold", records[0]?.offset ?? 0, records.at(-1)?.offset);
    return inquest.attempt(piece, () => {
      for (const [index, raw] of records.entries()) {
        if (open.isAside || open.isErased) return;
        try {
          const folded = foldRecord(control, read(raw, index), () => open.run);
          if (folded?.kind !== "event") continue;
          this.noteActivity(open, raw);
          if (raw.offset >= pendingFrom) this.deliver(folded);
          this.weigh(open, folded);
        } catch (error) {
          this.blame(open, raw.offset, error);
        }
      }
    });
  }

  /** `raw` is what the journal keeps, so that what `record` was decoded to can be collected at once. */
  private route(record: LogRecord, raw: RawRecord): void {
    const { control, service, runs } = this.owner;
    this.lastLoggedAt = record.loggedAt;
    service.record?.(record);
    let open: OpenRun | undefined;
    const folded = foldRecord(control, record, (id) => {
      open = runs.inMemory.get(id);
      assert(open, "a record's run is opened first, and stays pinned until the commit");
      extendSpans(open.spans, record.offset);
      open.uncommitted.push(raw);
      this.noteActivity(open, record);
      if (open.reload && !open.isAside) this.owner.buffer(open.reload, record);
      return open.isWhole ? open.run : undefined;
    });
    if (folded?.kind === "control") this.controlChanged ||= folded.result.status === "taken";
    const warrant = warrantIn(folded);
    if (warrant) this.warrants.push({ warrant, record, control });
    if (folded) this.deliver(folded);
    if (open && folded) this.weigh(open, folded);
  }

  private noteActivity(open: OpenRun, { offset, loggedAt }: RawRecord): void {
    const { readyAt, idleMs = 0 } = this.setup;
    open.activeAt = Math.max(open.activeAt, loggedAt);
    open.dormant &&= offset < readyAt && loggedAt < Date.now() - idleMs;
  }

  private weigh(open: OpenRun, folded: Folded<LogRecord>): void {
    if (folded.kind !== "event" || folded.applied.status !== "taken") return;
    open.took(folded.record, folded.applied.effect);
    const allowedBytes = this.setup.memory.mostRunBytes;
    if (open.eventBytes <= allowedBytes) return;
    this.setAside(open, { cause: "too-large", stage: "fold", offset: folded.record.offset, allowedBytes });
  }

  private deliver(folded: Folded<LogRecord>): void {
    if (folded.kind === "event") this.owner.service.event(folded);
    else this.owner.service.other?.(folded);
  }

  /** For an error in folding a record. It returns only if the worker can go on. */
  private blame(open: OpenRun | undefined, offset: number, error: unknown): void {
    if (!open || !this.owner.service.passOver || isNoRunsFault(error))
      throw failureOf(pieceOf(open, "fold", offset), error);
    if (!open.isAside)
      this.setAside(open, { cause: "error", stage: "fold", offset, error: placeOfError(error) });
  }

  private setAside(open: OpenRun, fault: Fault): void {
    const { owner } = this;
    open.setAside(open.reload?.pendingFrom ?? owner.runs.pending.get(open.id) ?? owner.offset(), fault);
  }
}
