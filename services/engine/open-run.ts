// A run in a worker's memory.
import type { Range } from "../ledger/ranges.js";
import { type Effect, Run } from "../ledger/run.js";
import type { RunSize } from "../ledger/run-size.js";
import type { RawRecord } from "../storage/log.js";
import type { Fault } from "../storage/quarantine.js";
import { MOST_JOURNAL_BYTES, type RunChange } from "../storage/state.js";
import { type Evictable, weightOf } from "./memory.js";
import type { LogRecord } from "./records.js";
import type { PartitionService } from "./service.js";

/** A fleet of short runs is mostly this. */
const EMPTY_RUN_BYTES = 14 * 1024;

export interface Reload {
  /** Records that came during the reload, and are folded after it. Absent once they are too many to keep. */
  buffered: LogRecord[] | undefined;
  bufferedBytes: number;
  /** The service is given the run's records from this offset on. The effects of earlier ones are stored. */
  pendingFrom: number;
}

export class OpenRun implements Evictable {
  run: Run;
  /** Roughly what its events take in memory. */
  eventBytes = 0;
  activeAt = 0;
  /** Records since the last commit. */
  uncommitted: RawRecord[] = [];
  /** Set until `run` holds its whole history. */
  reload: Reload | undefined;
  /** The store does not hold it as active, and all its records are old, so it is stored as retired. */
  dormant = false;
  /** Set while it is in quarantine: the first offset that the service may not have seen. Only its spans still grow. */
  asideFrom: number | undefined;
  /** Why it is set aside, until a commit has taken that. */
  fault: Fault | undefined;
  /** A reload that is under way then stops. */
  isErased = false;
  /** Its journal holds text that was redacted. */
  private isJournalStale = false;
  private readonly size: RunSize = { events: 0, bytes: 0 };

  constructor(
    readonly id: string,
    readonly spans: Range[],
    private readonly text: PartitionService["text"],
    readonly evict: () => void,
  ) {
    this.run = new Run(id, text);
  }

  get bytes(): number {
    return EMPTY_RUN_BYTES + this.eventBytes;
  }

  get isAside(): boolean {
    return this.asideFrom !== undefined;
  }

  get isWhole(): boolean {
    return !this.reload && !this.isAside;
  }

  get isFinished(): boolean {
    return this.run.finishedAt <= this.run.seq;
  }

  get lastOffset(): number {
    return this.spans.at(-1)?.[1] ?? -1;
  }

  /** Counts a record that took a `seq`. */
  took(record: LogRecord, { redacted }: Effect): void {
    this.isJournalStale ||= redacted !== undefined;
    this.size.events += 1;
    this.size.bytes += record.bytes.length;
    this.eventBytes += weightOf(record, this.text);
  }

  /** Lets go of all that it holds. */
  setAside(from: number, fault: Fault): void {
    this.asideFrom = from;
    this.fault = fault;
    this.run = new Run(this.id, this.text);
    this.eventBytes = 0;
  }

  takeChange(pendingFrom: number | undefined): RunChange {
    const { id, spans, fault, uncommitted, isWhole } = this;
    this.uncommitted = [];
    this.fault = undefined;
    const isRetired = this.dormant || this.isAside;
    const needsNoJournal = isRetired || (isWhole && this.isFinished) || this.size.bytes > MOST_JOURNAL_BYTES;
    // A journal holds only records as they were logged.
    const isUnfit = this.isJournalStale || uncommitted.some(({ state }) => state !== undefined);
    this.isJournalStale = false;
    return {
      run: id,
      spans,
      activeAt: isRetired ? undefined : this.activeAt,
      pendingFrom,
      journal: needsNoJournal || isUnfit ? "drop" : uncommitted,
      size: isWhole ? { ...this.size } : undefined,
      fault,
    };
  }
}
