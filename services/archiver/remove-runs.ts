// Carries out a warrant. It trusts nothing that the warrant says, and checks it as the auditor does.
import { flagOfErased } from "../auditor/kept-flags.js";
import { type Surveyed, survey } from "../auditor/survey.js";
import { entryFor, type Listed, omittedBy, readListed } from "../auditor/warrants.js";
import { expiryTime, isExpiry, type Ordered, placesOf, recordsAt } from "../engine/erasure.js";
import { listOffsets, offsetsOf, type WarrantedRun } from "../ledger/custody.js";
import { LedgerError } from "../ledger/errors.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import type { Violation } from "../ledger/violation.js";
import type { RawRecord } from "../storage/log.js";
import { erasedRow } from "../storage/rows.js";
import { leavesOf } from "./copy.js";
import { logSigned, warrantsFor } from "./orders.js";
import type { Workplace } from "./workplace.js";

/** What the entry leaves out, since it was logged while the warrant was being made, or the warrant is false. */
function correctionOf(ledger: string, entry: WarrantedRun, actual: Surveyed): WarrantedRun[] {
  const listed = new Set(offsetsOf(entry));
  const rest = actual.offsets.filter((offset) => !listed.has(offset));
  if (rest.length === 0 && omittedBy(entry, actual.flags).length === 0) return [];
  const whole = entryFor(ledger, actual);
  const parts = rest.length > 0 ? [] : [whole];
  while (rest.length > 0) parts.push({ ...whole, ...listOffsets(rest.splice(0, whole.steps.length + 1)) });
  return parts;
}

/** The entries that are to be carried out now. It logs what they leave out. */
async function vet(
  place: Workplace,
  ordered: Ordered,
  all: Listed[],
): Promise<{ due: WarrantedRun[]; isHeld: boolean }> {
  const { log, partition, control, state } = place;
  const { offset } = ordered.record;
  const sound = all.filter(({ foreign }) => foreign === undefined);
  const isFirst = ({ name, hasBegun, entry }: Listed): boolean =>
    name !== undefined && !hasBegun && control.custody.tagErasedAt(entry.run) >= offset;
  const fresh = sound.filter(isFirst);
  const names = fresh.map(({ name = "" }) => name);
  // For a person's order it takes nobody's word for where the run lies.
  const within =
    ordered.warrant.by === LEDGER_ACTOR
      ? placesOf(fresh.flatMap(({ entry }) => offsetsOf(entry)))
      : undefined;
  const surveyed = await survey(names, { log, partition, control, to: offset, within });
  const { offset: projected, stubs } = await state.locate(partition, names);
  if (projected <= offset) throw new LedgerError("unavailable", "the projector is rebuilding its state");
  const due = sound.filter((it) => !isFirst(it)).map(({ entry }) => entry);
  const corrections: WarrantedRun[] = [];
  let isHeld = false;
  for (const [index, { name = "", entry }] of fresh.entries()) {
    const actual = surveyed.get(name);
    // The projector keeps the stub of a run that had another event before the warrant.
    const isAlive = (stubs[index]?.spans[0]?.[0] ?? Infinity) < offset;
    if (actual && isExpiry(ordered, entry) && (isAlive || actual.lastAt > expiryTime(ordered))) continue;
    if (control.custody.holdOn(name, actual?.run.start?.event.labels)) isHeld = true;
    else {
      due.push(entry);
      if (actual) corrections.push(...correctionOf(log.created.ledger, entry, actual));
    }
  }
  const by = ordered.warrant.by === LEDGER_ACTOR ? LEDGER_ACTOR : place.by;
  const why = `It completes the warrant at offset ${offset}.`;
  await logSigned(place, warrantsFor({ partition, by, why, seen: offset }, corrections));
  return { due, isHeld };
}

/** A published violation names its run, its event and often a resource. Only its code and place stay. */
async function stripViolations(
  { log, partition, vault }: Workplace,
  by: string,
  erased: ReadonlySet<number>,
): Promise<void> {
  const entries = [...(await log.published("violations"))].flatMap(([key, text]) => {
    const found: Violation = JSON.parse(text);
    if (!("offset" in found) || found.partition !== partition || !erased.has(found.offset)) return [];
    const { code, offset, loggedAt } = found;
    return code === "history-rewritten"
      ? []
      : { key, text: JSON.stringify(flagOfErased(code, by, { partition, offset, loggedAt })) };
  });
  if (entries.length > 0) await vault.republish(entries);
}

/** It may be repeated. Resolves with whether a hold has kept some of its runs. */
export async function removeRuns(place: Workplace, ordered: Ordered): Promise<boolean> {
  const { log, partition, control, vault } = place;
  const { warrant } = ordered;
  const { due, isHeld } = await vet(place, ordered, await readListed(log, warrant, warrant.runs));
  if (due.length === 0) return isHeld;
  const isOrdered = due.some((entry) => !isExpiry(ordered, entry));
  const offsets = due.flatMap(offsetsOf);
  const rows: RawRecord[] = [];
  for await (const records of recordsAt(log, partition, offsets)) {
    const leaves = await leavesOf(log, partition, control, records);
    rows.push(...records.map(({ offset }, at) => erasedRow(partition, offset, leaves[at] ?? "")));
  }
  await vault.forget(
    due.map(({ run }) => run),
    isOrdered,
  );
  await vault.replace(rows, isOrdered);
  await stripViolations(place, warrant.by, new Set(offsets));
  if (isOrdered) await vault.wipeState();
  return isHeld;
}

/** Orders the erasure of what was logged in erased runs from `from` on. */
export async function warrantLate(
  place: Workplace,
  runs: string[],
  [from, to]: [number, number],
): Promise<void> {
  const { log, partition, control, by } = place;
  const surveyed = await survey(runs, { log, partition, control, to, within: [[from, to]] });
  const entries = [...surveyed.values()].flatMap((actual) => {
    const whole = entryFor(log.created.ledger, actual);
    return [
      whole,
      ...(actual.offsets.length > whole.steps.length + 1
        ? correctionOf(log.created.ledger, whole, actual)
        : []),
    ];
  });
  await logSigned(
    place,
    warrantsFor({ partition, by, why: "It was logged after its run was erased.", seen: to }, entries),
  );
}
