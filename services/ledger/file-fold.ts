// Reads a file's lines as a log: which are whose, when each was logged, and under which policy.

import { assert } from "./assert.js";
import { adoptionOf, Control } from "./control.js";
import { LedgerError } from "./errors.js";
import { isControl } from "./events.js";
import { time } from "./fields.js";
import { type Folded, foldRecord } from "./fold.js";
import { canonicalJson, isObject, type JsonObject, sha256Hex } from "./format/canonical.js";
import { toPublicForm } from "./format/public-form.js";
import { formatOf } from "./format/versions.js";
import { eventFieldBeyond, needsFormat } from "./later-fields.js";
import { LEDGER_ACTOR } from "./names.js";
import type { Policy } from "./policy.js";
import { erasedReading, type Reading, readable, readEvent, readingUnder, readOutline } from "./reading.js";
import { Run } from "./run.js";
import { MAX_BAD_RECORDS, TOO_MANY_BAD } from "./sizes.js";

/** How replay and export print a record that could not be read. */
export const UNREADABLE_TYPE = "ledger.unreadable";

/** And one that was erased. */
export const ERASED_TYPE = "ledger.erased";

export type FileLine = {
  line: number;
  /** Its number among the file's records, which blank lines and layout do not change. */
  ordinal: number;
  raw: string;
  /** Absent where `problem` says why the text is not JSON. */
  value?: unknown;
  problem?: string;
};

/** Whether a ledger printed this line, rather than a writer. */
export function isLogged(value: unknown): boolean {
  return isObject(value) && (value.seq !== undefined || value.loggedAt !== undefined);
}

/** `2026-03-02 09:00:00 +0100`, as databases and loggers print it, means the same as ISO 8601. */
function respell(value: unknown): unknown {
  const match =
    typeof value === "string" &&
    /^\s*(\d{4})[-/](\d\d)[-/](\d\d)[Tt ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:[Zz]|UTC|GMT|([+-]\d\d):?(\d\d)?)\s*$/.exec(
      value,
    );
  if (!match) return value;
  const [, year, month, day, clock, seconds = ":00", hours, minutes = "00"] = match;
  return `${year}-${month}-${day}T${clock}${seconds.replace(",", ".")}${hours ? `${hours}:${minutes}` : "Z"}`;
}

const [EARLIEST, LATEST] = [Date.parse("0000-01-01T00:00:00Z"), Date.parse("9999-12-31T23:59:59.999Z")];

/** An offset can carry a time past the four-digit years, and its `loggedAt` would then not read back. */
function instant(text: string): number {
  return Math.min(Math.max(Date.parse(text), EARLIEST), LATEST);
}

/** A writer's line with its dates in ISO 8601, and an id if it has none. */
export function completeLine(value: unknown, ordinal: number): unknown {
  if (!isObject(value) || value.type === "ledger.created" || value.type === "policy.adopted") return value;
  const line: JsonObject = { ...value };
  for (const field of ["time", "expiresAt"]) if (field in line) line[field] = respell(line[field]);
  if (line.id !== undefined && line.id !== null) return line;
  const result = toPublicForm(line);
  // An invalid line gets an id too, so that its error names the real fault.
  const content = "form" in result ? canonicalJson(result.form) : "";
  return { ...line, id: `line-${ordinal}-${sha256Hex(content).slice(0, 12)}` };
}

export function readLine(source: FileLine): { reading: Reading; loggedAt?: number } {
  if (source.problem !== undefined) return { reading: { problem: source.problem } };
  const { value } = source;
  if (isObject(value) && value.type === UNREADABLE_TYPE) {
    return {
      reading: { problem: typeof value.problem === "string" ? value.problem : "it could not be read" },
    };
  }
  if (isObject(value) && value.type === ERASED_TYPE && typeof value.leaf === "string")
    return { reading: erasedReading(value.leaf) };
  if (!isObject(value) || !isLogged(value)) {
    return { reading: readEvent(completeLine(value, source.ordinal), "file") };
  }
  const stamp = time.nullish().safeParse(respell(value.loggedAt));
  if (!stamp.success)
    return { reading: { problem: 'field "loggedAt" must be an ISO 8601 time with a time zone' } };
  const reading =
    value.redacted === undefined ? readEvent(completeLine(value, source.ordinal), "log") : readOutline(value);
  return stamp.data ? { reading, loggedAt: instant(stamp.data) } : { reading };
}

export class FileFold {
  readonly runs = new Map<string, Run>();
  /** Runs whose first line has a `seq` above 1. */
  readonly partial = new Set<Run>();
  /** For a run whose lines skip a `seq` further on, the first that is missing. */
  readonly holes = new Map<Run, number>();
  private readonly partitions = new Map<number, Control>();
  private control = new Control();
  /** Lines that a ledger printed do not count, since whatever it holds must be audited. */
  private unreadable = 0;

  /** `fallback` holds from the first event on, unless the file has adopted a policy by then. */
  constructor(
    private readonly fallback: Policy,
    private readonly text: "keep-text" | "drop-text",
  ) {}

  get hasPolicy(): boolean {
    return this.control.inForce !== undefined;
  }

  get ledger(): string {
    return this.control.state.created?.ledger ?? "";
  }

  get format(): number {
    return formatOf(this.control.inForce?.policy ?? this.fallback);
  }

  apply(source: FileLine, { reading: read, loggedAt } = readLine(source)): Folded {
    const reading = readingUnder(this.format, read);
    const record = { reading, value: source.value, offset: source.line, loggedAt };
    const { event } = reading;
    if (!event && !reading.leaf && !isLogged(source.value) && ++this.unreadable > MAX_BAD_RECORDS)
      throw new LedgerError("invalid-input", `line ${source.line}: ${reading.problem}; ${TOO_MANY_BAD}`);
    // A ledger would refuse such a line from a writer. One that a ledger printed is judged as it was there.
    const later = event && !isControl(event) && eventFieldBeyond(this.format, event);
    if (later && !isLogged(source.value)) {
      return {
        kind: "unreadable",
        record,
        problem: `${needsFormat(later)}, and the policy has format ${this.format}`,
      };
    }
    if (event?.type === "ledger.created") this.enterPartition(event.partition);
    const run = event && !isControl(event) ? this.runFor(event.run, source) : undefined;
    if (run) {
      if (!this.hasPolicy) this.assume(this.fallback);
      const stated = loggedAt ?? (event && "time" in event && event.time ? instant(event.time) : run.time);
      record.loggedAt = stated === undefined ? undefined : Math.max(stated, run.time ?? stated);
    }
    const folded = foldRecord(this.control, record, () => run);
    assert(folded, "a file's event always has its run");
    return folded;
  }

  private assume(policy: Policy): void {
    const adoption = adoptionOf(policy, 1, LEDGER_ACTOR);
    this.control.apply(adoption, readable(adoption).hash, 0);
  }

  /** A replay prints one partition after another, each with its own control records. */
  private enterPartition(partition: number): void {
    if (this.partitions.has(partition)) return;
    if (this.partitions.size > 0) this.control = new Control();
    this.partitions.set(partition, this.control);
  }

  private runFor(id: string, { value }: FileLine): Run {
    const statedSeq = isObject(value) && Number.isSafeInteger(value.seq) ? Number(value.seq) : 0;
    let run = this.runs.get(id);
    if (!run) {
      run = new Run(id, this.text);
      this.runs.set(id, run);
      if (statedSeq > 1) {
        run.seq = statedSeq - 1;
        this.partial.add(run);
      }
    }
    if (statedSeq > run.seq + 1 && !this.holes.has(run)) this.holes.set(run, run.seq + 1);
    return run;
  }
}
