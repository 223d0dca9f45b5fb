// Replaces redacted records by their outlines.
import { type Flag, type Surveyed, survey } from "../auditor/survey.js";
import { type LogRecord, readRecord } from "../engine/records.js";
import type { RunEvent } from "../ledger/events.js";
import { isControl } from "../ledger/events.js";
import { isOutline } from "../ledger/format/hash.js";
import { isRedactable } from "../ledger/item-types.js";
import { mergeRanges } from "../ledger/ranges.js";
import { replayedForm } from "../ledger/reading.js";
import type { RawRecord } from "../storage/log.js";
import { decodeRow, rowOf } from "../storage/rows.js";
import { ledgerRedaction, logSigned } from "./orders.js";
import type { Workplace } from "./workplace.js";

const FOUND_AT_ONCE = 200;

export interface TextRemoved {
  /** The runs that a hold keeps as they are. */
  held: Set<string>;
  /** By run, the ids that are redacted. */
  ids: Map<string, string[]>;
  /** How many records have no outline that reads back as they do, and so stay whole. */
  kept: number;
}

/** What an audit of the outlines would no longer find is logged first. */
function notesOf(whole: Surveyed, shrunk: Surveyed | undefined, target: string): RunEvent[] {
  const keyOf = ({ code, offset }: Flag): string => `${code} ${offset}`;
  const still = new Set(shrunk?.flags.map(keyOf));
  const lost = whole.flags.flatMap((flag) => {
    const { code, event, message, related } = flag;
    return event === null || still.has(keyOf(flag)) ? [] : [{ code, event, message, related }];
  });
  const why = "An audit found this in text that is about to be removed.";
  const notes: RunEvent[] = [];
  while (lost.length > 0)
    notes.push(ledgerRedaction(whole.run.id, { target, why, found: lost.splice(0, FOUND_AT_ONCE) }));
  return notes;
}

/** It reads the runs up to `to`. */
export async function removeText(
  place: Workplace,
  runs: string[],
  to: number,
  isOrdered: boolean,
): Promise<TextRemoved> {
  const { log, partition, control, state, vault } = place;
  const { offset: projected, stubs } = await state.locate(partition, runs);
  const within = mergeRanges([...stubs.flatMap((stub) => stub?.spans ?? []), [projected, to]]);
  const reading = { log, partition, control, to, within };
  const statuses = new Map<number, string>();
  const wholes = await survey(runs, {
    ...reading,
    after({ offset }, step) {
      if (step?.kind === "event" && step.applied.status !== "taken")
        statuses.set(offset, step.applied.status);
    },
  });
  const result: TextRemoved = { held: new Set(), ids: new Map(), kept: 0 };
  for (const [name, { run }] of wholes) {
    const ids = [...run.entries.values()].flatMap((entry) => (entry.isRedacted() ? entry.id : []));
    if (ids.length === 0 || control.custody.isErased(name)) continue;
    if (control.custody.holdOn(name, run.start?.event.labels)) result.held.add(name);
    else result.ids.set(name, ids);
  }

  const rows: RawRecord[] = [];
  const shrink = (record: LogRecord): LogRecord => {
    const { reading: whole, offset } = record;
    const { event } = whole;
    if (!event || isControl(event) || isOutline(whole) || !isRedactable(event.type)) return record;
    if (!wholes.get(event.run)?.run.entries.get(event.id)?.isRedacted()) return record;
    const form = replayedForm(whole, true, statuses.get(offset) === "conflicting");
    const row = rowOf(partition, record, "outline", { event: form });
    const outline = readRecord(log, partition, row, decodeRow(partition, row));
    // A record that had no effect for a bad field would have one without that field.
    const isAlike =
      outline.reading.event && outline.reading.hash === whole.hash && statuses.get(offset) !== "malformed";
    if (isAlike) rows.push(row);
    else result.kept += 1;
    return isAlike ? outline : record;
  };
  const shrunk = await survey(result.ids.keys(), { ...reading, before: shrink });
  const changed = new Set(rows.map(({ key }) => key));
  const notes = [...wholes].flatMap(([name, whole]) =>
    changed.has(name) ? notesOf(whole, shrunk.get(name), result.ids.get(name)?.[0] ?? "") : [],
  );
  await logSigned(place, notes);
  if (rows.length > 0) await vault.replace(rows, isOrdered);
  return result;
}
