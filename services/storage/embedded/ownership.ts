import { randomUUID } from "node:crypto";
import type { RawRecord } from "../log.js";
import type { SetAside } from "../quarantine.js";
import {
  type Change,
  Fenced,
  type HandoffChange,
  MOST_DUE,
  type Progress,
  type RunChange,
  type ServiceName,
  type StoredOwnership,
  type Stub,
  type Topic,
} from "../state.js";
import type { Changes } from "./changes.js";
import { blob, type Database } from "./database.js";

const STUBS_AT_ONCE = 1000;
const HANDOFF_TABLES = ["handoffs", "envelopes"];
const RUN_TABLES = [...HANDOFF_TABLES, "run_sizes", "deadlines", "open_work", "awaiting_approval"];

export function topicName(topic: Topic): string {
  if (!("run" in topic)) return `inbox:${topic.inbox}`;
  return topic.handoff === undefined
    ? `run:${topic.run}`
    : `handoff:${JSON.stringify([topic.run, topic.handoff])}`;
}

/** What the tables call a service in a partition. */
export const serviceIn = (service: ServiceName, partition: number): string =>
  partition === 0 ? service : `${service}/${partition}`;

/** A condition on a table that has only the names of runs. */
export function runIsIn(partition: number, partitions: number): string {
  return partitions === 1
    ? "1"
    : `run IN (SELECT run FROM runs WHERE service = '${serviceIn("projector", partition)}')`;
}

export function readProgress(database: Database, service: string): Progress {
  const sql = "SELECT position, snapshot FROM progress WHERE service = ?";
  const [offset, snapshot] = database.rows<[number, Buffer | null]>(sql, service)[0] ?? [0, null];
  return { offset, snapshot: snapshot?.toString() };
}

export function readStub(database: Database, service: string, run: string): Stub | undefined {
  const sql = "SELECT spans, active_at FROM runs WHERE service = ? AND run = ?";
  const [row] = database.rows<[string, number | null]>(sql, service, blob(run));
  return row && { spans: JSON.parse(row[0]), retired: service.startsWith("projector") && row[1] === null };
}

export class EmbeddedOwnership implements StoredOwnership {
  offset = 0;
  snapshot: string | undefined;
  readonly pending = new Map<string, number>();
  setAside: string[] = [];
  trouble: string | undefined;
  private readonly token = randomUUID();
  private ready = false;

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly place: { name: ServiceName; partition: number; partitions: number },
    private readonly service = serviceIn(place.name, place.partition),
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
      this.setAside = this.readSetAside();
      const [trouble] = database.rows<[Buffer]>("SELECT trouble FROM troubles WHERE service = ?", service);
      this.trouble = trouble?.[0].toString();
    });
  }

  async noteTrouble(trouble: string | undefined): Promise<void> {
    const { database, service } = this;
    database.transaction("derived", () => {
      this.fence();
      if (trouble === undefined) database.run("DELETE FROM troubles WHERE service = ?", service);
      else database.run("INSERT OR REPLACE INTO troubles VALUES (?, ?)", service, blob(trouble));
    });
  }

  async stillSetAside(): Promise<string[]> {
    this.fence();
    return this.readSetAside();
  }

  async stubs(runs: string[]): Promise<(Stub | undefined)[]> {
    const stubs = runs.map((run) => readStub(this.database, this.service, run));
    this.fence();
    return stubs;
  }

  async *allStubs(): AsyncGenerator<{ run: string; spansJson: string }[]> {
    const sql = "SELECT run, spans FROM runs WHERE service = ? AND run > ? ORDER BY run LIMIT ?";
    for (let after: Buffer | undefined = blob(""); after; ) {
      const rows: [Buffer, string][] = this.database.rows(sql, this.service, after, STUBS_AT_ONCE);
      this.fence();
      yield rows.map(([run, spansJson]) => ({ run: `${run}`, spansJson }));
      after = rows.at(-1)?.[0];
    }
  }

  async startOver(): Promise<void> {
    const { database, service } = this;
    database.transaction("derived", () => {
      this.fence();
      database.run("DELETE FROM runs WHERE service = ?", service);
      database.run("UPDATE progress SET position = 0, snapshot = NULL WHERE service = ?", service);
    });
    Object.assign(this, { offset: 0, snapshot: undefined }).pending.clear();
  }

  /** The log has an index by run, which serves as well. */
  async journal(): Promise<RawRecord[]> {
    return [];
  }

  async commit({ offset, ready, snapshot, erased = [], runs, handoffs }: Change): Promise<void> {
    const { database, service } = this;
    database.transaction("derived", () => {
      this.fence();
      for (const run of erased) this.erase(blob(run));
      for (const run of runs) this.writeRun(run);
      for (const handoff of handoffs) this.writeHandoff(handoff);
      const sql =
        "UPDATE progress SET position = ?, ready = ?, snapshot = coalesce(?, snapshot) WHERE service = ?";
      database.run(sql, offset, Number(ready), snapshot === undefined ? null : blob(snapshot), service);
    });
    if (ready && !this.ready) this.changes.announceAll();
    this.ready = ready;
    for (const { run, fault } of runs) if (fault) this.changes.announce(topicName({ run }));
    for (const { run, handoff, status } of handoffs) {
      this.changes.announce(topicName({ run }));
      this.changes.announce(topicName({ run, handoff }));
      if (status.state === "offered") this.changes.announce(topicName({ inbox: status.to }));
    }
  }

  async due(before: number): Promise<[string, number][]> {
    const isOwn = runIsIn(this.place.partition, this.place.partitions);
    const sql = `SELECT run, due_at FROM deadlines WHERE due_at <= ? AND ${isOwn} ORDER BY due_at LIMIT ?`;
    return this.database.rows<[Buffer, number]>(sql, before, MOST_DUE).map(([run, time]) => [`${run}`, time]);
  }

  async retire(before: number): Promise<string[]> {
    const { database, service } = this;
    this.fence();
    if (this.place.name !== "projector") return [];
    const sql =
      "SELECT run FROM runs INDEXED BY runs_by_activity WHERE active_at < ? AND owed_from IS NULL AND service = ? LIMIT 1000";
    const runs = database.rows<[Buffer]>(sql, before, service).map(([run]) => run);
    if (runs.length === 0) return [];
    database.transaction("derived", () => {
      this.fence();
      for (const run of runs) {
        database.run("DELETE FROM handoffs WHERE run = ? AND inbox IS NULL", run);
        database.run(
          "DELETE FROM envelopes WHERE run = ?1 AND handoff NOT IN (SELECT handoff FROM handoffs WHERE run = ?1)",
          run,
        );
        database.run("UPDATE runs SET active_at = NULL WHERE service = ? AND run = ?", service, run);
      }
    });
    return runs.map(String);
  }

  private readSetAside(): string[] {
    return this.database
      .rows<[Buffer]>("SELECT run FROM quarantine WHERE service = ?", this.service)
      .map(([run]) => `${run}`);
  }

  private erase(run: Buffer): void {
    const { database, service } = this;
    for (const table of ["runs", "quarantine"])
      database.run(`DELETE FROM ${table} WHERE service = ? AND run = ?`, service, run);
    for (const table of this.place.name === "projector" ? RUN_TABLES : [])
      database.run(`DELETE FROM ${table} WHERE run = ?`, run);
  }

  private writeRun({
    run,
    spans,
    activeAt,
    pendingFrom,
    dueAt,
    awaitsApproval,
    size,
    fault,
  }: RunChange): void {
    const { database, service } = this;
    const name = blob(run);
    const isProjector = this.place.name === "projector";
    const active = isProjector ? (activeAt ?? null) : null;
    const sql = "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)";
    database.run(sql, service, name, JSON.stringify(spans), active, pendingFrom ?? null);
    if (dueAt !== undefined) database.run("INSERT OR REPLACE INTO deadlines VALUES (?, ?)", name, dueAt);
    else if (isProjector) database.run("DELETE FROM deadlines WHERE run = ?", name);
    if (awaitsApproval) database.run("INSERT OR IGNORE INTO awaiting_approval VALUES (?)", name);
    else if (awaitsApproval === false) database.run("DELETE FROM awaiting_approval WHERE run = ?", name);
    if (size && isProjector) {
      const upTo = spans.at(-1)?.[1] ?? -1;
      database.run(
        "INSERT OR REPLACE INTO run_sizes VALUES (?, ?, ?, ?)",
        name,
        size.events,
        size.bytes,
        upTo,
      );
    }
    if (!fault) return;
    const entry: SetAside = {
      service: this.place.name,
      partition: this.place.partition,
      run,
      since: new Date().toISOString(),
      ...fault,
    };
    database.run(
      "INSERT OR REPLACE INTO quarantine VALUES (?, ?, ?)",
      service,
      name,
      blob(JSON.stringify(entry)),
    );
    for (const table of isProjector ? HANDOFF_TABLES : [])
      database.run(`DELETE FROM ${table} WHERE run = ?`, name);
  }

  private writeHandoff({ run, handoff, status, envelope, requestedAt, isOpen, remove }: HandoffChange): void {
    const address = [blob(run), blob(handoff)];
    if (isOpen)
      this.database.run("INSERT OR REPLACE INTO open_work VALUES (?, ?, ?)", ...address, requestedAt);
    else this.database.run("DELETE FROM open_work WHERE run = ? AND handoff = ?", ...address);
    if (remove) {
      for (const table of HANDOFF_TABLES)
        this.database.run(`DELETE FROM ${table} WHERE run = ? AND handoff = ?`, ...address);
      return;
    }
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
    if (envelope === "drop")
      this.database.run("DELETE FROM envelopes WHERE run = ? AND handoff = ?", ...address);
    else if (envelope)
      this.database.run("INSERT OR REPLACE INTO envelopes VALUES (?, ?, ?)", ...address, envelope);
  }

  private fence(): void {
    const sql = "SELECT 1 FROM progress WHERE service = ? AND owner = ?";
    if (this.database.rows(sql, this.service, this.token).length === 0) throw new Fenced();
  }
}
