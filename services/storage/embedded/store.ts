import { pause } from "../../io/waiting.js";
import type { RunSize } from "../../ledger/run-size.js";
import type { RawRecord } from "../log.js";
import { quarantinedError, type SetAside } from "../quarantine.js";
import type {
  Claim,
  HandoffAddress,
  Requested,
  ServiceName,
  StateStore,
  StoredOwnership,
  Topic,
} from "../state.js";
import type { Changes } from "./changes.js";
import { blob, type Database } from "./database.js";
import { EmbeddedOwnership, readProgress, readStub, runIsIn, serviceIn, topicName } from "./ownership.js";
import { PARTITION_SPAN } from "./pages.js";

const TAKEOVER_MS = 2000;
const isReady = (partition: number): string =>
  `EXISTS (SELECT 1 FROM progress WHERE service = '${serviceIn("projector", partition)}' AND ready = 1)`;

export class EmbeddedStore implements StateStore {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly partitions: number,
  ) {}

  async acquire(name: ServiceName, partition: number): Promise<StoredOwnership> {
    return new EmbeddedOwnership(this.database, this.changes, {
      name,
      partition,
      partitions: this.partitions,
    });
  }

  async offsetOf(service: ServiceName, partition: number): Promise<number | undefined> {
    const sql = "SELECT position FROM progress WHERE service = ?";
    return this.database.rows<[number]>(sql, serviceIn(service, partition))[0]?.[0];
  }

  /** Stubs only grow, so reading them after the offset misses nothing before it. */
  async locate(partition: number, runs: string[]): ReturnType<StateStore["locate"]> {
    const service = serviceIn("projector", partition);
    const progress = readProgress(this.database, service);
    return { ...progress, stubs: runs.map((run) => readStub(this.database, service, run)) };
  }

  /** The log has an index by run, which serves as well. */
  async journal(): Promise<RawRecord[]> {
    return [];
  }

  /** The index by run gives what the projector has yet to count, so this does not lag. */
  async sizes(partition: number, runs: string[]): Promise<RunSize[]> {
    const { database } = this;
    const counted = "SELECT events, bytes, up_to FROM run_sizes WHERE run = ?";
    const since =
      "SELECT count(*), total(length(record)) FROM log INDEXED BY log_by_run WHERE run = ? AND position > ?";
    return runs.map(blob).map((run) => {
      const [events, bytes, upTo] = database.rows<[number, number, number]>(counted, run)[0] ?? [0, 0, -1];
      const [more, moreBytes] = database.rows<[number, number]>(
        since,
        run,
        partition * PARTITION_SPAN + upTo,
      )[0] ?? [0, 0];
      return { events: events + more, bytes: bytes + moreBytes };
    });
  }

  async quarantined(partition: number): Promise<SetAside[]> {
    return this.readQuarantine("").filter((it) => it.partition === partition);
  }

  async release({ service, partition, run }: Parameters<StateStore["release"]>[0]): Promise<void> {
    this.database.run(
      "DELETE FROM quarantine WHERE service = ? AND run = ?",
      serviceIn(service, partition),
      blob(run),
    );
  }

  async handoff(
    { partition, run, handoff }: HandoffAddress,
    statusOnly = false,
  ): ReturnType<StateStore["handoff"]> {
    const sql = `SELECT status, ${statusOnly ? "NULL" : "envelope"}, ${isReady(partition)} FROM handoffs LEFT JOIN envelopes USING (run, handoff)
      WHERE run = ? AND handoff = ?`;
    // A folder's projector changes hands whenever a process comes or goes, which must not hide an envelope.
    for (const deadline = Date.now() + TAKEOVER_MS; Date.now() < deadline; await pause(5)) {
      const [row] = this.database.rows<[Buffer, Buffer | null, number]>(sql, blob(run), blob(handoff));
      if (!row) break;
      if (row[2]) return { status: JSON.parse(row[0].toString()), envelope: row[1]?.toString() };
    }
    const [setAside] = this.readQuarantine(
      "WHERE service = ? AND run = ?",
      serviceIn("projector", partition),
      blob(run),
    );
    if (setAside) throw quarantinedError(setAside);
    return undefined;
  }

  async claim(
    partition: number,
    inbox: string,
    leaseMs: number,
    runs?: string[],
  ): Promise<Claim | undefined> {
    const { database } = this;
    const prefixes = runs?.map(blob) ?? [];
    const inScope = runs ? prefixes.map(({ length }) => `substr(run, 1, ${length}) = ?`).join(" OR ") : "1";
    const sql = `SELECT run, handoff, attempts, envelope FROM handoffs JOIN envelopes USING (run, handoff)
      WHERE inbox = ? AND free_at <= ? AND (${inScope}) AND ${this.isShown(partition)} ORDER BY free_at LIMIT 1`;
    const oldest = () =>
      database.rows<[Buffer, Buffer, number, Buffer]>(sql, blob(inbox), Date.now(), ...prefixes)[0];
    // Looking first spares idle subscribers the write lock.
    if (!oldest()) return undefined;
    return database.transaction("derived", () => {
      const row = oldest();
      if (!row) return undefined;
      const [run, handoff, attempts, envelope] = row;
      const lease = "UPDATE handoffs SET free_at = ?, attempts = attempts + 1 WHERE run = ? AND handoff = ?";
      database.run(lease, Date.now() + leaseMs, run, handoff);
      return {
        partition,
        inbox,
        run: `${run}`,
        handoff: `${handoff}`,
        attempt: attempts + 1,
        envelope: `${envelope}`,
      };
    });
  }

  async renew({ run, handoff, attempt }: Claim, leaseMs: number): Promise<void> {
    const sql = "UPDATE handoffs SET free_at = ? WHERE run = ? AND handoff = ? AND attempts = ?";
    this.database.run(sql, Date.now() + leaseMs, blob(run), blob(handoff), attempt);
  }

  async filled(partition: number, inboxes: string[]): Promise<string[]> {
    const sql = `SELECT key FROM json_each(?)
      WHERE EXISTS (SELECT 1 FROM handoffs WHERE inbox = CAST(value AS BLOB) AND ${this.isShown(partition)})`;
    const names = JSON.stringify(inboxes.map((inbox) => inbox.toWellFormed()));
    return this.database.rows<[number]>(sql, names).flatMap(([place]) => inboxes[place] ?? []);
  }

  async offers(partition: number, inbox: string): Promise<HandoffAddress[]> {
    const sql = `SELECT run, handoff FROM handoffs WHERE inbox = ? AND ${this.isShown(partition)} ORDER BY free_at`;
    const rows = this.database.rows<[Buffer, Buffer]>(sql, blob(inbox));
    return rows.map(([run, handoff]) => ({ partition, run: `${run}`, handoff: `${handoff}` }));
  }

  async offerCount(partition: number): Promise<number> {
    const sql = `SELECT count(*) FROM handoffs WHERE inbox IS NOT NULL AND ${runIsIn(partition, this.partitions)}`;
    return this.database.rows<[number]>(sql)[0]?.[0] ?? 0;
  }

  async awaitingApproval(partition: number): Promise<string[]> {
    if (!this.database.hasTable("awaiting_approval")) return [];
    const sql = `SELECT run FROM awaiting_approval WHERE ${runIsIn(partition, this.partitions)}`;
    return this.database.rows<[Buffer]>(sql).map(([run]) => `${run}`);
  }

  async openWork(partition: number): ReturnType<StateStore["openWork"]> {
    const sql = `SELECT count(*), min(requested_at) FROM open_work WHERE ${runIsIn(partition, this.partitions)}`;
    const [count = 0, oldestAt] = this.database.rows<[number, number | null]>(sql)[0] ?? [];
    return { count, oldestAt: oldestAt ?? undefined };
  }

  async oldestWork(partition: number, most = -1): Promise<Requested[]> {
    if (!this.database.hasTable("open_work")) return [];
    const sql = `SELECT run, handoff, requested_at FROM open_work WHERE ${runIsIn(partition, this.partitions)}
      ORDER BY requested_at, run, handoff LIMIT ?`;
    const rows = this.database.rows<[Buffer, Buffer, number]>(sql, most);
    return rows.map(([run, handoff, requestedAt]) => ({ run: `${run}`, handoff: `${handoff}`, requestedAt }));
  }

  async watch(topic: Topic, wake: () => void): Promise<() => void> {
    return this.changes.listen(topicName(topic), wake);
  }

  async close(): Promise<void> {}

  private isShown(partition: number): string {
    return `${isReady(partition)} AND ${runIsIn(partition, this.partitions)}`;
  }

  private readQuarantine(where: string, ...parameters: (string | Buffer)[]): SetAside[] {
    if (!this.database.hasTable("quarantine")) return [];
    const rows = this.database.rows<[Buffer]>(`SELECT entry FROM quarantine ${where}`, ...parameters);
    return rows.map(([entry]) => JSON.parse(`${entry}`));
  }
}
