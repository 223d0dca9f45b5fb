// The indexer's hold on one partition. Commits are gathered, and written while the worker folds on. Each write is one
// transaction with its offset, so a crash only takes the index back to an earlier commit.
import { randomUUID } from "node:crypto";
import { pause } from "../io/waiting.js";
import type { RawRecord } from "../storage/log.js";
import { type Change, Fenced, MOST_DUE, type Ownership, type Stub } from "../storage/state.js";
import { idOf, idsOf, keyOf, offsetIn } from "./schema.js";
import { ROWS, type Statement, type Value, withRows } from "./sql/sql.js";
import { statementsFor } from "./statements.js";
import type { IndexStore } from "./store.js";
import { Writes } from "./writes.js";

/** On a live ledger it makes one transaction of many small batches. */
const LINGER_MS = 25;
/** With this many rows waiting, the worker waits too. */
const MOST_ROWS = 2048;

export class IndexOwnership implements Ownership {
  offset = 0;
  snapshot: string | undefined;
  readonly pending = new Map<string, number>();
  setAside: string[] = [];
  trouble: string | undefined;
  /** The service puts rows here, and the next commit takes them. */
  staged = new Writes();
  private readonly owner = randomUUID();
  private gathered: { writes: Writes; offset: number; snapshot: string | undefined } | undefined;
  private writing: { writes: Writes; done: Promise<void> } | undefined;
  private failure: { error: unknown } | undefined;

  private constructor(
    private readonly store: IndexStore,
    private readonly partition: number,
    private readonly renewal: Statement,
  ) {}

  /** `renewal` goes with each write, since a busy indexer's own renewal of its lease waits behind those. */
  static async acquire(store: IndexStore, partition: number, renewal: Statement): Promise<IndexOwnership> {
    const held = new IndexOwnership(store, partition, renewal);
    const [[offset, snapshot, trouble] = [0, null, null]] = await store.write<
      [number, string | null, string | null]
    >({
      sql: `INSERT INTO progress VALUES (?, ?, 0, NULL, NULL) ON CONFLICT (part) DO UPDATE SET owner = excluded.owner
        RETURNING next, snapshot, trouble`,
      values: [partition, held.owner],
    });
    const pending = await store.read<[string, number, string | null]>({
      sql: `WITH hit AS MATERIALIZED (SELECT id FROM runs WHERE pending_from IS NOT NULL)
        SELECT run, pending_from, fault FROM hit CROSS JOIN runs WHERE runs.id = hit.id AND hit.id + 0 BETWEEN ? AND ?`,
      values: idsOf(partition),
    });
    for (const [run, from, fault] of pending) {
      held.pending.set(JSON.parse(run), from);
      if (fault !== null) held.setAside.push(JSON.parse(run));
    }
    return Object.assign(held, { offset, snapshot: snapshot ?? undefined, trouble: trouble ?? undefined });
  }

  async noteTrouble(trouble: string | undefined): Promise<void> {
    await this.flush();
    await this.store.write(this.fence("trouble = ?", trouble ?? null));
    if (trouble === undefined) this.trouble = undefined;
  }

  async stillSetAside(): Promise<string[]> {
    return this.setAside;
  }

  /** Each is given as retired, so that the service sees all of a run that is reloaded. */
  async stubs(runs: string[]): Promise<(Stub | undefined)[]> {
    const unwritten = [this.gathered, this.writing];
    if (runs.some((run) => unwritten.some((it) => it?.writes.stubs.has(run)))) await this.flush();
    const keys = runs.map(keyOf);
    const sql = `SELECT name, spans FROM ${ROWS} CROSS JOIN runs WHERE name = column1`;
    const found = new Map(
      await this.store.read<[string, string]>(
        withRows(
          sql,
          "t",
          keys.map((key) => [key]),
        ),
      ),
    );
    return keys.map((key) =>
      found.has(key) ? { spans: JSON.parse(found.get(key) ?? ""), retired: true } : undefined,
    );
  }

  async runsFrom(offsets: number[]): Promise<Map<number, string>> {
    await this.flush();
    const sql = `SELECT id, run FROM ${ROWS} CROSS JOIN runs WHERE id = column1`;
    const ids = offsets.map((offset) => [idOf(this.partition, offset)]);
    const rows = await this.store.read<[number, string]>(withRows(sql, "n", ids));
    return new Map(rows.map(([id, run]) => [offsetIn(id), JSON.parse(run)]));
  }

  async journal(): Promise<RawRecord[]> {
    return [];
  }

  async commit({ offset, snapshot, runs }: Change): Promise<void> {
    const { staged } = this;
    this.staged = new Writes();
    for (const change of runs) {
      staged.stubs.set(change.run, {
        ...change,
        spans: change.spans.map(([first, last]) => [first, last]),
        journal: "drop",
      });
      if (change.fault) this.setAside.push(change.run);
    }
    // A warrant has a transaction of its own. After a crash so has each commit, to narrow down what caused it.
    const isAlone = staged.removals.length > 0 || this.trouble !== undefined;
    if (isAlone) await this.flush();
    if (this.failure) throw this.failure.error;
    if (!this.gathered) void pause(LINGER_MS).then(() => this.flush().catch(() => {}));
    this.gathered?.writes.absorb(staged);
    const writes = this.gathered?.writes ?? staged;
    this.gathered = { writes, offset, snapshot: snapshot ?? this.gathered?.snapshot };
    if (isAlone) await this.flush();
    else if (writes.size > MOST_ROWS) await this.writing?.done;
  }

  /** Resolves once every commit so far is in the database. */
  async flush(): Promise<void> {
    const wanted = this.gathered?.writes;
    while (this.writing) {
      const { writes, done } = this.writing;
      await done;
      if (!wanted || writes === wanted) break;
    }
    if (wanted && this.gathered?.writes === wanted && !this.failure) {
      const done = this.write(this.gathered);
      [this.gathered, this.writing] = [undefined, { writes: wanted, done }];
      await done;
    }
    if (this.failure) throw this.failure.error;
  }

  async due(before: number): Promise<[string, number][]> {
    const rows = await this.store.read<[string, number]>({
      sql: `SELECT run, due_at FROM runs WHERE due_at <= ? AND id + 0 BETWEEN ? AND ? ORDER BY due_at LIMIT ${MOST_DUE}`,
      values: [before, ...idsOf(this.partition)],
    });
    return rows.map(([run, time]) => [JSON.parse(run), time]);
  }

  /** Nothing is retired, but this is how an idle worker notices that the index was dropped. */
  async retire(): Promise<string[]> {
    const sql = "SELECT 1 FROM progress WHERE part = ? AND owner = ?";
    if ((await this.store.read({ sql, values: [this.partition, this.owner] })).length === 0)
      throw new Fenced();
    return [];
  }

  private async write({ writes, offset, snapshot }: NonNullable<IndexOwnership["gathered"]>): Promise<void> {
    try {
      const statements = await statementsFor(this.store, this.partition, writes);
      await this.store.write(
        this.fence("next = ?, snapshot = coalesce(?, snapshot)", offset, snapshot ?? null),
        ...statements,
        this.renewal,
      );
    } catch (error) {
      this.failure = { error };
    }
    this.writing = undefined;
  }

  private fence(changes: string, ...values: Value[]): Statement {
    const sql = `UPDATE progress SET ${changes} WHERE part = ? AND owner = ? RETURNING 1`;
    return { sql, values: [...values, this.partition, this.owner], isFence: true };
  }
}
