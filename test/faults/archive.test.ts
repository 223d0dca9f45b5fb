// The archive, erasure, retention and restores on real Kafka, Redis and S3.
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, test } from "vitest";
import { startS3, startStack } from "../../infra/stack/index.js";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { resolveTarget } from "../../services/runtime/settings.js";
import { openObjectStore } from "../../services/storage/archive/open-store.js";
import { setTopicConfigs } from "../../services/storage/kafka/topics.js";
import { fileWith, root, scratch, start } from "../support/cli.js";
import {
  applyRetention,
  command,
  filesHolding,
  holds,
  interleave,
  markedRun,
  storedRecords,
} from "../support/custody.js";
import { copyOf } from "../support/evidence.js";
import { appendRaw, liveViolations, prefixOf, startService, withRedis } from "../support/ledgers.js";
import { sendInTransaction } from "./foreign-producer.js";

/** By default a broker looks for files to delete every five minutes. */
const PROMPT = {
  "log.retention.check.interval.ms": "300",
  "log.initial.task.delay.ms": "300",
  "log.segment.delete.delay.ms": "100",
  "log.cleaner.backoff.ms": "300",
  // Each search reads every file, and an index is otherwise laid out at 10 MB.
  "log.index.size.max.bytes": "65536",
};

let [stack, s3] = [];

beforeAll(async () => {
  const dir = scratch();
  [stack, s3] = await Promise.all([
    startStack({ dir, ports: "free", kafkaProperties: PROMPT }),
    startS3({ dir, ports: "free" }),
  ]);
  Object.assign(process.env, s3.env);
});
afterAll(async () => {
  for (const name of Object.keys(s3?.env ?? {})) delete process.env[name];
  await Promise.all([stack?.stop(), s3?.server.stop("SIGKILL")]);
});

function ledgerNamed(name, more = {}) {
  const { ledger, redis, registry } = stack;
  return {
    ledger: `${ledger}/${name}`,
    redis,
    registry,
    partitions: 1,
    keys: scratch(),
    archive: `s3://${s3.bucket}/${name}`,
    ...more,
  };
}

const filler = (run, count) => [
  { type: "run.started", run, id: "start", actor: "user", objective: "Fill" },
  ...Array.from({ length: count }, (_, at) => ({
    type: "turn",
    run,
    id: `t${at}`,
    actor: "a",
    role: "assistant",
    text: `Turn ${at}`,
  })),
];

async function objectsHolding({ archive }, partitions, text) {
  const store = await openObjectStore(archive);
  const found = [];
  for (let partition = 0; partition < partitions; partition += 1)
    for (const name of await store.list(`${partition}`))
      if (holds((await store.get(name)) ?? Buffer.alloc(0), text)) found.push(name);
  store.close();
  return found;
}

const inServers = (text) =>
  [stack.kafka[0], stack.redisNodes[0], stack.registryServer].flatMap(({ dataDir }) =>
    filesHolding(dataDir, text),
  );
const startOf = (where, partition = 0) => withBackend(where, "read", ({ upkeep }) => upkeep.start(partition));
const placesOf = (records) => records.map(({ partition, offset, leaf }) => `${partition}/${offset} ${leaf}`);
const statesOf = (records, among) =>
  new Set(
    records
      .filter(({ partition, offset }) =>
        among.some((it) => it.partition === partition && it.offset === offset),
      )
      .map(({ state }) => state === "erased"),
  );

test.concurrent("an archiver that is killed after each step loses no record, and leaves no run half erased", async ({
  expect,
}) => {
  const [mark, where] = ["zq7killed", ledgerNamed("killed", { archive: scratch() })];
  const run = `run-${mark}`;
  const services = await Promise.all(["projector", "auditor"].map((name) => startService(name, where)));
  await command(where, [
    "publish",
    fileWith([...interleave(markedRun(mark), markedRun("bystander")), ...filler("fill", 260)]),
  ]);
  await expect.poll(() => inServers(mark).join(), { timeout: 20_000 }).toContain("killed.snapshots");
  await appendRaw(where, [
    { type: "redaction", run: "run-bystander", id: "r", actor: "user", target: "e10-bystander", why: "x" },
  ]);
  const before = await storedRecords(where);
  const own = before.filter(({ key }) => key === run);
  const DEATHS = fileWith("", "deaths");
  for (;;) {
    const flags = ["--no-opt", "--import", join(root, "test/faults/dying.mjs")];
    const { status, stdout, stderr } = await start(["erase", "--run", run, "--why", "x"], {
      where,
      flags,
      env: { DEATHS },
    }).done;
    const after = await storedRecords(where);
    const step = readFileSync(DEATHS, "utf8");
    expect(placesOf(after).slice(0, before.length), step).toEqual(placesOf(before));
    expect(statesOf(after, own).size, step).toBe(1);
    if (status === null) continue;
    expect(status, stdout + stderr).toBe(0);
    break;
  }
  const steps = [
    "put segments",
    "put indexes",
    "create heads",
    "delete segments",
    "put progress",
    "deleteBefore",
    "produce violations",
    "produce snapshots",
  ];
  for (const step of steps) expect(readFileSync(DEATHS, "utf8")).toContain(step);
  for (const text of [mark, "claim-bystander"]) {
    expect(filesHolding(where.archive, text)).toEqual([]);
    await expect.poll(() => inServers(text), { timeout: 20_000 }).toEqual([]);
  }
  await command(where, "verify");
  const configs = await withBackend(where, "read", ({ upkeep }) => upkeep.configs("events"));
  expect(configs.get("segment.ms")).toBe("604800000");
  await Promise.all(services.map((service) => service.stop()));
});

test.concurrent("a ledger moves from a folder to Kafka and back with the same lines and proofs, and goes on working", async ({
  expect,
}) => {
  const same = async (from, to) => {
    const out = scratch();
    await command(from, ["backup", "--out", out]);
    await command(to, ["restore", out]);
    expect(await storedRecords(to).then(placesOf)).toEqual(await storedRecords(from).then(placesOf));
    for (const words of ["replay", "verify --json"])
      expect((await command(to, words)).stdout, words).toEqual((await command(from, words)).stdout);
    return out;
  };
  const work = async (where, runs) => {
    const [serve, ledger] = [await startService("serve", where), await openLedger(where)];
    const offers = ledger.subscribe(`worker-${runs.length}`);
    for (const name of runs) {
      const run = await ledger.startRun({ run: name, objective: "More" });
      await run.agent("lead").handoff({ to: `worker-${runs.length}`, shape: "pipeline" });
      const { value } = await offers.next();
      expect([value.envelope.run, await value.accept()]).toEqual([name, true]);
    }
    expect(await ledger.envelope("run-moved", "e19-moved")).toMatchObject({ to: "pool-moved" });
    await ledger.close();
    expect((await serve.stop()).stderr).not.toMatch(/restarting|"level":50/);
  };
  const noArchive = { archive: "" };

  const folder = { ledger: scratch() };
  await command(folder, ["publish", fileWith(interleave(markedRun("moved"), markedRun("gone")))]);
  await command(folder, "redact run-moved e10-moved --why x");
  await command(folder, "erase --run run-gone --why x");
  await work(folder, ["a"]);
  const outgrown = ledgerNamed("outgrown", { ...noArchive, keys: join(folder.ledger, "keys") });
  const backup = await same(folder, outgrown);
  await work(outgrown, ["b", "c"]);
  await command(outgrown, "verify");

  const wide = ledgerNamed("wide", { ...noArchive, partitions: 3 });
  const serve = await startService("serve", wide);
  await command(wide, ["publish", fileWith(markedRun("moved"))]);
  await sendInTransaction(wide, filler("aborted", 3).slice(1), "abort");
  await withBackend(wide, "write", ({ log }) =>
    log.append(1, [{ key: "json", bytes: Buffer.from(JSON.stringify(filler("json", 0)[0])) }]),
  );
  await command(wide, ["publish", fileWith(["d", "e", "f", "g"].flatMap((run) => filler(run, 2)))]);
  await serve.stop();
  expect((await command(wide, ["restore", backup], { status: 2 })).stderr).toMatch(/partitions|in use/);
  const narrow = { ledger: scratch(), keys: wide.keys };
  await same(wide, narrow);
  await work(narrow, ["h", "i", "j", "k", "l"]);
  await command(narrow, "erase --run run-moved --why x");
  expect(filesHolding(narrow.ledger, "-moved")).toEqual([]);
  await same(narrow, ledgerNamed("back", noArchive));
});

test.concurrent("verify names a segment that was edited, removed or swapped, and a bad address deletes nothing", async ({
  expect,
}) => {
  const archive = scratch();
  const where = ledgerNamed("folder", { archive, partitions: 2 });
  const serve = await startService("serve", where);
  await command(where, ["publish", fileWith(["a", "b", "c", "d", "e"].flatMap((run) => filler(run, 5)))]);
  const before = await storedRecords(where);
  for (const [bad, expected] of [
    [fileWith(""), /cannot be read: ENOTDIR/],
    ["s3://no-such-bucket/x", /NoSuchBucket/],
    ["ftp://host/x", /must be a folder/],
  ])
    expect(
      (await command({ ...where, archive: bad }, "erase --run a --why x", { status: 2 })).stderr,
    ).toMatch(expected);
  expect(await storedRecords(where).then(placesOf)).toEqual(placesOf(before));
  await applyRetention(where, { log: "1s" });
  await expect
    .poll(async () => (await startOf(where, 0)) + (await startOf(where, 1)), { timeout: 30_000 })
    .toBe(before.length + 2);
  await serve.stop();
  await command(where, "verify");
  for (const words of ["verify", "erase --run a --why x", "archiver --port 0"])
    expect((await command({ ...where, archive: scratch() }, words, { status: 2 })).stderr).toContain(
      `its archive is ${archive}`,
    );
  await command({ ...where, archive: copyOf(archive) }, "verify");

  const [first, second] = [0, 1].map((it) =>
    join(archive, `${it}/segments`, readdirSync(join(archive, `${it}/segments`))[0]),
  );
  const intact = readFileSync(first);
  const flipped = Buffer.from(intact).fill(0, 200, 201);
  for (const [damage, expected] of [
    [() => writeFileSync(first, flipped), "was edited or swapped"],
    [() => writeFileSync(first, readFileSync(second)), "was edited or swapped"],
    [() => renameSync(first, `${first}.away`), "is missing"],
  ]) {
    damage();
    const { violations } = (await command(where, "verify --json", { status: 1 })).json();
    expect(violations).toMatchObject([
      { code: "history-rewritten", message: expect.stringContaining(`${first} ${expected}`) },
    ]);
  }
});

// The second takes the store away from the first.
describe.concurrent("on S3", () => {
  test.sequential("an erased run is in no file of the broker, Redis or the archive, and its neighbours are whole", async ({
    expect,
  }) => {
    const [mark, where] = ["zq7erased", ledgerNamed("marker", { partitions: 2 })];
    const run = `run-${mark}`;
    const serve = await startService("serve", where);
    const neighbours = ["one", "two", "three"].map((name) => markedRun(name));
    await command(where, [
      "publish",
      fileWith([
        ...interleave(markedRun(mark), ...neighbours),
        ...[0, 1, 2, 3].flatMap((it) => filler(`fill-${it}`, 260)),
      ]),
    ]);
    await withBackend(where, "write", ({ log }) =>
      log.append(1 - log.partitionOf(run), [{ key: run, bytes: log.encode(markedRun(mark)[0]) }]),
    );
    for (const topic of ["events", "violations", "snapshots"])
      await expect.poll(() => inServers(mark).join(), { timeout: 20_000 }).toContain(`marker.${topic}`);
    expect(inServers(mark).join()).toContain("appendonly");
    const before = {
      records: await storedRecords(where),
      replay: (await command(where, "replay --run run-one")).lines(),
    };
    const bundle = scratch();
    await command(where, ["export", "--out", bundle]);

    const report = (await command(where, ["erase", "--run", run, "--why", "request", "--json"])).json();
    expect(report).toMatchObject({ done: true, runs: [{ records: 23 }, { records: 1 }] });
    expect(report.remaining.map(({ until }) => Date.parse(until) - Date.now() < 400_000)).toEqual(
      Array(4).fill(true),
    );
    expect(await objectsHolding(where, 2, mark)).toEqual([]);
    expect(await objectsHolding(where, 2, "words-one")).not.toEqual([]);
    await expect.poll(() => inServers(mark), { timeout: 20_000 }).toEqual([]);

    // An agent that was never told of the archive finds it.
    const { archive: _, ...plain } = where;
    expect(placesOf(await storedRecords(plain))).toEqual(expect.arrayContaining(placesOf(before.records)));
    const ofRun = (lines) => lines.filter((line) => line.run);
    expect(ofRun((await command(plain, "replay --run run-one")).lines())).toEqual(ofRun(before.replay));
    await command(where, "verify");
    await command({}, ["verify", bundle]);
    expect((await liveViolations(where)).filter((it) => it.run === null).map(({ code }) => code)).toContain(
      "forbidden-action",
    );

    await withRedis(where, async (redis) => redis.del(await redis.keys(`${prefixOf(where)}:{*`)));
    const ledger = await openLedger(plain);
    const envelope = await ledger.run("run-one").agent("lead-one").handoff({ to: "next", shape: "pipeline" });
    expect(await ledger.run("run-one").agent("next").accept(envelope)).toBe(true);
    expect(envelope.constraints).toHaveLength(2);
    await ledger.close();
    await appendRaw(where, markedRun(mark).slice(0, 4));
    await expect.poll(() => inServers(mark), { timeout: 40_000, interval: 500 }).toEqual([]);
    expect((await command(where, "audit --json", { status: 1 })).json().complete).toBe(true);
    expect((await serve.stop()).stderr).not.toContain('"level":50');
  });

  test.sequential("two archivers at once, with the store taken away, lose nothing, and the services warn in time", async ({
    expect,
  }) => {
    const where = ledgerNamed("two", { partitions: 2 });
    await applyRetention(where, { log: "1s" });
    await setTopicConfigs(resolveTarget(where).kafka, "events", { "retention.ms": "24000" });
    expect((await command({ ...where, archive: "" }, "projector", { status: 2 })).stderr).toContain(
      "--archive",
    );
    const [serve, archiver] = await Promise.all([
      startService("serve", where),
      startService("archiver", where),
    ]);
    const marks = ["zq7first", "zq7second", "zq7third"];
    await command(where, ["publish", fileWith(interleave(...marks.map((mark) => markedRun(mark))))]);
    let [isWriting, written] = [true, 0];
    const writing = (async () => {
      const ledger = await openLedger(where);
      for (; isWriting; written += 1)
        await Promise.all([ledger.append(filler(`steady-${written}`, 3)), sleep(100)]);
      await ledger.close();
    })();
    const erase = (mark, ...more) =>
      start(["erase", "--run", `run-${mark}`, "--why", "x", ...more], { where }).done;
    // Each command is an archiver too, and no group keeps it off the services' partitions.
    for (const { status, stdout, stderr } of await Promise.all(marks.slice(0, 2).map((mark) => erase(mark))))
      expect(status, stdout + stderr + serve.stderr.slice(-2000)).toBe(0);

    await s3.server.stop("SIGKILL");
    await sleep(1000);
    const starts = [await startOf(where, 0), await startOf(where, 1)];
    expect(await erase(marks[2])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/archive at s3:.* cannot be read/),
    });
    await expect
      .poll(async () => (await fetch(`${serve.url}/readyz`)).text(), { timeout: 30_000, interval: 100 })
      .toContain("retention may cut");
    expect(serve.stderr).toContain("have used half of the topic's retention");
    expect(await (await fetch(`${serve.url}/metrics`)).text()).toMatch(
      /handoff_unarchived_retention_ratio\{partition="\d"\} 0\.[5-9]/,
    );
    expect([await startOf(where, 0), await startOf(where, 1)]).toEqual(starts);
    await setTopicConfigs(resolveTarget(where).kafka, "events", { "retention.ms": "600000" });
    await s3.server.start();

    expect(await erase(marks[2])).toMatchObject({ status: 0, stderr: "" });
    isWriting = false;
    await writing;
    const records = await storedRecords(where);
    expect(records.filter(({ key }) => key?.startsWith("steady-"))).toHaveLength(4 * written);
    // A service may be in the middle of losing a race.
    for (const mark of marks)
      await expect.poll(() => objectsHolding(where, 2, mark), { timeout: 20_000, interval: 500 }).toEqual([]);
    await command(where, "verify");
    await Promise.all([serve.stop(), archiver.stop()]);
  });
});
