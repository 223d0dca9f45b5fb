// Each way to log in to Kafka.
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { fileWith, handoff } from "../../support/cli.js";
import { cloud, created, EXAMPLE, HAS_IPV6, plain, REDIS_PASSWORD, SCRAM, world } from "./world.js";

test.concurrent("SCRAM and a Redis password work, wrong ones are named, and neither is printed", async ({
  expect,
}) => {
  const login = (password) => `scram-sha-256:${SCRAM.username}:${password}`;
  const where = plain("scram", {
    ledger: `${world.stack.saslLedger}/scram`,
    kafkaSasl: login(SCRAM.password),
  });
  await created(where);
  const redis = where.redis.replace(encodeURIComponent(REDIS_PASSWORD), "wrong-s3cret");
  for (const [wrong, server] of [
    [{ kafkaSasl: login("wrong-s3cret") }, "Kafka"],
    [{ redis }, "Redis"],
  ]) {
    const { status, stderr } = await handoff(["publish", EXAMPLE], { where: { ...where, ...wrong } });
    expect([status, stderr]).toEqual([2, expect.stringMatching(`${server} at .* refused access`)]);
    expect(stderr).not.toContain("s3cret");
  }
});

test.concurrent(`a client certificate works${HAS_IPV6 ? " over IPv6" : ""}, and both sides are verified`, async ({
  expect,
}) => {
  const { cert, key } = world.authority.issue("fleet");
  const where = plain("mutual", { ledger: `${world.mutualLedger}/mutual` });
  const [mine, theirs] = [{ tlsCert: cert, tlsKey: key }, { tlsCa: world.authority.file }];
  await created({ ...where, ...mine, ...theirs });
  await Promise.all([
    expect(openLedger({ ...where, ...mine })).rejects.toThrow(/unable to verify|self.signed/),
    expect(openLedger({ ...where, ...theirs })).rejects.toThrow(/^Kafka at /),
  ]);
});

test.concurrent("OAUTHBEARER takes tokens from an endpoint, a command and a file", async ({ expect }) => {
  const { provider } = world;
  const kafkaSasl = "oauthbearer:logicalCluster=lkc-1,identityPoolId=pool-2";
  await created(cloud("oauth", { kafkaToken: provider.url("fleet"), kafkaSasl }));
  expect(provider.requests).toEqual([{ grant_type: "client_credentials", audience: "kafka" }]);
  const file = fileWith(`${provider.token("fleet")}\n`, "token");
  await created(cloud("oauth", { kafkaToken: `file:${file}` }));
  const audit = (token) => handoff(["audit", "--kafka-token", token], { where: cloud("oauth") });
  expect(await audit(`command:cat ${file}`)).toMatchObject({ status: 0 });
  const { status, stderr } = await audit(provider.url("fleet", "wrong-s3cret"));
  expect([status, stderr]).toEqual([2, expect.stringMatching(/--kafka-token .* got 401 invalid_client/)]);
  expect(stderr).not.toContain("s3cret");
  await expect(
    openLedger(cloud("oauth", { kafkaToken: () => provider.token("fleet", "another") })),
  ).rejects.toMatchObject({
    code: "invalid-setting",
    message: expect.stringMatching(/refused access: .*invalid_token$/),
  });
});

test.concurrent("an open connection outlives its session, with new tokens from a function", async ({
  expect,
}) => {
  let tokens = 0;
  const kafkaToken = async () => {
    tokens += 1;
    return world.provider.token("fleet");
  };
  await withBackend(cloud("renewed", { kafkaToken }), "write", async ({ log }) => {
    const [from, seen] = [await log.end(0), []];
    log.follow(0, from, { batch: async ({ records }) => void seen.push(...records), fail() {} });
    // An append is a single attempt, so a connection that the broker cut would show.
    for (let sent = 0; sent < 14; sent += 1) {
      await log.append(0, [{ key: "k", bytes: Buffer.from("v") }]);
      await sleep(1000);
    }
    await expect.poll(() => seen.length).toBe(14);
  });
  expect(tokens).toBeGreaterThan(1);
});
