import { randomUUID } from "node:crypto";
import type { RawRecord } from "../log.js";
import {
  type Change,
  Fenced,
  type HandoffChange,
  type Ownership,
  type Progress,
  type ServiceName,
  type Stub,
  type Topic,
} from "../state.js";
import type { Changes } from "./changes.js";
import { blob, type Database } from "./database.js";

export function topicName(topic: Topic): string {
  return "run" in topic ? `run:${topic.run}` : `inbox:${topic.inbox}`;
}

export function readProgress(database: Database, service: ServiceName): Progress {
  const sql = "SELECT position, snapshot FROM progress WHERE service = ?";
  const [offset, snapshot] = database.rows<[number, Buffer | null]>(sql, service)[0] ?? [0, null];
  return { offset, snapshot: snapshot?.toString() };
}

export function readStub(database: Database, service: ServiceName, run: string): Stub | undefined {
  const sql = "SELECT spans, active_at FROM runs WHERE service = ? AND run = ?";
  const [row] = database.rows<[string, number | null]>(sql, service, blob(run));
  return row && { spans: JSON.parse(row[0]), retired: service === "projector" && row[1] === null };
}

export class EmbeddedOwnership implements Ownership {
  offset = 0;
  snapshot: string | undefined;
  readonly pending = new Map<string, number>();
  private readonly token = randomUUID();
  private ready = false;

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly service: ServiceName,
  ) {
    database.transaction("derived", () => {
      const sql =
        "INSERT INTO progress VALUES (?1, ?2, 0, 0, NULL) ON CONFLICT DO UPDATE SET owner = ?2, ready = 0";
      database.run(sql, service, this.token);
      ({ offset: this.offset, snapshot: this.snapshot } = readProgress(database, service));
      const pending =
        "SELECT run, owed_from FROM runs INDEXED BY runs_owed WHERE service = ? AND owed_from IS NOT NULL";
      for (const [run, from] of database.rows<[Buffer, number]>(pending, service))
        this.pending.set(run.toString(), from);
    });
  }

  async stubs(runs: string[]): Promise<(Stub | undefined)[]> {
    const stubs = runs.map((run) => readStub(this.database, this.service, run));
    this.fence();
    return stubs;
  }

  /** The log has an index by run, which serves as well. */
  async journal(): Promise<RawRecord[]> {
    return [];
  }

  async commit({ offset, ready, snapshot, runs, handoffs }: Change): Promise<void> {
    const { database, service } = this;
    database.transaction("derived", () => {
      this.fence();
      for (const { run, spans, activeAt, pendingFrom } of runs) {
        const active = service === "projector" ? activeAt : null;
        const sql = "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)";
        database.run(sql, service, blob(run), JSON.stringify(spans), active, pendingFrom ?? null);
      }
      for (const handoff of handoffs) this.writeHandoff(handoff);
      const sql =
        "UPDATE progress SET position = ?, ready = ?, snapshot = coalesce(?, snapshot) WHERE service = ?";
      database.run(sql, offset, Number(ready), snapshot === undefined ? null : blob(snapshot), service);
    });
    if (ready && !this.ready) this.changes.announceAll();
    this.ready = ready;
    for (const { run, status } of handoffs) {
      this.changes.announce(topicName({ run }));
      if (status.state === "offered") this.changes.announce(topicName({ inbox: status.to }));
    }
  }

  async retire(before: number): Promise<string[]> {
    const { database } = this;
    this.fence();
    if (this.service !== "projector") return [];
    const sql =
      "SELECT run FROM runs INDEXED BY runs_by_activity WHERE active_at < ? AND owed_from IS NULL LIMIT 1000";
    const runs = database.rows<[Buffer]>(sql, before).map(([run]) => run);
    if (runs.length === 0) return [];
    database.transaction("derived", () => {
      this.fence();
      for (const run of runs) {
        database.run("DELETE FROM handoffs WHERE run = ? AND inbox IS NULL", run);
        database.run(
          "DELETE FROM envelopes WHERE run = ?1 AND handoff NOT IN (SELECT handoff FROM handoffs WHERE run = ?1)",
          run,
        );
        database.run("UPDATE runs SET active_at = NULL WHERE service = 'projector' AND run = ?", run);
      }
    });
    return runs.map(String);
  }

  private writeHandoff({ run, handoff, status, envelope, requestedAt }: HandoffChange): void {
    const address = [blob(run), blob(handoff)];
    const inbox = status.state === "offered" ? blob(status.to) : null;
    const sql =
      "INSERT INTO handoffs VALUES (?1, ?2, ?3, ?4, ?5, 0) ON CONFLICT DO UPDATE SET status = ?3, inbox = ?4";
    this.database.run(
      sql,
      ...address,
      blob(JSON.stringify(status)),
      inbox,
      Math.min(requestedAt, Date.now()),
    );
    if (envelope !== undefined) {
      this.database.run("INSERT OR REPLACE INTO envelopes VALUES (?, ?, ?)", ...address, envelope);
    }
  }

  private fence(): void {
    const sql = "SELECT 1 FROM progress WHERE service = ? AND owner = ?";
    if (this.database.rows(sql, this.service, this.token).length === 0) throw new Fenced();
  }
}
