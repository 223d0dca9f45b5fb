// What a warrant must say of a run, and the check of one while its records still exist.
import { type Erasure, expiryTime, isExpiry, type Ordered, placesOf, recordsAt } from "../engine/erasure.js";
import { listOffsets, offsetsOf, runTag, type Warrant, type WarrantedRun } from "../ledger/custody.js";
import { quote } from "../ledger/names.js";
import { mergeRanges } from "../ledger/ranges.js";
import { isoTime } from "../ledger/scope.js";
import { type Violation, violation } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import { type Flag, type Surveyed, survey } from "./survey.js";

/** With these, one run's entry fits a record. The rest of a run that has more goes into a further warrant. */
export const MOST_LISTED = 110_000;
const MOST_FOUND = 1000;

/** Past the limit, one of each code is kept. */
function foundIn(flags: Flag[]): WarrantedRun["found"] {
  const firsts = new Map(flags.toReversed().map((flag) => [flag.code, flag]));
  return flags
    .filter((flag, index) => index < MOST_FOUND || firsts.get(flag.code) === flag)
    .map(({ code, offset, loggedAt }) => ({ code, offset, loggedAt: Date.parse(loggedAt ?? "") || 0 }));
}

export function entryFor(ledger: string, { run, offsets, flags }: Surveyed): WarrantedRun {
  return {
    run: runTag(ledger, run.id),
    ...listOffsets(offsets.slice(0, MOST_LISTED)),
    found: foundIn(flags),
  };
}

export function omittedBy({ found }: WarrantedRun, flags: Flag[]): WarrantedRun["found"] {
  const stated = new Set(found.map(({ code, offset }) => `${code} ${offset}`));
  return foundIn(flags).filter(({ code, offset }) => !stated.has(`${code} ${offset}`));
}

/** Why the run may not be erased as the entry says. `actual` is the run as the warrant's author could see it. */
export function objectionTo(ordered: Ordered, entry: WarrantedRun, actual: Surveyed): string | undefined {
  const { control, record } = ordered;
  const { run, offsets, flags, lastAt } = actual;
  if (control.custody.tagErasedAt(entry.run) < record.offset) return undefined;
  if (entry.steps.length + 1 < Math.min(offsets.length, MOST_LISTED))
    return "it leaves out some of a run's records";
  const hold = control.custody.holdOn(run.id, run.start?.event.labels, record.offset);
  if (hold) return `the hold ${quote(hold.id)} covers a run in it`;
  if (isExpiry(ordered, entry) && lastAt > expiryTime(ordered)) return "a run in it has not expired";
  const codes = new Set(omittedBy(entry, flags).map(({ code }) => code));
  return codes.size > 0 ? `it does not state a run's ${[...codes].join(", ")}` : undefined;
}

/** What lies at the offsets that an entry lists. */
export interface Listed {
  entry: WarrantedRun;
  /** Absent once all its records are erased. */
  name?: string;
  /** Whether any is erased. What is left of the run then proves nothing. */
  hasBegun: boolean;
  /** An offset whose record is not the run's. */
  foreign?: number;
}

export async function readListed(
  log: Log,
  { partition, seen }: Warrant,
  entries: WarrantedRun[],
): Promise<Listed[]> {
  const all = entries.map((entry): Listed => ({ entry, hasBegun: false }));
  const byOffset = new Map<number, Listed>();
  for (const listed of all)
    for (const offset of offsetsOf(listed.entry)) {
      if (offset >= seen || byOffset.has(offset)) listed.foreign ??= offset;
      else byOffset.set(offset, listed);
    }
  for await (const records of recordsAt(log, partition, [...byOffset.keys()]))
    for (const { offset, key, state } of records) {
      const listed = byOffset.get(offset) as Listed;
      if (state === "erased") listed.hasBegun = true;
      else if (key && (key === listed.name || runTag(log.created.ledger, key) === listed.entry.run))
        listed.name = key;
      else listed.foreign ??= offset;
    }
  return all;
}

async function firstObjection(erasure: Erasure): Promise<string | undefined> {
  const { log, warrant, control, entries, runs } = erasure;
  const { partition, seen } = warrant;
  const all = await readListed(log, warrant, entries);
  const stray = all.find(({ foreign }) => foreign !== undefined);
  if (stray) return `it lists offset ${stray.foreign}, which is not of the run that it names`;
  const whole = new Map(
    all.flatMap(({ name, entry, hasBegun }) => (name && !hasBegun ? [[name, entry]] : [])),
  );
  const within = mergeRanges([
    ...placesOf([...whole.values()].flatMap(offsetsOf)),
    ...[...runs.values()].flat(),
  ]);
  const surveyed = await survey(whole.keys(), { log, partition, control, to: seen, within });
  for (const [name, entry] of whole) {
    const actual = surveyed.get(name);
    const why = actual && objectionTo(erasure, entry, actual);
    // Its records may have been erased while they were read.
    if (why && !(await readListed(log, warrant, [entry]))[0]?.hasBegun) return why;
  }
  return undefined;
}

export async function faultOfWarrant(erasure: Erasure): Promise<Violation | undefined> {
  const why = await firstObjection(erasure);
  if (why === undefined) return undefined;
  const { partition, by } = erasure.warrant;
  const { offset, loggedAt } = erasure.record;
  return violation(
    { code: "unauthorised-change", message: `${quote(by)} ordered an erasure, but ${why}.`, related: [] },
    { run: null, event: null, seq: null, actor: by },
    { partition, offset, loggedAt: isoTime(loggedAt) },
  );
}
