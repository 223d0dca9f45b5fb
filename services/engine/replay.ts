// The log as lines: numbered, timed, and without the text of what was redacted or erased.

import { ERASED_TYPE, UNREADABLE_TYPE } from "../ledger/file-fold.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { logLine } from "../ledger/lines.js";
import { withPieces } from "../ledger/pieces.js";
import { type Readable, replayedForm } from "../ledger/reading.js";
import type { Log } from "../storage/log.js";
import { loggedBytes } from "../storage/rows.js";
import { leafOf } from "./leaves.js";
import { type LogRecord, readRecord } from "./records.js";
import { type ScanRange, scanPartition } from "./scan.js";
import { WarrantIndex } from "./warrant-index.js";

export interface Replayed {
  record: LogRecord;
  line: JsonObject;
}

/** Its share of the time, for showing progress. */
const FIRST_PASS = 0.25;

/** A redaction or a warrant comes after its target, so a first pass finds them. It hashes only the runs that have one. */
async function lookAhead(log: Log, range: ScanRange) {
  const { partition, end, runs } = range;
  const redacted = new Map<string, Set<string>>();
  const warrants = new WarrantIndex();
  for await (const { records, next } of log.read(partition, 0, end, runs && new Set([null, ...runs]))) {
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

/** In log order, a batch at a time. */
export async function* replayPartition(log: Log, range: ScanRange): AsyncGenerator<Replayed[]> {
  const { partition } = range;
  const { redacted, warrants } = await lookAhead(log, range);
  const batch: Replayed[] = [];
  const add = (record: LogRecord, form: JsonObject, seq?: number): void => {
    const { key, offset, state, loggedAt } = record;
    // A run is gone for readers once its erasure is ordered, though its records take a moment longer.
    if (state === "erased" || (key && warrants.control.custody.isErased(key))) {
      const leaf = Buffer.from(leafOf(partition, record), "hex").toString("base64");
      batch.push({
        record,
        line: { type: ERASED_TYPE, partition, offset, leaf, warrant: warrants.warrantFor(offset) },
      });
    } else batch.push({ record, line: logLine(form, seq, loggedAt) });
  };
  const reached = (offset: number): void =>
    range.reached?.(range.end * FIRST_PASS + offset * (1 - FIRST_PASS));
  const scan = scanPartition(
    log,
    { ...range, reached },
    {
      text: "drop-text",
      other(step) {
        const { record } = step;
        if (step.kind !== "unreadable") return add(record, step.kind === "control" ? step.event : {});
        const { key, offset } = record;
        const bytes = loggedBytes(record).toString("base64");
        add(record, { type: UNREADABLE_TYPE, partition, offset, problem: step.problem, key, bytes });
      },
      event({ record, event, applied }) {
        const form = replayedForm(
          record.reading as Readable,
          redacted.get(event.run)?.has(event.id) ?? false,
          applied.status === "conflicting",
        );
        add(record, form, applied.status === "taken" ? applied.entry.seq : undefined);
      },
    },
  );
  for await (const _ of scan) yield batch.splice(0).sort((a, b) => a.record.offset - b.record.offset);
}
