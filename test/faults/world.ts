// The servers under test, with proxies in front of them.
import { Redis } from "ioredis";
import { startStack } from "../../infra/stack/index.js";
import { scratch } from "../support/cli.js";
import { startProxy } from "./proxy.js";

const REDIS_PASSWORD = "redis:s3cret@/";

export async function startWorld({ brokers, redisCluster }) {
  const kafkaProxies = await Promise.all(Array.from({ length: brokers }, startProxy));
  const stack = await startStack({
    dir: scratch(),
    ports: "free",
    brokers,
    redisCluster,
    redisPassword: REDIS_PASSWORD,
    // So that a restart goes back to the last SAVE.
    redisAppendOnly: false,
    advertisedPorts: kafkaProxies.map(({ port }) => port),
  });
  for (const [index, proxy] of kafkaProxies.entries()) proxy.target = stack.kafka[index].port;
  // A cluster tells its clients the nodes' own ports, so it cannot stand behind a proxy.
  const redisProxy = redisCluster
    ? undefined
    : Object.assign(await startProxy(), { target: stack.redisNodes[0].port });
  const redis = redisProxy ? stack.redis.replace(/:\d+$/, `:${redisProxy.port}`) : stack.redis;
  let ledgers = 0;

  async function onRedis(node, work) {
    const client = new Redis({ host: "127.0.0.1", port: node.port, password: REDIS_PASSWORD });
    try {
      return await work(client);
    } finally {
      client.disconnect();
    }
  }
  return {
    stack,
    kafkaProxies,
    redisProxy,
    onRedis,
    onEveryRedis: (work) => Promise.all(stack.redisNodes.map((node) => onRedis(node, work))),
    newLedger: () => ({
      ledger: `${stack.ledger}/faults-${++ledgers}`,
      redis,
      registry: stack.registry,
      partitions: 6,
    }),
    async stop() {
      for (const proxy of [...kafkaProxies, redisProxy]) proxy?.close();
      await stack.stop();
    },
  };
}

/** A small seeded generator (mulberry32), so that a round's choices can be repeated. */
export function seeded(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(next() * count);
  return { below, pick: (list) => list[below(list.length)] };
}
