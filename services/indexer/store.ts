// One ledger's index: its tables, how far it has read, and dropping it.
import { randomUUID } from "node:crypto";
import { LedgerError } from "../ledger/errors.js";
import type { Log } from "../storage/log.js";
import type { Fault } from "../storage/quarantine.js";
import { tablesIn, VERSION } from "./schema.js";
import type { Sql, Statement, Value } from "./sql/sql.js";

export class IndexStore {
  private opening: Promise<void> | undefined;
  private dropping: Promise<unknown> | undefined;

  /** `isOwn` says that nobody chose its place, so an index of another ledger there is one that this ledger replaced. */
  constructor(
    readonly sql: Sql,
    readonly log: Log,
    private readonly isOwn: boolean,
  ) {}

  read<Row extends Value[]>(statement: Statement): Promise<Row[]> {
    return this.whenOpen(() => this.sql.read<Row>(statement));
  }

  write<Row extends Value[]>(...statements: Statement[]): Promise<Row[]> {
    return this.whenOpen(() => this.sql.write<Row>(statements));
  }

  /** Indexers that are at work are fenced, and start again from the first record. */
  drop(): Promise<void> {
    const dropped = this.create("anew").catch(async (error) => {
      if (!this.sql.discard || !/malformed|not a database/.test(error.message)) throw error;
      await this.sql.discard();
      await this.create("anew");
    });
    this.dropping = Promise.allSettled([dropped]);
    return dropped;
  }

  /** Any process may drop the index between two statements. `work` then saw part of it, and is done again. */
  async inOneGeneration<Result>(work: () => Promise<Result>): Promise<Result> {
    for (let before = await this.generation(); ; ) {
      const working = work();
      // A failure may be an answer too, such as that there is no such run.
      await Promise.allSettled([working]);
      const after = await this.generation();
      if (after === before) return working;
      before = after;
    }
  }

  /** By partition, the offset before which it holds every record. */
  async offsets(): Promise<number[]> {
    const [stored, pending] = await Promise.all([
      this.read<[number, number]>({ sql: "SELECT part, next FROM progress" }),
      // A run that is being reloaded has records that the offset has passed.
      this.read<[number]>({
        sql: "SELECT id FROM runs WHERE pending_from IS NOT NULL AND fault IS NULL LIMIT 1",
      }),
    ]);
    const next = new Map(stored);
    const doubt = pending.length;
    return Array.from({ length: this.log.created.partitions }, (_, at) =>
      Math.max(0, (next.get(at) ?? 0) - doubt),
    );
  }

  async setAside(): Promise<(Fault & { run: string })[]> {
    const rows = await this.read<[string, string]>({
      sql: "SELECT run, fault FROM runs WHERE fault IS NOT NULL",
    });
    return rows.map(([run, fault]) => ({ run: JSON.parse(run), ...JSON.parse(fault) }));
  }

  /** Whether its files may hold rows that a person had erased. */
  async hasLeftovers(): Promise<boolean> {
    return (await this.read({ sql: "SELECT 1 FROM about WHERE erasures > wiped" })).length > 0;
  }

  /** Resolves with whether none are left, as far as the database lets a client see to that. */
  async wipeLeftovers(): Promise<boolean> {
    const [due] = await this.read<[number]>({ sql: "SELECT erasures FROM about WHERE erasures > wiped" });
    if (!due) return true;
    if (this.sql.wipe && !(await this.sql.wipe())) return false;
    await this.write({ sql: "UPDATE about SET wiped = ?", values: due });
    return !(await this.hasLeftovers());
  }

  private async generation(): Promise<string | undefined> {
    await this.dropping;
    return (await this.read<[string]>({ sql: "SELECT generation FROM about" }))[0]?.[0];
  }

  /** After a failure it looks at the tables again, since they may have been dropped. */
  private async whenOpen<Result>(work: () => Promise<Result>, isRetry = false): Promise<Result> {
    this.opening ??= this.open();
    const { opening } = this;
    try {
      await opening;
      return await work();
    } catch (error) {
      if (!(error instanceof LedgerError)) throw error;
      if (this.opening === opening) this.opening = undefined;
      if (isRetry || !isMissing(error)) throw error;
      return this.whenOpen(work, true);
    }
  }

  private async open(): Promise<void> {
    const [about] = await this.sql
      .read<[string, number]>({ sql: "SELECT ledger, version FROM about" })
      .catch((error) => (isMissing(error) ? [] : Promise.reject(error)));
    if (!about) return this.create("if-absent");
    const [ledger, version] = about;
    const refuse = (why: string): LedgerError =>
      new LedgerError("invalid-setting", `the index at ${this.sql.address} ${why}`);
    const isOthers = ledger !== JSON.stringify(this.log.created.ledger);
    if (isOthers && !this.isOwn) throw refuse("is another ledger's; --index names another");
    if (version > VERSION)
      throw refuse("is a later release's; upgrade handoff-ledger, or give another --index");
    if (isOthers || version < VERSION) await this.create("anew");
  }

  private async create(how: "anew" | "if-absent"): Promise<void> {
    const { dialect } = this.sql;
    const definitions = Object.entries(tablesIn(dialect)).flatMap(([table, [columns, ...indexes]]) => [
      ...(how === "anew" ? [`DROP TABLE IF EXISTS ${table}`] : []),
      `CREATE TABLE IF NOT EXISTS ${table} ${columns}`,
      ...indexes.map((index, at) => `CREATE INDEX IF NOT EXISTS ${table}_${at + 1} ON ${table} ${index}`),
    ]);
    await this.sql.write([
      ...[...dialect.preamble, ...definitions].map((sql) => ({ sql })),
      {
        // What was dropped may be of runs whose warrants the index had yet to read.
        sql: `INSERT INTO about SELECT ?, ${VERSION}, ${Number(how === "anew")}, 0, ? WHERE NOT EXISTS (SELECT 1 FROM about)`,
        values: [JSON.stringify(this.log.created.ledger), randomUUID()],
      },
    ]);
  }
}

const isMissing = ({ message }: Error): boolean => /no such table|relation .* does not exist/.test(message);
