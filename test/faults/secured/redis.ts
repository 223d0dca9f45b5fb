// Redis as providers run it: with failovers, TLS, eviction and few permissions.
import { once } from "node:events";
import { connect } from "node:net";
import { createServer } from "node:tls";
import { test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { examine } from "../../../services/runtime/doctor/examine.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { resolveTarget } from "../../../services/runtime/settings.js";
import { RedisLink } from "../../../services/storage/redis/link.js";
import { whileSettingUp } from "../../../services/storage/redis/lock.js";
import { startService } from "../../support/ledgers.js";
import { startProxy } from "../proxy.js";
import { newAuthority } from "./certificates.js";
import { freePort, startRedis, tlsLines } from "./redis-servers.js";
import { asUser, plain } from "./world.js";

const PATIENCE = { timeout: 40_000, interval: 100 };

async function startPair(context) {
  const master = await startRedis(context, ["repl-diskless-sync-delay 0"]);
  const replica = await startRedis(context, [`replicaof 127.0.0.1 ${master.port}`]);
  await context.expect
    .poll(() => replica.admin.info("replication"), PATIENCE)
    .toContain("master_link_status:up");
  return { master, replica };
}

/** Resolves with the handoff's key among those that the server holds. */
async function handOver(ledger, run, server) {
  await (await ledger.startRun({ objective: "Go on", run }))
    .agent("a")
    .handoff({ to: "b", shape: "pipeline" });
  return server.admin.keys(`*:envelope:${run}:*`);
}

function linkTo({ onTestFinished }, settings) {
  const link = new RedisLink(resolveTarget(plain("link", settings)).redis);
  onTestFinished(() => link.close());
  return link;
}

test.concurrent("a service is not ready while it reaches a replica, and then finds the new master", async (context) => {
  const { expect } = context;
  const { master, replica } = await startPair(context);
  // Like a provider's name for the master, it moves only new connections.
  const name = Object.assign(await startProxy(), { target: master.port });
  context.onTestFinished(() => name.close());
  const where = plain("planned", { redis: `redis://127.0.0.1:${name.port}` });
  const projector = await startService("projector", where);
  const readiness = async () => (await fetch(`${projector.url}/readyz`)).status;
  const ledger = await openLedger(where);
  expect(await handOver(ledger, "before", master)).toHaveLength(1);
  await master.admin.failover();
  await expect.poll(readiness, PATIENCE).toBe(503);
  expect(await examine(where, ["gateway"])).toContainEqual({
    check: "redis",
    status: "failure",
    message: expect.stringContaining("is a replica"),
  });
  name.target = replica.port;
  await expect.poll(readiness, PATIENCE).toBe(200);
  expect(await handOver(ledger, "after", replica)).toHaveLength(1);
  await ledger.close();
  expect((await projector.stop()).status).toBe(0);
});

test.concurrent("services and agents follow a sentinel when the master dies", async (context) => {
  const { expect } = context;
  const { master, replica } = await startPair(context);
  const lines = [
    `sentinel monitor main 127.0.0.1 ${master.port} 1`,
    "sentinel down-after-milliseconds main 1000",
    "sentinel failover-timeout main 3000",
    "user watcher on >s3cret &* +@all",
  ];
  const sentinel = await startRedis(context, lines, "--sentinel");
  await sentinel.admin.acl("SETUSER", "default", "off");
  const where = plain("sentinel", {
    redis: `redis+sentinel://127.0.0.1:${sentinel.port}/main?sentinel=watcher:s3cret`,
  });
  const projector = await startService("projector", where);
  const ledger = await openLedger(where);
  expect(await handOver(ledger, "before", master)).toHaveLength(1);
  master.kill();
  expect(await handOver(ledger, "after", replica)).toHaveLength(1);
  await ledger.close();
  expect((await projector.stop()).stderr).not.toContain("s3cret");
});

test.concurrent("a sentinel and its master are reached over TLS", async (context) => {
  const [authority, masterPort, port] = [newAuthority("redis-authority"), await freePort(), await freePort()];
  const certificate = authority.issue("redis", "IP:127.0.0.1");
  const master = await startRedis(context, tlsLines(masterPort, authority, certificate));
  const lines = [
    ...tlsLines(port, authority, certificate),
    "tls-replication yes",
    `sentinel monitor main 127.0.0.1 ${masterPort} 1`,
  ];
  await startRedis(context, lines, "--sentinel");
  const link = linkTo(context, {
    redis: `rediss+sentinel://127.0.0.1:${port}/main`,
    redisCa: authority.file,
  });
  await link.use((client) => client.set("key", "value"));
  context.expect(await master.admin.get("key")).toBe("value");
});

test.concurrent("a projector needs no INFO, no channel and no key outside its prefix", async (context) => {
  const redis = await startRedis(context, [
    "user narrow on >s3cret ~narrow:* resetchannels +@all -info -publish",
  ]);
  const where = plain("narrow", { redis: redis.url.replace("//", "//narrow:s3cret@") });
  const projector = await startService("projector", where);
  const ledger = await openLedger(where);
  context.expect(await handOver(ledger, "polled", redis)).toHaveLength(1);
  await ledger.close();
  const { stderr } = await projector.stop();
  context.expect(stderr).toContain("does not show its maxmemory-policy");
  context.expect(stderr).not.toMatch(/restarting|Skipping/);
});

test.concurrent("setting up waits for release 1's lock, whatever the prefix", async (context) => {
  const redis = await startRedis(context);
  await redis.admin.set("handoff:setting-up", "release 1", "PX", 500);
  const holders = await whileSettingUp(linkTo(context, { redis: redis.url }), "other", () =>
    redis.admin.mget("handoff:setting-up", "other:setting-up"),
  );
  context.expect(holders).toEqual(Array(2).fill(context.expect.stringMatching(/^[\da-f-]{36}$/)));
});

test.concurrent("Redis and Kafka have their own authorities, and only volatile eviction is accepted", async (context) => {
  const [authority, port] = [newAuthority("redis-authority"), await freePort()];
  const redis = await startRedis(context, [
    ...tlsLines(port, authority, authority.issue("redis")),
    "maxmemory-policy volatile-lru",
  ]);
  const where = asUser("owner", "evicting", { redis: `rediss://localhost:${port}`, redisCa: authority.file });
  const serve = () => withBackend(where, "serve", async () => {});
  await serve();
  await redis.admin.config("SET", "maxmemory-policy", "allkeys-lru");
  await context
    .expect(serve())
    .rejects.toThrow("has maxmemory-policy allkeys-lru and needs noeviction or volatile-*");
});

test.concurrent("the TLS greeting names the server", async (context) => {
  const [authority, redis] = [newAuthority("redis-authority"), await startRedis(context)];
  const names = [];
  const front = createServer(authority.issue("front").pem, (socket) => {
    names.push(socket.servername);
    socket
      .on("error", () => {})
      .pipe(connect(redis.port, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  await once(front.listen(0, "127.0.0.1").unref(), "listening");
  const pingAt = (host) =>
    linkTo(context, { redis: `rediss://${host}:${front.address().port}`, redisCa: authority.file }).use(
      (client) => client.ping(),
    );
  await pingAt("localhost");
  context.expect(names).toEqual(["localhost"]);
  await context.expect(pingAt("127.0.0.1")).rejects.toThrow("does not match certificate");
});

test.concurrent.for(["hostname", "ip"])(
  "a cluster with a certificate for a name alone, which announces each %s",
  async (announced, context) => {
    const [authority, port] = [newAuthority("redis-authority"), await freePort()];
    const { admin } = await startRedis(context, [
      ...tlsLines(port, authority, authority.issue("redis")),
      "cluster-enabled yes",
      "tls-cluster yes",
      `cluster-port ${await freePort()}`,
      "cluster-announce-ip 127.0.0.1",
      "cluster-announce-hostname localhost",
      `cluster-preferred-endpoint-type ${announced}`,
    ]);
    await admin.cluster("ADDSLOTSRANGE", 0, 16383);
    await context.expect.poll(() => admin.cluster("INFO"), PATIENCE).toContain("cluster_state:ok");
    const link = linkTo(context, { redis: `rediss+cluster://localhost:${port}`, redisCa: authority.file });
    const heard = [];
    await link.subscribe("channel", (message) => heard.push(message));
    await link.use((client) => client.set("key", "value"));
    await admin.publish("channel", await admin.get("key"));
    await context.expect.poll(() => heard, PATIENCE).toEqual(["value"]);
  },
);
