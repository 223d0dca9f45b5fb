// The connections to Redis, single or clustered.
import type { ConnectionOptions } from "node:tls";
import { Cluster, Redis, type RedisOptions } from "ioredis";
import { type Listener, Listeners } from "../../io/waiting.js";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import { SCRIPTS, type ScriptName } from "./scripts.js";

export interface RedisSettings {
  nodes: { host: string; port: number }[];
  cluster: boolean;
  db: number;
  username: string | undefined;
  password: string | undefined;
  tls: ConnectionOptions | undefined;
}

export type Client = Redis | Cluster;
export type Word = string | number | Buffer;

const TIMEOUT_MS = 5000;

export class RedisLink {
  private commands: Client | undefined;
  private subscriber: Client | undefined;
  private readonly listeners = new Listeners();
  private lastError: unknown;
  private closed = false;

  constructor(private readonly given: RedisSettings | undefined) {}

  /** Replay and audit need no Redis, so its absence shows only on use. */
  private get settings(): RedisSettings {
    if (this.given) return this.given;
    throw new LedgerError("invalid-setting", "--redis (HANDOFF_REDIS) must be given for a Kafka ledger");
  }

  get address(): string {
    return this.settings.nodes.map(({ host, port }) => `${host}:${port}`).join(",");
  }

  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    if (this.closed) throw new LedgerError("closed", "the ledger is closed");
    this.commands ??= this.connect();
    try {
      return await work(this.commands);
    } catch (error) {
      // What ended the connection says more than "max retries".
      const cause = messageOf((this.commands.status !== "ready" && this.lastError) || error);
      const refused = /^(WRONGPASS|NOAUTH|NOPERM)/.test(cause);
      const message = `Redis at ${this.address} ${refused ? "refused access" : "is unavailable"}: ${cause}`;
      throw new LedgerError(refused ? "invalid-setting" : "unavailable", message);
    }
  }

  /** Null where the script returned false. */
  script<Reply>(
    name: ScriptName | `${ScriptName}Buffer`,
    keys: string[],
    words: Word[],
  ): Promise<Reply | null> {
    return this.use(async (client) => {
      const run = Reflect.get(client, `ledger_${name}`) as (
        count: number,
        ...lists: Word[][]
      ) => Promise<Reply | null>;
      return (await run.call(client, keys.length, keys, words)) || null;
    });
  }

  /** A subscription that fails costs only speed, since every listener also polls. */
  async subscribe(channel: string, listener: Listener): Promise<() => void> {
    if (this.closed) throw new LedgerError("closed", "the ledger is closed");
    if (!this.subscriber) {
      this.subscriber = this.connect();
      this.subscriber.on("message", (name: string, message: string) => this.listeners.call(name, message));
    }
    const { subscriber } = this;
    const isFirst = !this.listeners.has(channel);
    const remove = this.listeners.add(channel, listener);
    if (isFirst) await subscriber.subscribe(channel).catch(() => {});
    return () => {
      remove();
      if (!this.listeners.has(channel) && !this.closed) subscriber.unsubscribe(channel).catch(() => {});
    };
  }

  close(): void {
    this.closed = true;
    this.commands?.disconnect();
    this.subscriber?.disconnect();
    this.listeners.callAll();
  }

  private connect(): Client {
    const { nodes, cluster, db, username, password, tls } = this.settings;
    const retryStrategy = (attempts: number): number => Math.min(attempts * 100, 1000);
    const options = {
      username,
      password,
      tls,
      connectTimeout: 3000,
      commandTimeout: TIMEOUT_MS,
      // A peer that vanished without closing the socket would otherwise hold it for minutes.
      socketTimeout: TIMEOUT_MS,
      disconnectTimeout: 100,
      maxRetriesPerRequest: 2,
    } satisfies RedisOptions;
    const client = cluster
      ? new Cluster(nodes, {
          redisOptions: options,
          // Giving up fails the queued commands; the next one connects again.
          clusterRetryStrategy: (attempts) => (attempts > 3 ? null : retryStrategy(attempts)),
        })
      : new Redis({ ...options, ...nodes[0], db, retryStrategy });
    client.on("error", (error: Error & { lastNodeError?: Error }) => {
      this.lastError = error.lastNodeError ?? error;
    });
    client.on("end", () => {
      if (!this.closed) client.connect().catch(() => {});
    });
    for (const [name, lua] of Object.entries(SCRIPTS)) client.defineCommand(`ledger_${name}`, { lua });
    return client;
  }
}
