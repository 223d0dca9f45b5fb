// Where the ledger is and how to reach it: from options, then the environment, then defaults.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { LedgerError } from "../ledger/errors.js";
import type { KafkaSettings, RegistrySettings, TokenSource } from "../storage/kafka/settings.js";
import type { RedisSettings } from "../storage/redis/settings.js";
import { type TokenSetting, tokenSource } from "./token-source.js";

const SASL_MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"] as const;

export interface LedgerSettings {
  /** A folder, a gateway's URL, or `kafka://host:port,…[/prefix]` (`kafkas://` for TLS). Default `HANDOFF_LEDGER`, then `.handoff`. */
  ledger?: string | undefined;
  /** The bearer token for a gateway. Default `HANDOFF_TOKEN`. */
  token?: string | undefined;
  /** `redis://`, `redis+cluster://` or `redis+sentinel://`, each with `rediss` for TLS. Default `HANDOFF_REDIS`. */
  redis?: string | undefined;
  /** The schema registry's URL. Default `HANDOFF_REGISTRY`. */
  registry?: string | undefined;
  /** `mechanism:username:password`, or `oauthbearer[:extension=value,…]`. Default `HANDOFF_KAFKA_SASL`. */
  kafkaSasl?: string | undefined;
  /** Where OAUTHBEARER's tokens come from. Default `HANDOFF_KAFKA_TOKEN`. */
  kafkaToken?: TokenSetting | undefined;
  /** Where the registry's bearer tokens come from. Default `HANDOFF_REGISTRY_TOKEN`. */
  registryToken?: TokenSetting | undefined;
  /** The seconds that Kafka has to answer a request. Default `HANDOFF_KAFKA_TIMEOUT`, then 5. */
  kafkaTimeout?: number | string | undefined;
  /** PEM files for TLS to Kafka and Redis. Default `HANDOFF_TLS_CA`, `HANDOFF_TLS_CERT` and `HANDOFF_TLS_KEY`. */
  tlsCa?: string | undefined;
  tlsCert?: string | undefined;
  tlsKey?: string | undefined;
  /** The authority for one server, in place of `tlsCa`. Default `HANDOFF_KAFKA_CA` and `HANDOFF_REDIS_CA`. */
  kafkaCa?: string | undefined;
  redisCa?: string | undefined;
  /** PEM files for TLS to the registry. Default `HANDOFF_REGISTRY_CA`, `HANDOFF_REGISTRY_CERT` and `HANDOFF_REGISTRY_KEY`. */
  registryCa?: string | undefined;
  registryCert?: string | undefined;
  registryKey?: string | undefined;
  /** A folder or `s3://bucket/prefix`, for a Kafka ledger. Default `HANDOFF_ARCHIVE`, then where the archiver keeps it. */
  archive?: string | undefined;
  /** For a Kafka ledger that does not exist yet. Default `HANDOFF_PARTITIONS`, then 12. */
  partitions?: number | string | undefined;
  /** The folder of private keys. Default `HANDOFF_KEYS`, then `keys` in the ledger's folder or in `HANDOFF_HOME`. */
  keys?: string | undefined;
}

/** What another process needs to reach the same servers. */
export const SERVER_OPTIONS = [
  "redis",
  "registry",
  "kafkaSasl",
  "kafkaToken",
  "registryToken",
  "kafkaTimeout",
  "tlsCa",
  "tlsCert",
  "tlsKey",
  "kafkaCa",
  "redisCa",
  "registryCa",
  "registryCert",
  "registryKey",
  "archive",
  "keys",
] as const;

export type Target =
  | { kind: "embedded"; folder: string }
  | { kind: "kafka"; kafka: KafkaSettings; redis: RedisSettings | undefined };

export function environmentName(option: string): string {
  return `HANDOFF_${option.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

/** The value is never repeated, since it may hold a password. */
export function badSetting(option: string, problem: string): LedgerError {
  const flag = option.replace(/[A-Z]/g, "-$&").toLowerCase();
  return new LedgerError("invalid-setting", `--${flag} (${environmentName(option)}) ${problem}`);
}

export function setting<Settings extends object>(
  settings: Settings,
  option: keyof Settings & string,
): string | undefined {
  const value = settings[option] ?? process.env[environmentName(option)];
  return value === undefined || value === "" ? undefined : String(value);
}

export function numberSetting<Settings extends object>(
  settings: Settings,
  option: keyof Settings & string,
  [least, most]: [number, number],
): number | undefined {
  const text = setting(settings, option);
  if (text === undefined) return undefined;
  const value = Number(text);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw badSetting(option, `must be a whole number from ${least} to ${most}`);
}

function hostsIn(list: string, option: string, defaultPort: number): { host: string; port: number }[] {
  return list.split(",").map((address) => {
    const [, host, port = defaultPort] =
      /^(\[[\da-f:]+\]|[\w.-]+)(?::(\d{1,5}))?$/i.exec(address.trim()) ?? [];
    if (!host || Number(port) > 65535)
      throw badSetting(option, "must list its servers as host:port,host:port");
    return { host: host.replace(/^\[|\]$/g, ""), port: Number(port) };
  });
}

function pemFile(settings: LedgerSettings, option: keyof LedgerSettings): Buffer | undefined {
  const path = setting(settings, option);
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch {
    throw badSetting(option, `names a file that cannot be read: ${path}`);
  }
}

export function tlsOptions(settings: LedgerSettings, group: "tls" | "registry" = "tls"): ConnectionOptions {
  const [ca, cert, key] = (["Ca", "Cert", "Key"] as const).map((part) =>
    pemFile(settings, `${group}${part}`),
  );
  if (!cert !== !key)
    throw badSetting(
      `${group}${cert ? "Key" : "Cert"}`,
      "is needed too: a certificate and its key go together",
    );
  return { ca, cert, key };
}

function serverTls(settings: LedgerSettings, ownCa: "kafkaCa" | "redisCa"): ConnectionOptions {
  const shared = tlsOptions(settings);
  return { ...shared, ca: pemFile(settings, ownCa) ?? shared.ca };
}

const REDIS_URL = /^redis(s)?(\+cluster)?:\/\/(?:([^:@]*)(?::(.*))?@)?([^/@]+)(?:\/(\d*))?$/;
const SENTINEL_URL =
  /^redis(s)?(\+sentinel):\/\/(?:([^:@]*)(?::(.*))?@)?([^/@]+)\/(?<name>[^/?@]+)(?:\/(?<db>\d*))?(?:\?sentinel=(?<user>[^:@]*):(?<secret>[^@]+))?$/;

function redisSettings(settings: LedgerSettings): RedisSettings | undefined {
  const url = setting(settings, "redis");
  if (url === undefined) return undefined;
  const hasSentinels = /^rediss?\+sentinel:/.test(url);
  const match = (hasSentinels ? SENTINEL_URL : REDIS_URL).exec(url);
  if (!match) {
    const form = hasSentinels
      ? "redis+sentinel://[user:password@]host:port,host:port/master[/db][?sentinel=user:password]"
      : "redis://[user:password@]host:port[/db]";
    throw badSetting("redis", `must look like ${form}`);
  }
  const [, secure, topology, username, password, hosts = "", db] = match;
  const nodes = hostsIn(hosts, "redis", hasSentinels ? 26379 : 6379);
  if (nodes.length > 1 && !topology)
    throw badSetting(
      "redis",
      "lists several servers, so it must start redis+cluster:// or redis+sentinel://",
    );
  const decode = (text: string | undefined): string | undefined => {
    try {
      return text ? decodeURIComponent(text) : undefined;
    } catch {
      throw badSetting("redis", "has a user or password that is not percent-encoded");
    }
  };
  const sentinel = match.groups;
  return {
    nodes,
    cluster: topology === "+cluster",
    sentinel: sentinel && {
      name: sentinel.name ?? "",
      sentinelUsername: decode(sentinel.user),
      sentinelPassword: decode(sentinel.secret),
    },
    db: Number((sentinel ? sentinel.db : db) ?? 0),
    username: decode(username),
    password: decode(password),
    tls: secure ? serverTls(settings, "redisCa") : undefined,
  };
}

function tokenSetting(
  settings: LedgerSettings,
  option: "kafkaToken" | "registryToken",
): TokenSource | undefined {
  const given = typeof settings[option] === "function" ? settings[option] : setting(settings, option);
  return given === undefined ? undefined : tokenSource(given, (problem) => badSetting(option, problem));
}

function saslSettings(settings: LedgerSettings): KafkaSettings["sasl"] {
  const token = tokenSetting(settings, "kafkaToken");
  const text = setting(settings, "kafkaSasl") ?? (token && "oauthbearer");
  if (text === undefined) return undefined;
  if (/^oauthbearer(:|$)/i.test(text)) {
    if (!token) throw badSetting("kafkaToken", "is needed for oauthbearer");
    const extensions = /:(.+)/s.exec(text)?.[1]?.split(",") ?? [];
    if (extensions.every((it) => /^[a-z]+=[ -~]+$/i.test(it)))
      return { mechanism: "oauthbearer", token, extensions };
    throw badSetting("kafkaSasl", "must list its extensions as oauthbearer:name=value,name=value");
  }
  if (token) throw badSetting("kafkaToken", "is for oauthbearer, and --kafka-sasl names another mechanism");
  const [, name = "", username = "", password = ""] = /^([^:]+):([^:]+):(.+)$/s.exec(text) ?? [];
  const mechanism = SASL_MECHANISMS.find((known) => known === name.toLowerCase());
  if (mechanism) return { mechanism, username, password };
  throw badSetting(
    "kafkaSasl",
    `must be oauthbearer, or mechanism:username:password with one of ${SASL_MECHANISMS.join(", ")}`,
  );
}

function registrySettings(settings: LedgerSettings): RegistrySettings {
  const url = setting(settings, "registry");
  if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw badSetting("registry", "must be the http(s):// URL of a schema registry, for a Kafka ledger");
  }
  const token = tokenSetting(settings, "registryToken");
  if (token && new URL(url).username)
    throw badSetting("registryToken", "cannot go with a user and password in --registry");
  return { url, token, tls: tlsOptions(settings, "registry") };
}

function archiveSetting(settings: LedgerSettings): string | undefined {
  const address = setting(settings, "archive");
  if (address === undefined) return undefined;
  if (!/^[a-z][a-z\d+]+:/i.test(address)) return resolve(address);
  if (/^s3:\/\/[a-z\d][\w.-]{2,254}(\/[^?#]*)?$/.test(address)) return address.replace(/\/+$/, "");
  throw badSetting(
    "archive",
    "must be a folder, or look like s3://bucket/prefix; AWS_ENDPOINT_URL names another server",
  );
}

function kafkaSettings(url: string, settings: LedgerSettings): KafkaSettings {
  const match = /^kafka(s)?:\/\/([^/]+)(?:\/([\w.-]{0,200}))?$/.exec(url);
  if (!match)
    throw badSetting(
      "ledger",
      "must be a folder or a gateway's URL, or look like kafka://host:port,host:port[/prefix]",
    );
  const [, secure, hosts = "", prefix] = match;
  return {
    registry: registrySettings(settings),
    brokers: hostsIn(hosts, "ledger", 9092).map(({ host, port }) =>
      host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`,
    ),
    prefix: prefix || "handoff",
    partitions: numberSetting(settings, "partitions", [1, 1000]) ?? 12,
    requestTimeoutMs: (numberSetting(settings, "kafkaTimeout", [1, 300]) ?? 5) * 1000,
    tls: secure ? serverTls(settings, "kafkaCa") : undefined,
    sasl: saslSettings(settings),
    archive: archiveSetting(settings),
  };
}

/** Undefined unless the ledger is an embedded one. */
export function folderOf(settings: LedgerSettings): string | undefined {
  const ledger = setting(settings, "ledger") ?? ".handoff";
  return /^[a-z+]{2,}:\/\//i.test(ledger) ? undefined : ledger;
}

/** Where a process keeps what is its own: keys, and by default the index. */
export function homeOf(settings: LedgerSettings): string {
  return folderOf(settings) ?? (process.env.HANDOFF_HOME || ".handoff");
}

export function isGateway(settings: LedgerSettings): boolean {
  return /^https?:\/\//i.test(setting(settings, "ledger") ?? "");
}

export function resolveTarget(settings: LedgerSettings): Target {
  if (isGateway(settings))
    throw badSetting(
      "ledger",
      "names a gateway, and this command needs the log itself: a folder or kafka://…",
    );
  const folder = folderOf(settings);
  if (folder !== undefined) return { kind: "embedded", folder };
  const ledger = setting(settings, "ledger") ?? "";
  return { kind: "kafka", kafka: kafkaSettings(ledger, settings), redis: redisSettings(settings) };
}
