// The permissions that the manual lists, granted on the real servers.
import { readFileSync } from "node:fs";
import { marked } from "marked";
import { test, vi } from "vitest";
import { openLedger } from "../../../services/index.js";
import { examine } from "../../../services/runtime/doctor/examine.js";
import { ROLES } from "../../../services/runtime/doctor/roles.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { resolveTarget } from "../../../services/runtime/settings.js";
import { createTopics } from "../../../services/storage/kafka/topics.js";
import { handoff, root, scratch } from "../../support/cli.js";
import { liveViolations, startService } from "../../support/ledgers.js";
import { post, requestOf, weatherTrace } from "../../support/traces.js";
import { startRedis } from "./redis-servers.js";
import { asUser, created, EXAMPLE, grant, plain } from "./world.js";

const PREFIX = "least";
const UNTRIED = ["Create", "Delete", "AlterConfigs"];
const PATIENCE = { timeout: 30_000, interval: 200 };

function tableInManual(secondHeading) {
  const tables = marked.lexer(readFileSync(`${root}docs/managed.md`, "utf8"));
  const { header, rows } = tables.find((it) => it.header?.[1].text === secondHeading);
  const texts = (cells) => cells.map(({ text }) => text.replaceAll("`", "").replaceAll("handoff", PREFIX));
  return { header: texts(header), ...Object.fromEntries(rows.map(texts).map((row) => [row[0], row])) };
}

function kafkaGrants(role) {
  const { header, [role]: row } = tableInManual("`handoff.events`");
  const onTopics = row
    .slice(1, -1)
    .flatMap((cell, index) =>
      (cell.match(/\w+/g) ?? []).map((operation) => ["TOPIC", header[index + 1], operation]),
    );
  return row.at(-1) ? [...onTopics, ["GROUP", row.at(-1), "Read"]] : onTopics;
}

function redisRules(role) {
  const table = tableInManual("Rules");
  return `${table.all[1]} ${table[role][1]}`.match(/\(.*?\)|\S+/g);
}

const withStatus = (status, findings) =>
  findings.filter((it) => it.status === status).map((it) => it.message);

test.concurrent("each role does its work with what the manual grants it", async (context) => {
  const { expect } = context;
  const redis = await startRedis(context);
  const open = await created(plain(PREFIX, { redis: redis.url, partitions: 2 }));
  const keys = scratch();
  const archive = scratch();
  const as = (role) =>
    asUser(role, PREFIX, { redis: redis.url.replace("//", `//${role}:s3cret@`), keys, archive });
  for (const role of ROLES) {
    await grant(role, kafkaGrants(role));
    await redis.admin.acl("SETUSER", role, "on", ">s3cret", ...redisRules(role));
  }
  await vi.waitFor(
    () => createTopics(resolveTarget({ ...as("projector"), partitions: 2 }).kafka, ["snapshots"]),
    PATIENCE,
  );
  await vi.waitFor(
    () => createTopics(resolveTarget({ ...as("gateway"), partitions: 2 }).kafka, ["spans"]),
    PATIENCE,
  );
  const services = await Promise.all(
    ["projector", "auditor", "gateway"].map((role) => startService(role, as(role))),
  );

  for (const where of [as("agent"), { ledger: services[2].url }]) {
    const ledger = await openLedger(where);
    const lead = (await ledger.startRun({ objective: "Work" })).agent("lead");
    const work = async () => {
      for await (const offer of ledger.subscribe("coder")) {
        await offer.accept();
        return offer.complete({ result: "done" });
      }
    };
    const [{ result }] = await Promise.all([lead.delegate({ to: "coder", objective: "Part" }), work()]);
    expect(result).toBe("done");
    await ledger.close();
  }
  await post(services[2].url, requestOf(weatherTrace()));
  await expect
    .poll(async () => (await fetch(`${services[2].url}/metrics`)).text(), PATIENCE)
    .toContain('handoff_traces_total{outcome="logged"} 1');
  await withBackend(as("agent"), "write", ({ log }) =>
    log.append(0, [{ key: "k", bytes: Buffer.from("garbage") }]),
  );
  await expect.poll(() => liveViolations(as("reader")), PATIENCE).toHaveLength(1);
  expect(await (await fetch(`${services[2].url}/v1/violations`)).text()).toContain("unreadable-event");

  const erased = await handoff(["erase", "--run", "k", "--why", "test", "--json"], { where: as("archiver") });
  expect(erased, erased.stdout + erased.stderr).toMatchObject({
    status: 0,
    stdout: expect.not.stringMatching(/may not|refused access/),
  });

  for (const role of ROLES) {
    const findings = await examine(as(role), [role]);
    expect(withStatus("failure", findings), role).toEqual([]);
    const checked = withStatus("ok", findings).flatMap((message) => {
      const [, operations, type, name] = /^(.*) on the (topic|group) (.*)/.exec(message) ?? [];
      return operations?.split(", ").map((operation) => [type.toUpperCase(), name, operation]) ?? [];
    });
    expect(checked, role).toEqual(
      kafkaGrants(role).filter(([, , operation]) => !UNTRIED.includes(operation)),
    );
  }
  for (const { stderr } of await Promise.all(services.map((service) => service.stop())))
    expect(stderr).not.toMatch(/refused access|restarting|s3cret|Skipping/);
  expect(await handoff(["verify"], { where: as("reader") })).toMatchObject({ status: 0 });

  const end = () => withBackend(open, "read", ({ log }) => log.end(0));
  const before = await end();
  expect(withStatus("failure", await examine(as("agent"), ["auditor"]))).toEqual([
    "grant DescribeConfigs on the topic least.events",
    "grant DescribeConfigs on the topic least.schemas",
    "grant Write on the topic least.violations",
    "grant Read, Write on the topic least.checkpoints",
    "grant Read on the group least.auditor",
    expect.stringMatching(/^in Redis, allow PEXPIRE on least:probe, HSET on least:\{0\}:auditor/),
  ]);
  await examine(open, ROLES);
  expect(await end()).toBe(before);
});

test.concurrent("a missing permission is named", async ({ expect }) => {
  await created(plain("closed"));
  const where = asUser("stranger", "closed");
  const stderrOf = async (...words) => (await handoff(words, { where })).stderr;
  expect(await stderrOf("audit")).toMatch(/refused access: .* needs Read on the topic closed.schemas\n$/);
  await grant("stranger", [
    ["TOPIC", "closed.events", "Read"],
    ["TOPIC", "closed.schemas", "Read"],
    ["TOPIC", "absent.events", "Describe"],
  ]);
  await expect
    .poll(() => stderrOf("publish", EXAMPLE), PATIENCE)
    .toMatch(/needs Write on the topic closed.events/);
  await expect(openLedger(asUser("stranger", "absent"))).rejects.toThrow(
    /needs Create on the topic absent.events$/,
  );
  const { status, stdout } = await handoff(["doctor", "--role", "agent"], { where });
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/^failure +permissions +grant Write on the topic closed.events$/m),
  ]);
});
