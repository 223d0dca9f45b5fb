// Sends the index's alerts to one endpoint, each until it is taken. Any number of processes may do so at once.
import { onAbort, pause } from "../../io/waiting.js";
import { messageOf } from "../../ledger/errors.js";
import type { Logger } from "../../storage/logger.js";
import { ROWS, withRows } from "../sql/sql.js";
import type { IndexStore } from "../store.js";
import type { Endpoint } from "./endpoints.js";

const POLL_MS = 500;
const ANSWER_MS = 15_000;
/** After this, what a dead process had taken is sent by another. */
const LEASE_MS = 2 * ANSWER_MS;
const AT_ONCE = 8;
const LONGEST_WAIT_MS = 3_600_000;
/** A new endpoint, and so any after a rebuild, is sent what was logged this recently. */
const LOOK_BACK_MS = 3 * 86_400_000;
/** An alert's commit may land well after its time was taken, or that by another machine's clock. */
const OVERLAP_MS = 120_000;
const WHOLE_LOOK_MS = 3_600_000;

/** From one second, three times as long each time, and jittered. */
const waitAfter = (attempts: number): number =>
  Math.round(Math.min(LONGEST_WAIT_MS, 1000 * 3 ** (attempts - 1)) * (0.8 + 0.2 * Math.random()));

type Failure = { cause: string; retryAfterMs: number };

export class Sender {
  private readonly stopping = new AbortController();
  private readonly done: Promise<void>;
  private looked = { at: 0, wholeAt: 0 };
  private isFailing = false;

  constructor(
    private readonly store: IndexStore,
    readonly endpoint: Endpoint,
    private readonly logger: Logger,
  ) {
    this.done = this.run();
  }

  /** How many alerts it has yet to take. */
  async backlog(): Promise<number> {
    const sql = "SELECT count(*) FROM deliveries WHERE endpoint = ? AND due_at IS NOT NULL";
    return (await this.store.read<[number]>({ sql, values: [this.endpoint.id] }))[0]?.[0] ?? 0;
  }

  stop(): Promise<void> {
    this.stopping.abort();
    return this.done;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      // The indexer reports an index that is down.
      const isBusy = await this.step().catch(() => false);
      if (!isBusy) await pause(POLL_MS, signal, { keepAlive: false });
    }
  }

  private async step(): Promise<boolean> {
    const { store, endpoint } = this;
    const { now } = store.sql.dialect;
    if (Date.now() - this.looked.at >= POLL_MS) await this.enqueue();
    const due = `SELECT alert FROM deliveries WHERE endpoint = ? AND due_at <= ${now} ORDER BY due_at LIMIT ${AT_ONCE}`;
    if ((await store.read({ sql: due, values: [endpoint.id] })).length === 0) return false;
    const claimed = await store.write<[string, number]>({
      sql: `UPDATE deliveries SET attempts = attempts + 1, due_at = ${now} + ${LEASE_MS}
        WHERE endpoint = ? AND alert IN (${due}) AND due_at + 0 <= ${now} RETURNING alert, attempts`,
      values: [endpoint.id, endpoint.id],
    });
    const sql = `SELECT alert, type, at, data FROM ${ROWS} CROSS JOIN alerts WHERE alert = column1`;
    const alerts = await store.read<[string, string, number, string]>(
      withRows(
        sql,
        "t",
        claimed.map(([id]) => [id]),
      ),
    );
    const failures = new Map(
      await Promise.all(alerts.map(async ([id, ...alert]) => [id, await this.send(id, ...alert)] as const)),
    );
    // One that is no longer there was of a run that has been erased.
    await store.write(
      ...claimed.map(([id, attempts]) => {
        const failure = failures.get(id);
        const waitMs = failure && Math.max(waitAfter(attempts), failure.retryAfterMs);
        const sql = `UPDATE deliveries SET due_at = ${now} + ? WHERE endpoint = ? AND alert = ? AND due_at IS NOT NULL`;
        return { sql, values: [waitMs ?? null, endpoint.id, id] };
      }),
    );
    const [failure] = [...failures.values()].filter(Boolean);
    const about = { endpoint: endpoint.id, host: endpoint.host };
    if (failure && !this.stopping.signal.aborted)
      this.logger.warn({ ...about, cause: failure.cause }, "a webhook failed; retrying");
    else if (this.isFailing) this.logger.info(about, "a webhook works again");
    this.isFailing = failure !== undefined;
    // An endpoint that is down gets a few requests a second, however many alerts wait.
    return !failure;
  }

  private async enqueue(): Promise<void> {
    const { store, endpoint } = this;
    const now = Date.now();
    const [known] = await store.read<[number]>({
      sql: "SELECT since FROM endpoints WHERE endpoint = ?",
      values: [endpoint.id],
    });
    if (!known) {
      await store.write({
        sql: "INSERT INTO endpoints VALUES (?, ?) ON CONFLICT DO NOTHING",
        values: [endpoint.id, now - LOOK_BACK_MS],
      });
      this.looked = { at: 0, wholeAt: 0 };
      return this.enqueue();
    }
    const isWhole = now - this.looked.wholeAt > WHOLE_LOOK_MS;
    const fresh = await store.read<[string]>({
      sql: `SELECT alert FROM alerts WHERE raised_at >= ? AND at >= ? AND type IN (${endpoint.events.map(() => "?")})
        AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.endpoint = ? AND d.alert = alerts.alert) ORDER BY at`,
      values: [isWhole ? 0 : this.looked.at - OVERLAP_MS, known[0], ...endpoint.events, endpoint.id],
    });
    const rows = fresh.map(([alert], at) => [endpoint.id, alert, 0, at]);
    if (rows.length > 0)
      await store.write(
        withRows(
          `INSERT INTO deliveries SELECT * FROM ${ROWS} WHERE true ON CONFLICT DO NOTHING`,
          "ttnn",
          rows,
        ),
      );
    this.looked = { at: now, wholeAt: isWhole ? now : this.looked.wholeAt };
  }

  private async send(id: string, type: string, at: number, data: string): Promise<Failure | undefined> {
    const { url, signers } = this.endpoint;
    const { ledger } = this.store.log.created;
    const body = JSON.stringify({
      type,
      timestamp: new Date(at).toISOString(),
      data: { ledger, ...JSON.parse(data) },
    });
    const now = new Date();
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": `${Math.floor(now.getTime() / 1000)}`,
      "webhook-signature": signers.map((signer) => signer.sign(id, now, body)).join(" "),
    };
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(new Error("it did not answer in time")), ANSWER_MS);
    const stopListening = onAbort(this.stopping.signal, () => giveUp.abort());
    try {
      // A redirect could lead anywhere, so it counts as a failure.
      const response = await fetch(url, {
        method: "POST",
        headers,
        body,
        redirect: "manual",
        signal: giveUp.signal,
      });
      await response.body?.cancel();
      if (response.ok) return undefined;
      const retryAfterMs = Math.min(
        LONGEST_WAIT_MS,
        1000 * Math.round(Number(response.headers.get("retry-after"))) || 0,
      );
      return { cause: `status ${response.status}`, retryAfterMs };
    } catch (error) {
      return { cause: messageOf((error as Error).cause ?? error), retryAfterMs: 0 };
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}
