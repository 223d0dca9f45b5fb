import type { Batch, Outgoing } from "../log.js";
import type { SpanStore } from "../spans.js";
import { blob, type Database } from "./database.js";

const ROWS_AT_ONCE = 32;

export class SpanTable implements SpanStore {
  readonly lookAgainMs = 1000;

  constructor(private readonly database: Database) {}

  async isInUse(): Promise<boolean> {
    return this.database.rows("SELECT 1 FROM waiting_spans LIMIT 1").length > 0;
  }

  async append(partition: number, records: Outgoing[]): Promise<void> {
    const { database } = this;
    const sql = "INSERT INTO waiting_spans (partition, stored_at, run, record) VALUES (?, ?, ?, ?)";
    database.transaction("durable", () => {
      for (const { key, bytes } of records) database.run(sql, partition, Date.now(), blob(key ?? ""), bytes);
    });
  }

  async *read(partition: number, from: number): AsyncGenerator<Batch> {
    const { database } = this;
    const last = database.rows<[number | null]>("SELECT max(position) FROM waiting_spans")[0]?.[0] ?? -1;
    for (let next = from; next <= last; ) {
      const rows = database.rows<[number, number, Buffer, Buffer]>(
        `SELECT position, stored_at, run, record FROM waiting_spans
         WHERE partition = ? AND position BETWEEN ? AND ? ORDER BY position LIMIT ${ROWS_AT_ONCE}`,
        partition,
        next,
        last,
      );
      next = (rows[ROWS_AT_ONCE - 1]?.[0] ?? last) + 1;
      const records = rows.map(([offset, loggedAt, run, bytes]) => ({
        offset,
        loggedAt,
        key: `${run}`,
        bytes,
      }));
      yield { records, next };
    }
  }

  async oldest(partition: number): Promise<number | undefined> {
    const sql = "SELECT stored_at FROM waiting_spans WHERE partition = ? ORDER BY position LIMIT 1";
    return this.database.rows<[number]>(sql, partition)[0]?.[0];
  }

  async trim(partition: number, before: number): Promise<void> {
    const { database } = this;
    database.transaction("derived", () =>
      database.run("DELETE FROM waiting_spans WHERE partition = ? AND position < ?", partition, before),
    );
  }
}
