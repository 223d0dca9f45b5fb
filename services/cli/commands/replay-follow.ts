// `replay --follow`: the log as it grows, for a warehouse.
import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { z } from "zod";
import { PartitionReplay, type Replayed } from "../../engine/replay.js";
import { resumption } from "../../engine/resumption.js";
import { displayName, readText } from "../../io/text-file.js";
import { backoff, pause } from "../../io/waiting.js";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import { count, text } from "../../ledger/fields.js";
import { problemsIn } from "../../ledger/problems.js";
import { parseYamlFile } from "../../ledger/yaml-file.js";
import type { Backend } from "../../storage/backend.js";
import type { Log } from "../../storage/log.js";
import { printable, stopSignal, warn } from "../output.js";

const POLL_MS = 250;
const SAVE_MS = 1000;

const cursorFile = z.strictObject({ ledger: text, run: text.optional(), next: z.array(count) });

export interface Following {
  run?: string | undefined;
  cursor?: string | undefined;
  follow?: boolean | undefined;
  /** Whether a record is to be printed. */
  keeps(replayed: Replayed): boolean;
}

async function readCursor(file: string | undefined, log: Log, run: string | undefined): Promise<number[]> {
  const { ledger, partitions } = log.created;
  if (file === undefined || !existsSync(file)) return Array(partitions).fill(0);
  const { value, refusal } = parseYamlFile(await readText(file), displayName(file), "invalid-input");
  const problems = problemsIn(cursorFile, value ?? {}, "refuse");
  if (problems.length > 0) throw refusal(problems);
  const cursor = cursorFile.parse(value);
  if (cursor.ledger !== ledger) throw refusal([{ path: ["ledger"], message: "names another ledger" }]);
  // It has passed the other runs' lines, which would never come.
  if (cursor.run !== undefined && cursor.run !== run)
    throw refusal([
      { path: ["run"], message: "says that this cursor is for one run, so give the same --run" },
    ]);
  if (cursor.next.length !== partitions)
    throw refusal([{ path: ["next"], message: `must have an offset for each of ${partitions} partitions` }]);
  for (const [partition, offset] of cursor.next.entries())
    if (offset > (await log.end(partition)))
      throw refusal([{ path: ["next", partition], message: "lies beyond the end of its partition" }]);
  return cursor.next;
}

async function writeCursor(file: string, log: Log, run: string | undefined, next: number[]): Promise<void> {
  try {
    await writeFile(`${file}.new`, `${JSON.stringify({ ledger: log.created.ledger, run, next })}\n`, {
      flush: true,
    });
    await rename(`${file}.new`, file);
  } catch (error) {
    throw new LedgerError(
      "invalid-input",
      `--cursor names a file that cannot be written: ${messageOf(error)}`,
    );
  }
}

/** The cursor moves only past what has left this process, so a crash repeats lines and loses none. */
function printed(lines: string[]): Promise<void> {
  const all = `${lines.join("\n")}\n`;
  return new Promise((resolve, reject) =>
    process.stdout.write(process.stdout.isTTY ? printable(all) : all, (error) =>
      error ? reject(error) : resolve(),
    ),
  );
}

export async function followReplay(
  backend: Backend,
  { run, cursor, follow, keeps }: Following,
): Promise<void> {
  const { log } = backend;
  const signal = stopSignal();
  const next = await readCursor(cursor, log, run);
  let saved = { at: 0, next: "" };
  const save = async (everyMs: number): Promise<void> => {
    if (cursor === undefined || `${next}` === saved.next || Date.now() - saved.at < everyMs) return;
    await writeCursor(cursor, log, run, next);
    saved = { at: Date.now(), next: `${next}` };
  };
  await save(0);
  const replays = new Map<number, PartitionReplay>();
  const readOn = async (partition: number): Promise<void> => {
    const [from = 0, end] = [next[partition], await log.end(partition)];
    if (from >= end) return;
    const replay =
      replays.get(partition) ??
      new PartitionReplay(
        log,
        partition,
        { runs: run === undefined ? undefined : [run] },
        await resumption(backend, partition, from),
      );
    replays.set(partition, replay);
    for await (const { batch, reached } of replay.upTo(end)) {
      const fresh = batch.filter((it) => it.record.offset >= from && keeps(it));
      if (fresh.length > 0)
        await printed(
          fresh.map(({ record: { offset }, line }) => JSON.stringify({ ...line, partition, offset })),
        );
      next[partition] = Math.max(from, reached);
      await save(SAVE_MS);
      if (signal.aborted) return;
    }
  };
  const stopAll = async (): Promise<void> => {
    await Promise.all(Array.from(replays.values(), (replay) => replay.stop()));
    replays.clear();
  };
  try {
    for (let failures = 0; !signal.aborted; await pause(failures > 0 ? backoff(failures) : POLL_MS, signal)) {
      try {
        for (const partition of run === undefined ? next.keys() : [log.partitionOf(run)])
          if (!signal.aborted) await readOn(partition);
        await save(0);
        if (!follow) return;
        failures = 0;
      } catch (error) {
        if (!follow || !(error instanceof LedgerError && error.retryable)) throw error;
        if (++failures === 1) warn(`${error.message}; retrying`);
        await stopAll();
      }
    }
  } finally {
    await stopAll();
    await save(0);
  }
}
