// Other tools' transcripts as events. The format of each file is recognised by its content.

import { defaultPolicy } from "../io/bundled.js";
import { messageOf } from "../ledger/errors.js";
import { append } from "../ledger/lists.js";
import type { Policy } from "../ledger/policy.js";
import { at } from "../message-formats/json.js";
import { type BatchedFile, batchesOf } from "./batches.js";
import { withDerived } from "./derived.js";
import { distinctRuns, type LoggedEvents } from "./distinct.js";
import { type Format, type ImportedRun, type PassedOver, Report } from "./format.js";
import { formatOfSource } from "./formats/index.js";
import { readSource, type Source } from "./source.js";
import { findFiles } from "./walk.js";

export type { Workspace } from "./workspace.js";
export type { ImportedRun, PassedOver };

export interface ImportOptions {
  onProgress?(done: number, total: number): void;
  /** The policy that will judge the runs, for its limits and its people. By default, the bundled one. */
  policy?: Policy;
  /** What the ledger holds of a run. Tells a log that has grown from another that only opens alike. */
  logged?: LoggedEvents;
}

export interface Imported {
  runs: ImportedRun[];
  passedOver: PassedOver[];
  failures: { file: string; message: string }[];
}

/** Starts the note on a damaged file that was met in a folder. */
export const UNREADABLE_FILE = "a file that cannot be read";

const OF_EARLIER_PIECE = "an event that repeats, or may repeat, what an earlier piece of its trace logged";

function reportUnknown({ file, records, unreadable }: Source, named: boolean, report: Report): void {
  const [broken] = unreadable;
  const first = records[0]?.value;
  const isEvents = ["type", "run", "actor"].every((field) => typeof at(first, field) === "string");
  let hint = records.length > 0 ? " in a known format" : ": it is empty, or does not start with JSON";
  if (isEvents) hint = ': it holds ledger events, which "handoff publish" takes';
  if (broken && records.length === 0) {
    if (named) report.fail(file, broken.problem, broken.line);
    else report.passOver(file, `${UNREADABLE_FILE} (${broken.problem})`, broken.line);
  } else if (named) {
    report.fail(file, `not a run log${hint}`);
  } else {
    report.passOver(file, "a file that is not a run log");
  }
}

async function importFiles(
  files: BatchedFile[],
  options: ImportOptions,
  turnsByRun: Map<string, string[]>,
): Promise<Imported> {
  const policy = options.policy ?? defaultPolicy();
  const report = new Report(policy);
  const linked = new Map<Format, Source[]>();
  for (const [index, { path, named, read }] of files.entries()) {
    const source = await (read ?? readSource(path)).catch((error) => report.fail(path, messageOf(error)));
    const format = source && formatOfSource(source);
    if (source && format) {
      for (const { line, problem, cutOff } of source.unreadable) {
        if (cutOff) report.passOver(source.file, "a last record that is cut off", line);
        else report.fail(source.file, problem, line);
      }
      if (format.linkKeys) append(linked, format, source);
      else format.read([source], report);
    } else if (source) {
      reportUnknown(source, named, report);
    }
    options.onProgress?.(index + 1, files.length);
  }
  for (const [format, sources] of linked) format.read(sources, report);
  return completed(report, { ...options, policy }, turnsByRun);
}

/** The runs that a report has found, each with its records, and without what the ledger has under other ids. */
export async function completed(
  report: Report,
  { policy, logged }: ImportOptions & { policy: Policy },
  turnsByRun = new Map<string, string[]>(),
): Promise<Imported> {
  const runs: ImportedRun[] = [];
  for (const { remainder, ...run } of await distinctRuns(report.runs, logged, turnsByRun)) {
    const [start] = run.events;
    const earlier =
      (remainder &&
        start &&
        (await logged?.(
          start.run,
          run.events.map(({ id }) => id),
        ))) ||
      [];
    const rest = remainder?.(run.events, earlier);
    if (start && rest) {
      const known = run.events.length - 1 - rest.length;
      if (known > 0) report.passOver(run.file, OF_EARLIER_PIECE, undefined, known);
      run.events = [start, ...rest];
    }
    runs.push({ ...run, events: await withDerived(run, policy, rest && earlier) });
  }
  return { runs, passedOver: report.passedOver, failures: report.failures };
}

export async function importPaths(paths: string[], options: ImportOptions = {}): Promise<Imported> {
  return importFiles(await findFiles(paths), options, new Map());
}

/**
 * The same runs, with only one file in memory at a time, or the files of one run.
 * A run of which there are copies comes once for each, and the one with the most events stands.
 */
export async function* importInBatches(
  paths: string[],
  { onProgress, ...options }: ImportOptions = {},
): AsyncGenerator<Imported> {
  const turnsByRun = new Map<string, string[]>();
  for await (const files of batchesOf(await findFiles(paths), onProgress)) {
    yield await importFiles(files, options, turnsByRun);
  }
}
