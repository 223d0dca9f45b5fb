// Violations and advisories that were found in what has since shrunk. The warrant keeps them, and audits repeat them.
import type { Warrant } from "../ledger/custody.js";
import type { Entry } from "../ledger/entry.js";
import type { RunEvent } from "../ledger/events.js";
import { LEDGER_ACTOR, quote } from "../ledger/names.js";
import type { Run } from "../ledger/run.js";
import { isoTime } from "../ledger/scope.js";
import type { Triaged } from "../ledger/triage.js";
import { FAMILY_OF, isViolationCode, type Place, type Violation } from "../ledger/violation.js";
import type { Advisory } from "./advisories/advisory.js";

type ViolationOrAdvisory = Violation | Advisory;

interface Kept {
  code: string;
  message: string;
  related: string[];
  on: Entry;
}

const NONE: Kept[] = [];

/** A reader that still has all the run's text finds them itself. */
export function keptIn(run: Run, event: RunEvent): Kept[] {
  if (event.type !== "redaction" || event.actor !== LEDGER_ACTOR || !run.hasOutlines) return NONE;
  return (event.found ?? []).flatMap(({ event: id, ...kept }) => {
    const on = run.entries.get(id);
    return on ? [{ ...kept, on }] : [];
  });
}

export function flagOfErased(code: string, by: string, place: Place): ViolationOrAdvisory & Partial<Triaged> {
  const family = isViolationCode(code) ? FAMILY_OF[code] : "advisory";
  const message = `It was found in a run that ${by === LEDGER_ACTOR ? "the ledger" : quote(by)} has since erased.`;
  const state = family === "advisory" ? undefined : "erased";
  const subject = { run: null, event: null, seq: null, actor: null };
  return { code, family, ...subject, message, related: [], ...place, state } as ViolationOrAdvisory &
    Partial<Triaged>;
}

export function flagsOfErased(
  { by, runs }: Warrant,
  placeOf: (offset: number) => Place,
  only?: string,
): ViolationOrAdvisory[] {
  return runs
    .filter(({ run }) => run === (only ?? run))
    .flatMap(({ found }) => found)
    .map(({ code, offset, loggedAt }) =>
      flagOfErased(code, by, { ...placeOf(offset), loggedAt: isoTime(loggedAt) }),
    );
}

/** Until its records have shrunk, a flag is both found and repeated. The last stands, since it may name less. */
export function distinct(flags: ViolationOrAdvisory[]): ViolationOrAdvisory[] {
  const keyOf = (it: ViolationOrAdvisory, index: number): string =>
    "offset" in it
      ? `${it.code} ${it.partition} ${it.offset}`
      : `${it.code} ${it.line} ${it.run === null && index}`;
  return [...new Map(flags.map((flag, index) => [keyOf(flag, index), flag])).values()];
}
