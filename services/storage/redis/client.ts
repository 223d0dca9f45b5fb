// An ioredis client for one server, a cluster, or the master that sentinels name.
import { isIP } from "node:net";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import { Cluster, type ClusterOptions, Redis, type RedisOptions } from "ioredis";
import { gatherWrites } from "../../io/gather-writes.js";
import type { RedisSettings } from "./settings.js";

export type Client = Redis | Cluster;

const TIMEOUT_MS = 5000;

const retryStrategy = (attempts: number): number => Math.min(attempts * 100, 1000);

export function isFromReplica({ message }: Error): boolean {
  return /\bREADONLY\b/.test(message);
}

/** ioredis sends no server name. A node that a cluster names by its address may hold the seed's certificate. */
function tlsFor(host: string, { nodes, tls }: RedisSettings): ConnectionOptions | undefined {
  if (!tls) return undefined;
  const servername = [host, ...nodes.map((node) => node.host)].find((it) => !isIP(it));
  return {
    ...tls,
    servername,
    checkServerIdentity: (name, certificate) =>
      checkServerIdentity(name, certificate) && checkServerIdentity(host, certificate),
  };
}

function createCluster(settings: RedisSettings, redisOptions: RedisOptions): Cluster {
  const node = (host: string, port: number) => ({ host, port, tls: tlsFor(host, settings) });
  const secure: ClusterOptions = {
    // ioredis would put addresses in place of the names that the certificates hold.
    dnsLookup: (name, resolved) => resolved(null, name),
    // It is the only place where a node that was discovered can be given options of its own.
    natMap: (address) => {
      const colon = address.lastIndexOf(":");
      return node(address.slice(0, colon), Number(address.slice(colon + 1)));
    },
  };
  return new Cluster(
    settings.nodes.map(({ host, port }) => node(host, port)),
    {
      ...(settings.tls && secure),
      redisOptions,
      // Giving up fails the queued commands; the next one connects again.
      clusterRetryStrategy: (attempts) => (attempts > 3 ? null : retryStrategy(attempts)),
    },
  );
}

function newClient(settings: RedisSettings): Client {
  const { nodes, cluster, sentinel, db, username, password, tls } = settings;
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
    // The check needs INFO, which an account may lack. A server that is still loading says so at each command.
    enableReadyCheck: false,
  } satisfies RedisOptions;
  if (cluster) return createCluster(settings, options);
  // A failover leaves the connection with the old master, while the name or the sentinels lead to the new one.
  const single = { ...options, db, retryStrategy, reconnectOnError: isFromReplica };
  if (!sentinel) return new Redis({ ...single, ...nodes[0], tls: tlsFor(nodes[0]?.host ?? "", settings) });
  return new Redis({
    ...single,
    ...sentinel,
    sentinels: nodes,
    sentinelTLS: tls,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelCommandTimeout: 1000,
    sentinelRetryStrategy: retryStrategy,
    // The old master takes writes until the sentinels get round to it, and those writes are lost.
    failoverDetector: true,
  });
}

export function createClient(settings: RedisSettings): Client {
  const client = newClient(settings);
  const gather = (node: Redis): Redis => node.on("connect", () => gatherWrites(node.stream));
  return client instanceof Cluster ? client.on("+node", gather) : gather(client);
}
