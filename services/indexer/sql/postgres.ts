import pg from "pg";
import { Fenced } from "../../storage/state.js";
import { type Dialect, isEmpty, ROWS, type Sql, type Statement, unusable, type Value } from "./sql.js";

const CONNECT_MS = 5000;
const ANSWER_MS = 60_000;

/**
 * Every statement is written for one index and a nested loop, and tables that grow fast have stale statistics.
 * A crash may take the last commits, with their offsets, and they are then made again.
 */
const SESSION = [
  "enable_seqscan",
  "enable_hashjoin",
  "enable_mergejoin",
  "enable_bitmapscan",
  "jit",
  "synchronous_commit",
]
  .map((name) => `SET ${name} = off`)
  .join("; ");

function queryOf({ sql, values = [], rows }: Statement): pg.QueryArrayConfig {
  let count = 0;
  const text = sql.replaceAll("?", () => `$${++count}`);
  if (!rows) return { text, values, rowMode: "array" };
  const types = [...rows.types];
  const arrays = types.map((type, at) => `$${at + 1}::${type === "n" ? "bigint" : "text"}[]`);
  const table = `unnest(${arrays}) AS given (${types.map((_, at) => `column${at + 1}`)})`;
  const columns = types.map((_, at) => rows.list.map((row) => row[at]));
  return { text: text.replace(ROWS, () => table), values: columns, rowMode: "array" };
}

export class PostgresIndex implements Sql {
  readonly kind = "postgres";
  readonly address: string;
  readonly dialect: Dialect;
  /** Apart, so that slow queries cannot starve the indexer, nor it them. */
  private readonly readers: pg.Pool;
  private readonly writers: pg.Pool;
  private readonly prepared = new WeakSet<pg.PoolClient>();

  /** Each ledger has a schema of its own, so that several can share a database. */
  constructor(
    url: string,
    private readonly schema: string,
  ) {
    const { host, pathname } = new URL(url);
    this.address = `postgres://${host}${pathname} (schema ${schema})`;
    this.dialect = {
      integer: "bigint",
      key: 'text COLLATE "C"',
      clustered: "",
      now: "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS bigint)",
      preamble: [
        `SELECT pg_advisory_xact_lock(hashtext('${schema}'))`,
        `CREATE SCHEMA IF NOT EXISTS ${schema}`,
      ],
    };
    const types = new pg.TypeOverrides();
    for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
    const pool = (): pg.Pool =>
      new pg.Pool({
        connectionString: url,
        application_name: "handoff",
        max: 4,
        connectionTimeoutMillis: CONNECT_MS,
        query_timeout: ANSWER_MS,
        // Or a process that hangs in a commit would keep its partition from the next owner.
        idle_in_transaction_session_timeout: ANSWER_MS,
        allowExitOnIdle: true,
        types,
        // The next statement reports a connection that was lost.
      }).on("error", () => {});
    [this.readers, this.writers] = [pool(), pool()];
  }

  async read<Row extends Value[]>(statement: Statement): Promise<Row[]> {
    if (isEmpty(statement)) return [];
    return this.using(this.readers, async (client) => (await client.query<Row>(queryOf(statement))).rows);
  }

  async write<Row extends Value[]>(statements: Statement[]): Promise<Row[]> {
    const last = await this.using(this.writers, async (client) => {
      let rows: Row[] = [];
      await client.query("BEGIN");
      for (const statement of statements.filter((it) => !isEmpty(it))) {
        ({ rows } = await client.query<Row>(queryOf(statement)));
        if (statement.isFence && rows.length === 0) return void (await client.query("ROLLBACK"));
      }
      await client.query("COMMIT");
      return rows;
    });
    if (!last) throw new Fenced();
    return last;
  }

  async close(): Promise<void> {
    await Promise.all([this.readers.end(), this.writers.end()]);
  }

  /** After an error the connection is closed, which also undoes its transaction. */
  private async using<Result>(
    pool: pg.Pool,
    work: (client: pg.PoolClient) => Promise<Result>,
  ): Promise<Result> {
    let client: pg.PoolClient | undefined;
    try {
      client = await pool.connect();
      if (!this.prepared.has(client)) {
        this.prepared.add(client.on("error", () => {}));
        await client.query(`SET search_path = ${this.schema}; ${SESSION}`);
      }
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      client?.release(true);
      throw unusable(this.address, error);
    }
  }
}
