// The connections to Redis, one for commands and one for subscriptions.
import { type Listener, Listeners } from "../../io/waiting.js";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import { type Client, createClient } from "./client.js";
import { SCRIPTS, type ScriptName } from "./scripts.js";
import type { RedisSettings } from "./settings.js";

export type Word = string | number | Buffer;

/** Inside a script, each version of Redis words a missing permission in its own way. */
const REFUSED = /\b(WRONGPASS|NOAUTH|NOPERM)\b|ACL failure in script|user executing the script can't/;

/** A handoff is waited for again at each stage, so its channel is kept this long. Then many go in one command. */
const LINGER_MS = 250;
const CHANNELS_AT_ONCE = 2000;

export class RedisLink {
  private commands: Client | undefined;
  private subscriber: Client | undefined;
  private readonly listeners = new Listeners();
  /** Each resolves when Redis has answered. */
  private readonly subscriptions = new Map<string, Promise<unknown>>();
  private readonly left = new Set<string>();
  private lastError: unknown;
  private closed = false;

  constructor(private readonly given: RedisSettings | undefined) {}

  /** Replay and audit need no Redis, so its absence shows only on use. */
  private get settings(): RedisSettings {
    if (this.given) return this.given;
    throw new LedgerError("invalid-setting", "--redis (HANDOFF_REDIS) must be given for a Kafka ledger");
  }

  get address(): string {
    return this.settings.nodes
      .map(({ host, port }) => (host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`))
      .join(",");
  }

  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    if (this.closed) throw new LedgerError("closed", "the ledger is closed");
    this.commands ??= this.connect();
    try {
      return await work(this.commands);
    } catch (error) {
      // What ended the connection says more than "max retries".
      const cause = messageOf((this.commands.status !== "ready" && this.lastError) || error);
      const refused = REFUSED.test(cause);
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
    const remove = this.listeners.add(channel, listener);
    const subscribed =
      this.subscriptions.get(channel) ??
      this.subscriber.subscribe(channel).catch(() => this.subscriptions.delete(channel));
    this.subscriptions.set(channel, subscribed);
    await subscribed;
    return () => {
      remove();
      if (this.left.size === 0) setTimeout(() => this.unsubscribeLeft(), LINGER_MS).unref();
      this.left.add(channel);
    };
  }

  close(): void {
    this.closed = true;
    this.commands?.disconnect();
    this.subscriber?.disconnect();
    this.listeners.callAll();
  }

  private unsubscribeLeft(): void {
    const unheard = [...this.left].filter((channel) => !this.listeners.has(channel));
    this.left.clear();
    for (const channel of unheard) this.subscriptions.delete(channel);
    while (unheard.length > 0 && !this.closed)
      this.subscriber?.unsubscribe(...unheard.splice(0, CHANNELS_AT_ONCE)).catch(() => {});
  }

  private connect(): Client {
    const client = createClient(this.settings);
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
