// The log as lines: numbered, timed, and without the text of what was redacted or erased.

import { Control } from "../ledger/control.js";
import { ERASED_TYPE, UNREADABLE_TYPE } from "../ledger/file-fold.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { logLine } from "../ledger/lines.js";
import { withPieces } from "../ledger/pieces.js";
import { type Readable, replayedForm } from "../ledger/reading.js";
import type { Log } from "../storage/log.js";
import { loggedBytes } from "../storage/rows.js";
import { leafOf } from "./leaves.js";
import { type LogRecord, readRecord } from "./records.js";
import type { Resumption } from "./resumption.js";
import { type ScanRange, scanOn, scanPartition, scratchWorkers } from "./scan.js";
import type { OtherStep, Step } from "./service.js";
import { WarrantIndex } from "./warrant-index.js";
import type { PartitionWorker } from "./worker.js";

export interface Replayed {
  record: LogRecord;
  line: JsonObject;
}

/** Its share of the time, for showing progress. */
const FIRST_PASS = 0.25;

/** A redaction or a warrant comes after its target, so a first pass finds them. It hashes only the runs that have one. */
async function lookAhead(log: Log, range: ScanRange, from: number, control: Control) {
  const { partition, end, runs } = range;
  const redacted = new Map<string, Set<string>>();
  const warrants = new WarrantIndex(undefined, control);
  for await (const { records, next } of log.read(partition, from, end, runs && new Set([null, ...runs]))) {
    range.reached?.(next * FIRST_PASS);
    const decoded = await log.decode(partition, records);
    for (const [index, raw] of records.entries()) {
      const { value } = decoded[index] ?? {};
      if (raw.key === null) warrants.add(readRecord(log, partition, raw, decoded[index]));
      else if (isObject(value) && value.type === "redaction") redacted.set(String(value.run), new Set());
    }
  }
  if (redacted.size === 0) return { redacted, warrants };
  const scan = scanPartition(
    log,
    { partition, end, runs: [...redacted.keys()] },
    {
      text: "drop-text",
      event({ run, applied }) {
        if (applied.status !== "taken") return;
        // A piece may be logged after its turn was redacted.
        for (const target of applied.effect.redacted ?? [applied.entry])
          if (target.isRedacted()) for (const { id } of withPieces(target)) redacted.get(run.id)?.add(id);
      },
    },
  );
  for await (const _ of scan);
  return { redacted, warrants };
}

/** One partition's lines, in log order. */
export class PartitionReplay {
  private readonly worker: PartitionWorker;
  private readonly batch: Replayed[] = [];
  private ahead: Awaited<ReturnType<typeof lookAhead>>;

  constructor(
    private readonly log: Log,
    private readonly partition: number,
    private readonly choice: Pick<ScanRange, "runs" | "withErased" | "without">,
    resumed?: Resumption,
  ) {
    const control = new Control(structuredClone(resumed?.control));
    this.ahead = { redacted: new Map(), warrants: new WarrantIndex(undefined, control) };
    const service = { text: "drop-text", other: this.other, event: this.event } as const;
    this.worker = scratchWorkers(log, service.text)(partition, service, choice.without, resumed);
  }

  /** From where the last call ended, a batch at a time. */
  async *upTo(
    end: number,
    show?: ScanRange["reached"],
  ): AsyncGenerator<{ batch: Replayed[]; reached: number }> {
    const { log, partition, worker } = this;
    const range = { ...this.choice, partition, end };
    this.ahead = await lookAhead(
      log,
      { ...range, ...(show && { reached: show }) },
      worker.offset,
      this.ahead.warrants.control,
    );
    for await (const reached of scanOn(log, range, worker)) {
      show?.(end * FIRST_PASS + reached * (1 - FIRST_PASS));
      yield { batch: this.batch.splice(0).sort((a, b) => a.record.offset - b.record.offset), reached };
    }
  }

  stop(): Promise<void> {
    return this.worker.stop();
  }

  private readonly other = (step: OtherStep): void => {
    const { record } = step;
    if (step.kind !== "unreadable") return void this.add(record, step.kind === "control" ? step.event : {});
    const { key, offset } = record;
    const bytes = loggedBytes(record).toString("base64");
    this.add(record, {
      type: UNREADABLE_TYPE,
      partition: this.partition,
      offset,
      problem: step.problem,
      key,
      bytes,
    });
  };

  private readonly event = ({ record, event, run, applied }: Step): void => {
    // A retry may come long after the redaction of what it repeats.
    const isRedacted =
      this.ahead.redacted.get(event.run)?.has(event.id) || run.entries.get(event.id)?.isRedacted();
    const form = replayedForm(
      record.reading as Readable,
      isRedacted ?? false,
      applied.status === "conflicting",
    );
    this.add(record, form, applied.status === "taken" ? applied.entry.seq : undefined);
  };

  private add(record: LogRecord, form: JsonObject, seq?: number): void {
    const { partition, batch } = this;
    const { warrants } = this.ahead;
    const { key, offset, state, loggedAt } = record;
    // A run is gone for readers once its erasure is ordered, though its records take a moment longer.
    if (state === "erased" || (key && warrants.control.custody.isErased(key))) {
      const leaf = Buffer.from(leafOf(partition, record), "hex").toString("base64");
      batch.push({
        record,
        line: { type: ERASED_TYPE, partition, offset, leaf, warrant: warrants.warrantFor(offset) },
      });
    } else batch.push({ record, line: logLine(form, seq, loggedAt) });
  }
}

export async function* replayPartition(log: Log, range: ScanRange): AsyncGenerator<Replayed[]> {
  const { partition, end, reached, ...choice } = range;
  const replay = new PartitionReplay(log, partition, choice);
  try {
    for await (const { batch } of replay.upTo(end, reached)) yield batch;
  } finally {
    await replay.stop();
  }
}
