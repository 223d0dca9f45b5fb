import { once } from "node:events";
import { rm } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { bundledPath } from "../../io/bundled.js";
import { LedgerError } from "../../ledger/errors.js";
import { Fenced } from "../../storage/state.js";
import { type Dialect, isEmpty, type Sql, type Statement, unusable, type Value } from "./sql.js";
import type { Job, Reply } from "./sqlite-thread.js";

class Thread {
  private worker: Worker | undefined;
  private readonly waiting: ((reply: Reply) => void)[] = [];
  private isClosed = false;

  constructor(private readonly file: string) {}

  async ask<Row extends Value[]>(job: Job): Promise<Row[]> {
    if (this.isClosed) throw new LedgerError("closed", "the index is closed");
    const reply = await new Promise<Reply>((resolve) => {
      this.worker ??= this.start();
      this.waiting.push(resolve);
      this.worker.ref();
      // One string crosses to the thread several times faster than the rows in it.
      this.worker.postMessage(JSON.stringify(job));
    });
    if ("rows" in reply) return reply.rows as Row[];
    throw "fenced" in reply ? new Fenced() : unusable(this.file, new Error(reply.problem));
  }

  async close(): Promise<void> {
    const { worker, isClosed } = this;
    this.isClosed = true;
    if (!worker || isClosed) return;
    worker.ref();
    worker.postMessage(JSON.stringify("close" satisfies Job));
    await once(worker, "exit");
  }

  private start(): Worker {
    const script = bundledPath("dist", "services", "indexer", "sql", "sqlite-thread.js");
    const worker = new Worker(script, { workerData: this.file, execArgv: [] });
    worker.on("message", (reply: Reply) => {
      this.waiting.shift()?.(reply);
      if (this.waiting.length === 0 && !this.isClosed) worker.unref();
    });
    return worker.on("error", ({ message }) => {
      this.worker = undefined;
      for (const resolve of this.waiting.splice(0)) resolve({ problem: message });
    });
  }
}

export class SqliteIndex implements Sql {
  readonly kind = "sqlite";
  readonly dialect: Dialect = {
    integer: "INTEGER",
    key: "TEXT",
    clustered: "WITHOUT ROWID",
    now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
    preamble: [],
  };
  /** Apart, so that a query waits for no write. */
  private readonly reader: Thread;
  private readonly writer: Thread;

  constructor(readonly address: string) {
    this.reader = new Thread(address);
    this.writer = new Thread(address);
  }

  async read<Row extends Value[]>(statement: Statement): Promise<Row[]> {
    return isEmpty(statement) ? [] : this.reader.ask({ read: statement });
  }

  write<Row extends Value[]>(statements: Statement[]): Promise<Row[]> {
    return this.writer.ask({ write: statements.filter((it) => !isEmpty(it)) });
  }

  async wipe(): Promise<boolean> {
    return (await this.writer.ask<[busy: number]>("wipe"))[0]?.[0] === 0;
  }

  async discard(): Promise<void> {
    for (const suffix of ["-wal", "-shm", ""]) await rm(this.address + suffix, { force: true });
  }

  async close(): Promise<void> {
    await Promise.all([this.reader.close(), this.writer.close()]);
  }
}
