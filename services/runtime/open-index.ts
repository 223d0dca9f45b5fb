// Where a ledger's index is: a SQLite file, by default beside the ledger or the keys, or a PostgreSQL database.
import { accessSync, constants, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Outcome } from "../archiver/see-through.js";
import type { RunnerSettings } from "../engine/runner.js";
import type { Step } from "../engine/service.js";
import { LedgerIndex } from "../indexer/ledger-index.js";
import type { Sql } from "../indexer/sql/sql.js";
import { SqliteIndex } from "../indexer/sql/sqlite.js";
import { IndexStore } from "../indexer/store.js";
import { pause } from "../io/waiting.js";
import { LedgerError } from "../ledger/errors.js";
import { sha256Hex } from "../ledger/format/canonical.js";
import type { Backend } from "../storage/backend.js";
import type { Log } from "../storage/log.js";
import { SILENT } from "../storage/logger.js";
import { withBackend } from "./open-backend.js";
import { runnerSettings } from "./service-settings.js";
import { badSetting, folderOf, homeOf, type LedgerSettings, setting } from "./settings.js";

export interface IndexSettings extends LedgerSettings {
  index?: string | undefined;
}

const nameOf = ({ created }: Log): string => `handoff_${sha256Hex(created.ledger).slice(0, 12)}`;
const isUrl = (address: string): boolean => /^[a-z][a-z\d+]+:\/\//i.test(address);

export function indexAddress(settings: IndexSettings): string | undefined {
  const address = setting(settings, "index");
  if (address === undefined || !isUrl(address) || (/^postgres(ql)?:/.test(address) && URL.canParse(address)))
    return address;
  throw badSetting("index", "must be a file, or look like postgres://user:password@host:port/database");
}

function defaultFile(settings: IndexSettings, log: Log): string {
  return resolve(
    join(homeOf(settings), "index", folderOf(settings) === undefined ? `${nameOf(log)}.db` : "index.db"),
  );
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT" && isWritable(dirname(path));
  }
}

/** A gateway of release 1 listed runs with no disk of its own, and a reader may have a folder read-only. */
function orTemporary(file: string): string {
  if (isWritable(file)) return file;
  const folder = mkdtempSync(join(tmpdir(), "handoff-index-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return join(folder, "index.db");
}

/** Whether an index may hold anything, which it must then forget when that is erased. */
export function hasIndex(settings: IndexSettings, log: Log): boolean {
  const address = indexAddress(settings) ?? defaultFile(settings, log);
  return isUrl(address) || existsSync(address);
}

/** It touches nothing until it is used. */
export async function openIndex(
  settings: IndexSettings,
  log: Log,
  running: RunnerSettings & { applied?(step: Step): void } = runnerSettings({}, SILENT),
): Promise<LedgerIndex> {
  const address = indexAddress(settings);
  const sql: Sql =
    address !== undefined && isUrl(address)
      ? new (await import("../indexer/sql/postgres.js")).PostgresIndex(address, nameOf(log))
      : new SqliteIndex(address === undefined ? orTemporary(defaultFile(settings, log)) : resolve(address));
  return new LedgerIndex(new IndexStore(sql, log, address === undefined), running);
}

/** After an erasure: has the index read the warrants, and clears its files. */
export async function forgetErased(settings: IndexSettings, log: Log, patienceMs: number): Promise<Outcome> {
  if (!hasIndex(settings, log)) return { obstacles: [], remaining: [] };
  const index = await openIndex(settings, log);
  const { address, kind } = index.store.sql;
  try {
    await index.catchUp({ stallMs: patienceMs });
    const deadline = Date.now() + patienceMs;
    while (!(await index.store.wipeLeftovers())) {
      if (Date.now() > deadline)
        return { obstacles: [`another process is using the index at ${address}`], remaining: [] };
      await pause(100);
    }
    const where = `the dead rows and write-ahead log of ${address}, until VACUUM FULL has run and the log is recycled`;
    return { obstacles: [], remaining: kind === "postgres" ? [{ where }] : [] };
  } catch (error) {
    if (!(error instanceof LedgerError)) throw error;
    return { obstacles: [error.message], remaining: [] };
  } finally {
    await index.close();
  }
}

export function withIndex<Result>(
  settings: IndexSettings,
  work: (index: LedgerIndex, backend: Backend) => Promise<Result>,
  open = (use: (backend: Backend) => Promise<Result>) => withBackend(settings, "read", use),
): Promise<Result> {
  indexAddress(settings);
  return open(async (backend) => {
    const index = await openIndex(settings, backend.log);
    try {
      return await work(index, backend);
    } finally {
      await index.close();
    }
  });
}
