// Has one built release write a golden ledger, and keeps what that release said of it. See test/golden/README.md.
// Usage: node test/upgrade/write-golden.mjs RELEASE_FOLDER OUT.tar.gz [kafka://… REDIS_URL REGISTRY_URL]
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { garbage, laterRuns, policyWithKeys, signedRuns } from "./golden-events.mjs";

const [releaseFolder, archive, kafka, redis, registry] = process.argv.slice(2);
if (existsSync(archive)) throw new Error(`${archive} exists, and a golden ledger is never written again`);

const out = mkdtempSync(join(tmpdir(), "handoff-golden-"));
process.env.HANDOFF_HOME = join(out, "home");
const built = (path) => resolve(releaseFolder, "dist/services", path);
const load = (path) => import(pathToFileURL(built(path)).href);
const where = {
  ledger: kafka ?? join(out, "ledger"),
  redis,
  registry,
  partitions: 3,
  keys: join(out, "keys"),
};
const flags = Object.entries(where).flatMap(([name, value]) => (value ? [`--${name}`, `${value}`] : []));
const asLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

function handoff(args, input = "") {
  const options = { input, cwd: out, encoding: "utf8", maxBuffer: 2 ** 28 };
  const ran = spawnSync(process.execPath, [built("cli/main.js"), ...flags, ...args], options);
  if (ran.status > (["audit", "check"].includes(args[0]) ? 1 : 0))
    throw new Error(`${args.join(" ")}: ${ran.stderr}`);
  return ran.stdout;
}

/** Runs the services for the length of `work`, and until a checkpoint covers every record. */
async function whileServing(work) {
  const args = [built("cli/main.js"), ...flags, "serve", "--port", "0", "--checkpoints", "checkpoints"];
  args.push("--idle-seconds", "1000000000");
  const server = spawn(process.execPath, args, { cwd: out, stdio: "ignore" });
  try {
    await work();
    const isCovered = ({ partitions }) => partitions.every(({ records, proven }) => records === proven);
    while (!isCovered(JSON.parse(handoff(["verify", "--json"])))) await sleep(500);
  } finally {
    server.kill();
    await once(server, "exit");
  }
}

const { withBackend } = await load("runtime/open-backend.js");
const { resolveTarget } = await load("runtime/settings.js");
const { KafkaConnection } = await load("storage/kafka/connection.js");
const connection = kafka && new KafkaConnection(resolveTarget(where).kafka);
const topicOf = (kind) => `${connection.settings.prefix}.${kind}`;

/** As a producer with a schema of its own would write it. Every field is a string. */
async function foreignBytes(event, id) {
  if (!connection) return Buffer.from(JSON.stringify(event));
  const fields = Object.keys(event).map((name) => ({ name, type: "string" }));
  const schema = { type: "record", name: "Foreign", fields };
  const meaning = Buffer.from(JSON.stringify({ id, schema: JSON.stringify(schema) }));
  await connection.produce(topicOf("schemas"), 0, [{ key: null, bytes: meaning }]);
  return (await load("storage/kafka/avro-writer.js")).compileWriter(schema, id)(event);
}

const appendRaw = (records) =>
  withBackend(where, "write", async ({ log }) => {
    for (const [index, { event, foreign, bytes, key = event?.run ?? null, shift = 0 }] of records.entries()) {
      const partition = ((key ? log.partitionOf(key) : 0) + shift) % log.created.partitions;
      const encoded = bytes ?? (foreign ? await foreignBytes(event, 900_000 + index) : log.encode(event));
      await log.append(partition, [{ key, bytes: encoded }]);
    }
  });

async function dumpTopics() {
  const { readRange } = await load("storage/kafka/topic-reader.js");
  const dumped = [];
  for (const kind of ["schemas", "events", "violations", "checkpoints"]) {
    const topic = topicOf(kind);
    for (const partition of (await connection.leaders(topic)).keys()) {
      const to = await connection.offset(topic, partition, "end");
      for await (const { records } of readRange(connection, { topic, partition, from: 0, to })) {
        for (const { bytes, ...record } of records)
          dumped.push({ topic: kind, partition, ...record, value: bytes.toString("base64") });
      }
    }
  }
  await connection.close();
  return asLines(dumped);
}

const scenarios = fileURLToPath(new URL("../scenarios/", import.meta.url));
const files = readdirSync(scenarios).filter(
  (name) => name.endsWith(".jsonl") && name !== "reserved-id.jsonl",
);
const reserved = readFileSync(join(scenarios, "reserved-id.jsonl"), "utf8").trim().split("\n");
const keys = Object.fromEntries(
  ["user", "admin", "ledger"].map((name) => [name, handoff(["keys", "new", name]).trim()]),
);

await whileServing(async () => {
  handoff(["publish", ...files.map((name) => join(scenarios, name))]);
  await appendRaw(reserved.slice(0, 2).map((line) => ({ event: JSON.parse(line) })));
  handoff(["publish", "-"], reserved.slice(2).join("\n"));
});
await whileServing(async () => {
  writeFileSync(join(out, "policy.yaml"), JSON.stringify(policyWithKeys(keys), null, 2));
  handoff(["policy", "apply", "policy.yaml"]);
  handoff(["publish", "--salt", "-"], asLines(signedRuns()));
  handoff(["publish", "--salt", "-"], asLines(laterRuns()));
  const checked = handoff(["check", "draft", "--run", "guarded", "--log"]);
  for (const flag of new Set(checked.match(/(?<=\[)[0-9a-f]{20}(?=\])/g)))
    handoff(["waive", "guarded", flag, "--why", "A later count says nine."]);
  handoff(["publish-draft", "guarded", "draft"]);
  while (!handoff(["replay", "--run", "supervised"]).includes("handoff.expired")) await sleep(200);
  await appendRaw(garbage(JSON.parse(handoff(["policy", "show", "--json"]))));
  const triage = ["triage", "--as", "acknowledged", "--assign", "dana", "--why", "It is known."];
  handoff([...triage, "--run", "supervised"]);
  handoff([...triage, "--code", "unreadable-event"]);
  handoff(["hold", "add", "--label", "matter=7", "--why", "A dispute."]);
  handoff(["hold", "add", "--run", "derived", "--why", "A dispute."]);
  handoff(["hold", "release", "--run", "derived", "--why", "It is settled."]);
  // A Kafka ledger erases only with an archive, and the folder's backup holds that form.
  if (!kafka) handoff(["erase", "--label", "customer=4711", "--why", "It was asked for."]);
});

handoff(["export", "--out", "bundle"]);
handoff(["export", "--out", "bundle-of-one-run", "--run", "redacted"]);
if (!kafka) handoff(["backup", "--out", "backup"]);
const replay = handoff(["replay"]);
const envelopes = [];
const { openLedger } = await load("index.js");
await whileServing(async () => {
  const ledger = await openLedger(where);
  for (const { type, run, handoff: id } of replay.trim().split("\n").map(JSON.parse)) {
    if (type !== "handoff.sealed") continue;
    while (!(await ledger.envelope(run, id))) await sleep(200);
    envelopes.push(await ledger.envelope(run, id));
  }
  await ledger.close();
});
writeFileSync(join(out, "replay.jsonl"), replay);
writeFileSync(join(out, "envelopes.jsonl"), asLines(envelopes));
writeFileSync(join(out, "audit.json"), handoff(["audit", "--json"]));
writeFileSync(join(out, "verify.json"), handoff(["verify", "--json", "--checkpoints", "checkpoints"]));
if (connection) writeFileSync(join(out, "topics.jsonl"), await dumpTopics());
for (const rebuilt of ["ledger/index", "home"]) rmSync(join(out, rebuilt), { recursive: true, force: true });
spawnSync("tar", ["czf", resolve(archive), "--owner=0", "--group=0", "--numeric-owner", "-C", out, "."]);
rmSync(out, { recursive: true });
