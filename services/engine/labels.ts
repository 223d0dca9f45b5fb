// Finds runs by their labels, which only their starts state.

import type { Labels } from "../ledger/custody.js";
import { LedgerError } from "../ledger/errors.js";
import { isObject } from "../ledger/format/canonical.js";
import { quote } from "../ledger/names.js";
import type { Log } from "../storage/log.js";
import { readRecords } from "./records.js";

export type Label = [name: string, value: string];

/** `field` is what its user calls the place where the text was given. */
export function parseLabel(text: string, field = "--label"): Label {
  const at = text.indexOf("=");
  if (at > 0) return [text.slice(0, at), text.slice(at + 1)];
  throw new LedgerError("invalid-input", `${field} must look like name=value, and is ${quote(text)}`);
}

export const hasLabel = (labels: Labels | undefined, [name, value]: Label): boolean =>
  labels !== undefined && Object.hasOwn(labels, name) && labels[name] === value;

/** Every start with labels. One that had no effect is among them, so whoever acts on a run must fold it. */
export async function* labelledRuns(
  log: Log,
  partition: number,
  end: number,
): AsyncGenerator<[run: string, labels: Labels]> {
  for await (const batch of log.read(partition, 0, end)) {
    const records = batch.records.filter((it) => it.key && !log.turnSchema?.(it));
    const decoded = await log.decode(partition, records);
    const starts = records.filter((_, at) => {
      const value = decoded[at]?.value;
      return isObject(value) && value.type === "run.started";
    });
    for (const {
      reading: { event },
    } of await readRecords(log, partition, starts))
      if (event?.type === "run.started" && event.labels) yield [event.run, event.labels];
  }
}

export async function runsWithLabel(
  log: Log,
  partition: number,
  end: number,
  label: Label,
): Promise<string[]> {
  const runs = new Set<string>();
  for await (const [run, labels] of labelledRuns(log, partition, end))
    if (hasLabel(labels, label)) runs.add(run);
  return [...runs];
}
