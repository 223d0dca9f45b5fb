// The limits on a run, as writers keep them. No fold judges by its bytes, so a larger run of release 1 still opens.
import { LedgerError } from "./errors.js";
import type { RunEvent } from "./events.js";
import { MAX_RUN_BYTES, MAX_RUN_EVENTS } from "./format/limits.js";
import { quote } from "./names.js";

export interface RunSize {
  events: number;
  /** As the log stores them, before compression. */
  bytes: number;
  isErased?: boolean;
}

const CLOSING_TYPES: ReadonlySet<RunEvent["type"]> = new Set([
  "run.finished",
  "redaction",
  "revocation",
  "handoff.accepted",
  "handoff.declined",
  "handoff.cancelled",
]);
const MOST_CLOSING_BYTES = 16 * 1024;

/** Whether even a full run takes the event, since it winds the run up. */
export function isClosing({ type }: RunEvent, bytes: number): boolean {
  return CLOSING_TYPES.has(type) && bytes <= MOST_CLOSING_BYTES;
}

/** Why a run may not grow to this size, if it may not. */
export function overLimit(run: string, { events, bytes }: RunSize): string | undefined {
  if (events <= MAX_RUN_EVENTS && bytes <= MAX_RUN_BYTES) return undefined;
  const limit = events > MAX_RUN_EVENTS ? `${MAX_RUN_EVENTS} events` : `${MAX_RUN_BYTES / 2 ** 20} MiB`;
  return `run ${quote(run)} is over the limit of ${limit}`;
}

/** Counts the runs of a file, so that one which no ledger would take is refused before anything is sent. */
export class RunSizes {
  private readonly runs = new Map<string, { ids: Set<string>; bytes: number }>();

  /** Why the event is one too many, if it is. */
  add(event: RunEvent): string | undefined {
    const run = this.runs.get(event.run) ?? { ids: new Set(), bytes: 0 };
    this.runs.set(event.run, run);
    if (run.ids.has(event.id)) return undefined;
    const bytes = Buffer.byteLength(JSON.stringify(event));
    run.ids.add(event.id);
    run.bytes += bytes;
    return isClosing(event, bytes)
      ? undefined
      : overLimit(event.run, { events: run.ids.size, bytes: run.bytes });
  }
}

/** Events were not logged, because their run has no room for them, or was erased. */
export class RunFullError extends LedgerError {
  constructor(
    readonly run: string,
    message: string,
    override readonly code: "run-too-large" | "erased" = "run-too-large",
  ) {
    super(code, message);
  }
}

export const erasedRun = (run: string): RunFullError =>
  new RunFullError(run, `run ${quote(run)} was erased, and its name cannot be used again`, "erased");
