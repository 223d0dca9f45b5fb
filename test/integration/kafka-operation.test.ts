import { once } from "node:events";
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { handoff, root, start } from "../support/cli.js";
import {
  connected,
  eventually,
  freshLedger,
  kafkaClient,
  prefixOf,
  startService,
  withRedis,
} from "../support/ledgers.js";
import { listenerWarnings } from "../support/listener-warnings.js";

const example = `${root}examples/events.jsonl`;

/** A port of ours that hangs up on whoever connects, or with `silent` says nothing at all. */
async function deadServer(silent) {
  const server = createServer((socket) => (silent ? socket.on("error", () => {}) : socket.destroy()));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `127.0.0.1:${server.address().port}`;
}

const DEAD = [
  ["ledger", "kafka://", "Kafka"],
  ["redis", "redis://", "Redis"],
  ["registry", "http://", "schema registry"],
];

test.concurrent.each(DEAD.flatMap((row) => [false, true].map((silent) => [...row, silent])))(
  "a command names the unreachable %s (%s, %s, silent: %s) in one line",
  async (option, scheme, name, silent) => {
    const address = await deadServer(silent);
    const where = { ...freshLedger("kafka", { partitions: 1 }), [option]: scheme + address };
    const { status, stderr } = await handoff(["publish", example], { where });
    expect(status).toBe(2);
    expect(stderr).toMatch(new RegExp(`^handoff: .*${name} at .*${address}.*\n$`));
  },
);

test("a service keeps retrying an unreachable server, and still stops cleanly", async () => {
  const service = start(["projector"], {
    where: { ...freshLedger("kafka"), ledger: `kafka://${await deadServer(false)}` },
  });
  await eventually(() => service.stderr.split("retrying").length).toBeGreaterThan(2);
  expect((await service.stop()).status).toBe(0);
});

test("without a projector publish times out and says so; with one, the same command finishes the job", async () => {
  const where = freshLedger("kafka");
  const alone = await handoff(["publish", example, "--timeout", "1"], { where });
  expect(alone).toMatchObject({ status: 2, stderr: expect.stringContaining("is a projector running?") });
  expect(JSON.parse((await handoff(["audit", "--json"], { where })).stdout).complete).toBe(false);
  const projector = await startService("projector", where);
  expect((await handoff(["publish", example], { where })).status).toBe(0);
  const [key] = await withRedis(where, (redis) =>
    redis.keys(`${prefixOf(where)}:{*}:envelope:slow-search:to-dba`),
  );
  const stored = JSON.parse(await withRedis(where, (redis) => redis.get(key)));
  expect(stored).toEqual(JSON.parse((await handoff(["envelope", "slow-search"], { where })).stdout));
  expect(await (await fetch(`${projector.url}/metrics`)).text()).toMatch(
    /handoff_seals_total\{interface="observed"\} 1/,
  );
  expect((await projector.stop()).status).toBe(0);
});

test("processes that create a ledger at once agree on it", async () => {
  const where = freshLedger("kafka");
  const ledgers = await Promise.all([1, 2, 3, 4].map(() => openLedger(where)));
  await Promise.all(ledgers.map((ledger) => ledger.close()));
  expect(new Set(ledgers.map(({ id }) => id)).size).toBe(1);
  expect((await handoff(["audit"], { where })).status).toBe(0);
});

test("a topic that would lose events is refused at the start", async () => {
  const where = freshLedger("kafka");
  const topics = [{ topic: `${prefixOf(where)}.events` }];
  await connected(kafkaClient(where).admin(), (admin) =>
    admin.createTopics({ topics, waitForLeaders: false }),
  );
  const { status, stderr } = await handoff(["auditor"], { where });
  expect(status).toBe(2);
  expect(stderr).toMatch(/retention.ms=\d+ and needs -1/);
});

test("appends of one turn land each in its own partition, in order, and one that is refused fails alone", () =>
  withBackend(freshLedger("kafka", { partitions: 3 }), "write", async ({ log }) => {
    const append = (partition, text) => log.append(partition, [{ key: "r", bytes: Buffer.from(text) }]);
    await Promise.all([append(0, "a"), append(1, "b"), append(0, "c"), append(2, "d"), append(1, "e")]);
    const texts = async (partition) => {
      const found = [];
      for await (const { records } of log.read(partition, 0, await log.end(partition), new Set("r")))
        found.push(...records.map(({ bytes }) => `${bytes}`));
      return found;
    };
    expect(await Promise.all([0, 1, 2].map(texts))).toEqual([["a", "c"], ["b", "e"], ["d"]]);
    const [small, huge] = await Promise.allSettled([append(0, "f"), append(1, "x".repeat(3_000_000))]);
    expect([small.status, huge.status]).toEqual(["fulfilled", "rejected"]);
    expect(await texts(0)).toEqual(["a", "c", "f"]);
  }));

test("many requests that fail together leave no warning of a leak", () =>
  withBackend(freshLedger("kafka", { partitions: 1 }), "write", async ({ log }) => {
    const warnings = listenerWarnings();
    const pastTheEnd = await Promise.all(Array.from({ length: 40 }, () => log.peek(0, 1_000_000)));
    expect(pastTheEnd).toEqual(Array(40).fill(undefined));
    expect(await warnings()).toEqual([]);
  }));
