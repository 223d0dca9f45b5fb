// Which runs of a partition a bundle holds. Each is whole, since its numbering and its redactions need all of it.
import { type Label, runsWithLabel } from "../engine/labels.js";
import type { ScanRange } from "../engine/scan.js";
import { WarrantIndex } from "../engine/warrant-index.js";
import { labelTag, runTag } from "../ledger/custody.js";
import { hasWindow, inWindow } from "../ledger/scope.js";
import type { Log } from "../storage/log.js";

export interface Selection {
  run?: string | undefined;
  label?: Label | undefined;
  since?: number | undefined;
  until?: number | undefined;
}

export interface Selected extends ScanRange {
  /** With `runs`: whether the erased record at this offset belongs to the bundle. */
  hasGap?(offset: number): boolean;
}

/** An erased record has no time, so it counts if the nearest records that have one leave that open. */
async function inPeriod(
  log: Log,
  { partition, end }: ScanRange,
  { since = -Infinity, until = Infinity }: Selection,
) {
  const runs = new Set<string>();
  let [after, before] = [-1, Infinity];
  for await (const { records } of log.read(partition, 0, end))
    for (const { key, offset, loggedAt, state } of records) {
      if (state === "erased") continue;
      if (key && inWindow({ since, until }, loggedAt)) runs.add(key);
      if (loggedAt < since) after = offset;
      if (loggedAt > until) before = Math.min(before, offset);
    }
  return { runs, isBetween: (offset: number): boolean => after < offset && offset < before };
}

export async function select(log: Log, range: ScanRange, selection: Selection): Promise<Selected> {
  const { partition, end } = range;
  const { ledger } = log.created;
  const { run, label } = selection;
  if (run === undefined && !label && !hasWindow(selection)) return range;
  const period = hasWindow(selection) ? await inPeriod(log, range, selection) : undefined;
  const named = run === undefined ? label && (await runsWithLabel(log, partition, end, label)) : [run];
  const runs = named?.filter((it) => period?.runs.has(it) ?? true) ?? [...(period?.runs ?? [])];
  const [tag, byLabel] = [run !== undefined && runTag(ledger, run), label && labelTag(ledger, ...label)];
  const index = new WarrantIndex(
    (warrant, entry) => entry.run === tag || (byLabel !== undefined && warrant.label === byLabel),
  );
  const warrants = named && (await WarrantIndex.of(log, partition, end, index));
  const hasGap = (offset: number): boolean =>
    (!warrants || warrants.warrantFor(offset) !== undefined) && (period?.isBetween(offset) ?? true);
  return { ...range, runs, withErased: !warrants?.isEmpty, hasGap };
}
