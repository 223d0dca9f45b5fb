// A fresh ledger on either back end.
import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import kafkajs from "kafkajs";
import { expect, inject, vi } from "vitest";
import { withBackend } from "../../services/runtime/open-backend.js";
import { scratch, start } from "./cli.js";

export const BACKENDS = ["embedded", "kafka"];

export function freshLedger(kind, { db = 0, partitions = 3 } = {}) {
  if (kind === "embedded") return { ledger: scratch() };
  const { ledger, redis, registry } = inject("servers");
  return { ledger: `${ledger}/t-${randomUUID().slice(0, 8)}`, redis: `${redis}/${db}`, registry, partitions };
}

export const prefixOf = (where) => where.ledger.split("/").at(-1);

export const eventually = (read, timeout = 45_000) => expect.poll(read, { timeout, interval: 100 });

/** Starts `serve`, `projector` or `auditor`, and waits until it is ready. */
export async function startService(name, where, flags = [], release = undefined) {
  const service = start([name, "--port", "0", ...flags], { where, release });
  const url = await vi.waitFor(
    async () => {
      const address = `http://127.0.0.1:${/"port":(\d+)/.exec(service.stderr)?.[1]}`;
      expect(URL.canParse(address) && (await fetch(`${address}/readyz`)).ok, service.stderr).toBe(true);
      return address;
    },
    { timeout: 60_000, interval: 100 },
  );
  return Object.assign(service, { url });
}

/** Writes past the library's checks, as any producer could. */
export const appendRaw = (where, events) =>
  withBackend(where, "write", async ({ log }) => {
    for (const event of events) {
      const key = event.run ?? null;
      await log.append(key ? log.partitionOf(key) : 0, [{ key, bytes: log.encode(event) }]);
    }
  });

/** What the state store itself holds of a handoff. The library would make up for what is missing. */
export const storedIn = (where, { run, handoff }) =>
  withBackend(where, "read", ({ log, state }) =>
    state.handoff({ partition: log.partitionOf(run), run, handoff }),
  );

export const liveViolations = (where) =>
  withBackend(where, "read", async ({ log }) =>
    [...(await log.published("violations")).values()]
      .map((text) => JSON.parse(text))
      .sort((a, b) => a.partition - b.partition || a.offset - b.offset),
  );

export async function withRedis(where, work) {
  const redis = new Redis(where.redis);
  try {
    return await work(redis);
  } finally {
    redis.disconnect();
  }
}

export const kafkaClient = (where) =>
  new kafkajs.Kafka({ brokers: where.ledger.split("/")[2].split(","), logLevel: kafkajs.logLevel.NOTHING });

/** Connects a kafkajs producer or admin client for the length of `work`. */
export async function connected(client, work) {
  await client.connect();
  try {
    return await work(client);
  } finally {
    await client.disconnect();
  }
}
