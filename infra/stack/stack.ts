import { existsSync, readdirSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Daemon } from "./daemon.js";
import { StackError } from "./errors.js";
import { brokersKnownTo, kafkaServer } from "./kafka.js";
import { checkOptions, portsInUse, stackUrls } from "./layout.js";
import { withLock } from "./lock.js";
import { DEFAULT_PORTS, freePorts } from "./ports.js";
import { redisServer } from "./redis.js";
import { formRedisCluster } from "./redis-cluster.js";
import { registryServer } from "./registry.js";
import { type LocalServer, START_TIMEOUT_MS } from "./server.js";
import { type Toolchain, toolchain } from "./toolchain.js";
import type { Stack, StackOptions } from "./types.js";
import { waitFor } from "./wait.js";

/**
 * Starts whichever of the servers in `dir` are not running; those that are keep their settings.
 * They outlive this process. If one fails, those that this call started are stopped again.
 */
export async function startStack(given: StackOptions): Promise<Stack> {
  const options = { ...given, dir: resolve(given.dir) };
  checkOptions(options);
  const tools = await toolchain();
  await mkdir(options.dir, { recursive: true });
  return withLock(options.dir, () => startLocked(options, tools));
}

/** Stops the servers that were started in `dir`, by any process, and returns how many were running. */
export async function stopStack(dir: string): Promise<number> {
  if (!existsSync(dir)) return 0;
  return withLock(dir, async () => {
    const running = runningIn(dir);
    await Promise.all(running.map((daemon) => daemon.stop()));
    return running.length;
  });
}

export function runningIn(dir: string): Daemon[] {
  const homes = existsSync(dir)
    ? readdirSync(dir).filter((name) => /^(kafka-\d|redis-\d|registry|s3)$/.test(name))
    : [];
  return homes.map((name) => new Daemon(join(dir, name))).filter((daemon) => daemon.isRunning());
}

async function startLocked(options: StackOptions, tools: Toolchain): Promise<Stack> {
  const { dir } = options;
  const plan = portsInUse(options.ports === "free" ? await freePorts(dir) : DEFAULT_PORTS, options);
  const kafka = plan.kafka.map((ports, index) =>
    kafkaServer({ index, ports, cluster: plan.kafka, options }, tools),
  );
  const redisNodes = plan.redis.map((ports, index) => redisServer({ index, ports, options }, tools));
  const registry = registryServer(dir, plan.registry, tools);
  const servers = [...kafka, ...redisNodes, registry];

  const stopped = servers.filter((server) => !server.isRunning());
  for (const server of stopped) await server.checkPorts();
  try {
    await startTogether(servers);
    await brokersAgree(kafka);
    if (options.redisCluster) await formRedisCluster(plan.redis, options.redisPassword);
  } catch (error) {
    // A server that is still starting may ignore a gentler signal.
    await Promise.all(stopped.map((server) => server.stop("SIGKILL")));
    throw error;
  }

  const stop = async (): Promise<void> => {
    await stopStack(dir);
  };
  return { ...stackUrls(plan, options), kafka, redisNodes, registryServer: registry, stop };
}

/** Fails with the first failure, but only once no start is left that could still launch a process. */
async function startTogether(servers: readonly LocalServer[]): Promise<void> {
  const failure = new AbortController();
  await Promise.all(
    servers.map((server) =>
      server.start(failure.signal).catch((error: unknown) => {
        failure.abort(error);
      }),
    ),
  );
  failure.signal.throwIfAborted();
}

/** A topic with a replica on every broker can be created only after they have all heard of each other. */
async function brokersAgree(brokers: readonly LocalServer[]): Promise<void> {
  const agree = await waitFor(async () => {
    const counts = await Promise.all(brokers.map(({ port }) => brokersKnownTo(port).catch(() => 0)));
    return counts.every((count) => count === brokers.length);
  }, START_TIMEOUT_MS);
  const logs = brokers.map(({ logFile }) => logFile).join(", ");
  if (!agree) throw new StackError(`The brokers did not form a cluster. Their logs: ${logs}`);
}
