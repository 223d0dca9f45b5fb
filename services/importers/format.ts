// What a format implements, and what it is given to report with.
import { messageOf } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";
import type { Policy } from "../ledger/policy.js";
import { BrokenLog, isObject, type JsonObject } from "../message-formats/json.js";
import { type Begin, type Reading, readingsOf } from "./readings.js";
import type { Source } from "./source.js";
import type { Remainder } from "./transcript.js";
import type { Workspace } from "./workspace.js";

export interface Format {
  recognises(record: unknown): boolean;
  /** Set where one run may span files. Those that share a key are always read together. */
  linkKeys?(source: Source): string[];
  read(sources: Source[], report: Report): void;
}

export interface ImportedRun {
  /** The name of the format that it was read from. */
  source: string;
  file: string;
  workspace: Workspace;
  events: RunEvent[];
  remainder?: Remainder;
}

export interface PassedOver {
  file: string;
  line?: number;
  what: string;
  count: number;
}

export type { Begin };

/** `first` is as release 1 read it, where that differs. */
export type FoundRun = ImportedRun & { unique: boolean; first?: RunEvent[] | undefined };

export class Report {
  readonly runs: FoundRun[] = [];
  readonly failures: { file: string; message: string }[] = [];
  private readonly passed = new Map<string, PassedOver>();

  constructor(private readonly policy: Policy) {}

  get passedOver(): PassedOver[] {
    return [...this.passed.values()];
  }

  /** `line` is where the first of its kind stands. */
  passOver(file: string, what: string, line?: number, count = 1): void {
    const key = JSON.stringify([file, what]);
    const entry = this.passed.get(key) ?? { file, ...(line && { line }), what, count: 0 };
    entry.count += count;
    this.passed.set(key, entry);
  }

  fail(file: string, problem: string, line?: number): void {
    const message = problem.startsWith(file) ? problem : `${file}${line ? `:${line}` : ""}: ${problem}`;
    this.failures.push({ file, message });
  }

  /** Keeps the runs that `read` begins, unless it finds the log broken. Other runs go on either way. See `readingsOf`. */
  attempt(file: string, line: number | undefined, read: (begin: Begin) => void): void {
    try {
      for (const reading of readingsOf(this.policy, read)) this.keep(file, line, reading);
    } catch (error) {
      this.fail(file, messageOf(error), (error instanceof BrokenLog && error.line) || line);
    }
  }

  private keep(file: string, line: number | undefined, { transcript, ...read }: Reading): void {
    const { format: source, unique = false, remainder } = transcript.heading;
    for (const [what, count] of transcript.passedOver) this.passOver(file, what, undefined, count);
    if (transcript.isEmpty) this.passOver(file, "a run with no messages", line);
    else if (!transcript.hasContent && source !== "otel")
      this.fail(file, `it resembles ${source}, but none of its messages has content that can be read`, line);
    else this.runs.push({ source, file, ...read, unique, ...(remainder && { remainder }) });
  }
}

/** A format in which each record is a whole run. */
export function documentFormat(
  recognises: (document: JsonObject) => boolean,
  read: (document: JsonObject, begin: Begin) => void,
): Format {
  return {
    recognises: (record) => isObject(record) && recognises(record),
    read(sources, report) {
      for (const { file, records } of sources) {
        for (const { line, value } of records) {
          if (isObject(value) && recognises(value)) report.attempt(file, line, (begin) => read(value, begin));
          else report.passOver(file, "a record that is no run", line);
        }
      }
    },
  };
}
