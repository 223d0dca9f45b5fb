// The faults. Each gets { world, fleet, workload, where, random, note }, and heals what it broke.
import { readdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import confluent from "@kafkajs/confluent-schema-registry";
import { expect } from "vitest";
import { connected, eventually, kafkaClient, prefixOf, storedIn } from "../support/ledgers.js";
import { sendCompressed, sendInTransaction } from "./foreign-producer.js";

async function losing(proxies, direction, share, ms) {
  const lost = () => proxies.reduce((sum, proxy) => sum + proxy.lost, 0);
  const before = lost();
  for (const proxy of proxies) Object.assign(proxy, { losing: direction, share });
  await sleep(ms);
  await eventually(lost).toBeGreaterThan(before);
  for (const proxy of proxies) proxy.losing = undefined;
}

async function bounce({ fleet, random }, name, signal) {
  await sleep(random.below(300));
  await fleet.remove(random.pick(fleet.named(name)), signal);
  fleet.add(name);
}

/** Logs a request, and waits for its envelope. */
async function probe({ workload }, run) {
  const request = run.request();
  await workload.sendUntilAcknowledged([request]);
  await eventually(
    () => workload.ledgers[0].envelope(run.run, request.id).catch(() => {}),
    90_000,
  ).toBeDefined();
  return request;
}

async function foreign(context, send) {
  const run = context.workload.newRun();
  await context.workload.sendUntilAcknowledged(run.opening);
  const sent = async (fate, write) => {
    const turns = [run.turn(), run.turn()];
    const outcome = await write(turns).then(
      () => fate,
      () => "unknown",
    );

    for (const turn of turns) context.workload.note(turn, outcome);
    if (outcome === "unknown") context.note("foreign sends with no answer", turns[0].run);
  };
  await send(sent);
  await context.workload.sendUntilAcknowledged([run.request()]);
}

async function leaderOf({ world, where, random }) {
  const { topics } = await connected(kafkaClient(where).admin(), (admin) =>
    admin.fetchTopicMetadata({ topics: [`${prefixOf(where)}.events`] }),
  );
  const { leader } = random.pick(topics[0].partitions);
  return world.stack.kafka[leader - 1];
}

/** Those that take a second or two. */
export const QUICK_FAULTS = {
  "lost requests": ({ world }) => losing(world.kafkaProxies, "requests", 0.1, 600),
  "lost acknowledgements": ({ world }) => losing(world.kafkaProxies, "replies", 0.1, 600),
  "lost Redis replies": ({ world }) => world.redisProxy && losing([world.redisProxy], "replies", 0.1, 600),
  "projector killed": (context) => bounce(context, "projector", "SIGKILL"),
  "auditor killed": (context) => bounce(context, "auditor", "SIGKILL"),
  rebalance: (context) => bounce(context, context.random.pick(["projector", "auditor"]), "SIGTERM"),
  "Redis flushed": ({ world }) => world.onEveryRedis((redis) => redis.flushall()),
  "Redis scripts flushed": ({ world }) => world.onEveryRedis((redis) => redis.script("FLUSH")),

  async "Redis restarted from an older snapshot"({ world, random }) {
    const node = random.pick(world.stack.redisNodes);
    await world.onRedis(node, (redis) => redis.save());
    await sleep(700);
    await node.stop("SIGKILL");
    await node.start();
  },

  async "Redis full"({ world }) {
    await world.onEveryRedis((redis) => redis.config("SET", "maxmemory", "1"));
    await sleep(1000);
    await world.onEveryRedis((redis) => redis.config("SET", "maxmemory", "0"));
  },

  "foreign transactions": (context) =>
    foreign(context, async (sent) => {
      await sent("acknowledged", (turns) => sendInTransaction(context.where, turns, "commit"));
      await sent("failed", (turns) => sendInTransaction(context.where, turns, "abort"));
    }),

  "foreign compression": (context) =>
    foreign(context, async (sent) => {
      for (const codec of ["GZIP", "Snappy"])
        await sent("acknowledged", (turns) => sendCompressed(context.where, turns, codec));
    }),
};

export const SLOW_FAULTS = {
  "retries exhausted": ({ world }) => losing(world.kafkaProxies, "replies", 1, 3000),

  async "projector paused past its session"({ fleet, random }) {
    const projectors = fleet.named("projector");
    const shares = () => projectors.map((member) => fleet.partitionsOf(member).length);
    await eventually(shares, 90_000).toEqual([3, 3]);
    const zombie = random.pick(projectors);
    zombie.child.kill("SIGSTOP");
    await eventually(() => Math.max(...shares()), 90_000).toBe(6);
    await sleep(1000);
    zombie.child.kill("SIGCONT");
  },

  async "broker restarted"(context) {
    const clustered = context.world.stack.kafka.length > 1;
    const broker = clustered ? await leaderOf(context) : context.world.stack.kafka[0];
    await broker.stop(clustered ? "SIGKILL" : context.random.pick(["SIGTERM", "SIGKILL"]));
    // The others must carry on without it.
    if (clustered) await foreign(context, async () => {});
    await broker.start();
  },

  async "registry down"(context) {
    const { registryServer } = context.world.stack;
    await registryServer.stop("SIGKILL");
    await bounce(context, "auditor", "SIGTERM");
    await registryServer.start();
  },

  async "registry forgot its ids"({ world, where, workload, random }) {
    const { registryServer } = world.stack;
    await registryServer.stop("SIGKILL");
    for (const file of readdirSync(registryServer.dataDir))
      rmSync(`${registryServer.dataDir}/${file}`, { recursive: true });
    await registryServer.start();
    // Strangers take the first ids, so that ours come to mean other schemas than before.
    const registry = new confluent.SchemaRegistry({ host: where.registry });
    for (let count = random.below(3); count >= 0; count -= 1) {
      await registry
        .register({ type: "record", namespace: "other", name: `S${count}`, fields: [] })
        .catch(() => {});
    }
    const ledger = await workload.open();
    const run = workload.newRun();
    await workload.sendUntilAcknowledged(run.opening);
    await workload.send([run.turn(), run.request()], ledger);
    await ledger.close();
  },

  async "idle run woken"(context) {
    const { workload, where } = context;
    const run = workload.newRun();
    await workload.sendUntilAcknowledged([...run.opening, run.turn()]);
    const { id } = await probe(context, run);
    await eventually(
      () => storedIn(where, { run: run.run, handoff: id }).catch(() => true),
      90_000,
    ).toBeUndefined();
    await workload.sendUntilAcknowledged([run.turn()]);
    const woken = await probe(context, run);
    await eventually(() =>
      workload.received.find((it) => it.run === run.run && it.handoff === woken.id),
    ).toBeDefined();
    expect(
      workload.received.findLast((it) => it.run === run.run && it.handoff === woken.id).withheld,
    ).toContainEqual({ type: "turn", reason: "interface", count: 2 });
  },

  async "projector killed, timed"(context) {
    const { fleet, workload } = context;
    const projectors = fleet.named("projector");
    await eventually(() => projectors.map((member) => fleet.partitionsOf(member).length), 90_000).toEqual([
      3, 3,
    ]);
    const runs = Array.from({ length: 16 }, () => workload.newRun());
    await workload.sendUntilAcknowledged(runs.flatMap(({ opening }) => opening));
    const killedAt = Date.now();
    await fleet.remove(projectors[0], "SIGKILL");
    await Promise.all(runs.map((run) => probe(context, run)));
    context.note("seconds until handoffs resumed", Math.round((Date.now() - killedAt) / 100) / 10);
    fleet.add("projector");
  },
};
