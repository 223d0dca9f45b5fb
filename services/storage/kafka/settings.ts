import type { ConnectionOptions } from "node:tls";

/** Gives a bearer token that is still good, or rejects with a `LedgerError`. */
export type TokenSource = () => Promise<string>;

export interface OAuthBearer {
  mechanism: "oauthbearer";
  token: TokenSource;
  extensions: string[];
}

export interface RegistrySettings {
  /** May hold credentials. */
  url: string;
  token: TokenSource | undefined;
  tls: ConnectionOptions;
}

export interface KafkaSettings {
  /** Each is `host:port`, with an IPv6 address in brackets. */
  brokers: string[];
  /** Starts the names of the topics, groups and Redis keys. */
  prefix: string;
  /** For a ledger that does not exist yet. */
  partitions: number;
  requestTimeoutMs: number;
  tls: ConnectionOptions | undefined;
  sasl:
    | { mechanism: "plain" | "scram-sha-256" | "scram-sha-512"; username: string; password: string }
    | OAuthBearer
    | undefined;
  registry: RegistrySettings;
  /** A folder or `s3://bucket/prefix`. */
  archive?: string | undefined;
}
