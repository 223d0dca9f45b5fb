// The projector without a ledger: a file's events as a ledger would hold them.

import { adoptionOf } from "../ledger/control.js";
import { isControl, isOutcome, isSupervising, type LogEvent } from "../ledger/events.js";
import { FileFold, type FileLine, isLogged, readLine } from "../ledger/file-fold.js";
import type { Folded } from "../ledger/fold.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import type { Handoff } from "../ledger/handoffs.js";
import { isPassedOver } from "../ledger/later-fields.js";
import { logLine } from "../ledger/lines.js";
import { LEDGER_ACTOR, quote } from "../ledger/names.js";
import type { Policy } from "../ledger/policy.js";
import { type Readable, readable, replayedForm } from "../ledger/reading.js";
import type { Run } from "../ledger/run.js";
import { latestOf } from "../ledger/work.js";
import { decide } from "./decide.js";
import { takeoverOf } from "./takeover.js";

export interface Projection {
  runs: ReadonlyMap<string, Run>;
  problems: { line: number; message: string }[];
  /** How many derived events it left out, as `publish` does under format 1. */
  passedOver: number;
  lines(): Generator<string>;
}

const outcomeKey = (run: unknown, handoff: unknown): string =>
  typeof run === "string" && typeof handoff === "string" ? JSON.stringify([run, handoff]) : "";

function loggedValue(source: FileLine): JsonObject | undefined {
  return isObject(source.value) && isLogged(source.value) ? source.value : undefined;
}

function isDecision(source: FileLine): boolean {
  if (!isObject(source.value)) return false;
  const logged = loggedValue(source);
  return (
    source.value.type === "policy.adopted" ||
    (logged?.actor === LEDGER_ACTOR && !isSupervising(logged as LogEvent))
  );
}

function problemWith(folded: Folded, source: FileLine): string | undefined {
  if (folded.kind === "unreadable") return folded.problem;
  if (folded.kind === "control") {
    return "why" in folded.result ? `the record has no effect: ${folded.result.why}` : undefined;
  }
  if (folded.kind !== "event") return undefined;
  const { applied, event } = folded;
  if ("why" in applied) return `the event ${applied.why}`;
  const forged = isOutcome(event) && applied.status === "conflicting" && !loggedValue(source);
  return forged ? `the event takes the type ${quote(event.type)}, which is the ledger's alone` : undefined;
}

function withoutSeq({ value, raw }: FileLine): string {
  if (!isObject(value) || value.seq === undefined) return raw;
  try {
    return JSON.stringify({ ...value, seq: undefined });
  } catch {
    // JSON.parse reads nesting that JSON.stringify cannot write.
    return raw;
  }
}

function print(folded: Folded, source: FileLine): string {
  if (folded.kind === "control") return JSON.stringify(folded.event);
  if (folded.kind !== "event") return withoutSeq(source);
  const { run, event, applied, record } = folded;
  const form = replayedForm(
    record.reading as Readable,
    run.entries.get(event.id)?.isRedacted() ?? false,
    applied.status === "conflicting",
  );
  if (applied.status === "taken")
    return JSON.stringify(logLine(form, applied.entry.seq, applied.entry.loggedAt));
  // An outline reads back only from a line that a ledger printed, which `loggedAt` marks.
  const marked = form !== event || isLogged(source.value);
  return JSON.stringify(logLine(form, undefined, marked ? (run.time ?? 0) : undefined));
}

/**
 * A file that a ledger printed keeps its own policy and outcomes.
 * With `override`, those are dropped and every request is decided afresh.
 * `observe` sees each record as it is folded, before the next has changed its run.
 */
export function projectFile(
  input: FileLine[],
  fallback: Policy,
  override?: Policy,
  observe?: (folded: Folded) => void,
): Projection {
  const sources = override ? input.filter((source) => !isDecision(source)) : input;
  const logged = new Set(
    sources.filter(isDecision).map((it) => outcomeKey(loggedValue(it)?.run, loggedValue(it)?.handoff)),
  );
  const retried = new Set(
    sources.map(({ value }) => (isObject(value) ? outcomeKey(value.run, value.retries) : "")),
  );
  const fold = new FileFold(override ?? fallback, "keep-text");
  const output: { folded: Folded; source: FileLine }[] = [];
  const problems: Projection["problems"] = [];
  let passedOver = 0;

  const keep = (folded: Folded, source: FileLine): void => {
    output.push({ folded, source });
    observe?.(folded);
  };
  const add = (value: LogEvent, near: FileLine): void => {
    const source = { line: near.line, ordinal: near.ordinal, value, raw: "" };
    keep(fold.apply(source, { reading: readable(value) }), source);
  };
  const leaveUndecided = (run: Run, handoff: Handoff, { line }: FileLine, message: string): void => {
    problems.push({ line, message });
    logged.add(outcomeKey(run.id, handoff.id));
  };
  for (const source of sources) {
    const type = isObject(source.value) ? source.value.type : undefined;
    if (!fold.hasPolicy && type !== "ledger.created" && type !== "policy.adopted") {
      add(adoptionOf(override ?? fallback, 1, LEDGER_ACTOR), source);
    }
    const read = readLine(source);
    const { event } = read.reading;
    if (event && !isControl(event) && !isLogged(source.value) && isPassedOver(fold.format, event)) {
      passedOver += 1;
      continue;
    }
    const folded = fold.apply(source, read);
    keep(folded, source);
    const message = problemWith(folded, source);
    if (message) problems.push({ line: source.line, message });
    if (folded.kind !== "event") continue;
    const { run } = folded;
    for (const work of [...run.supervision.owed])
      if (!retried.has(outcomeKey(run.id, latestOf(work).id))) add(takeoverOf(run, work), source);
    for (let next = run.handoffs.firstUndecided; next; next = run.handoffs.firstUndecided) {
      if (logged.has(outcomeKey(run.id, next.id))) break;
      if (fold.partial.has(run)) {
        leaveUndecided(run, next, source, "the run's first events are missing, so no request is decided");
        break;
      }
      add(decide(run, next), source);
      if (next.outcome) continue;
      leaveUndecided(run, next, source, "the policy asks for signed seals, and a file has no signer");
      output.pop();
    }
  }
  return {
    runs: fold.runs,
    problems,
    passedOver,
    *lines() {
      for (const { folded, source } of output) yield print(folded, source);
    },
  };
}
