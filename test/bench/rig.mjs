// Ledgers, processes and services for the measurements.
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { withBackend } from "../../dist/services/runtime/open-backend.js";
import { resolveTarget } from "../../dist/services/runtime/settings.js";
import { KafkaConnection } from "../../dist/services/storage/kafka/connection.js";
import { readRange } from "../../dist/services/storage/kafka/topic-reader.js";
import { createTopics } from "../../dist/services/storage/kafka/topics.js";
import { kafkaOf } from "./jobs/bare.mjs";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const CLI = path("../../dist/services/cli/main.js");
/** With HANDOFF_BENCH_PROFILES set to a folder, every process leaves a CPU profile there. */
const profiled = (name) => {
  const folder = process.env.HANDOFF_BENCH_PROFILES;
  return folder ? ["--cpu-prof", `--cpu-prof-dir=${folder}`, `--cpu-prof-name=${name}.cpuprofile`] : [];
};

export async function output(program, args, options = {}) {
  return (await promisify(execFile)(program, args, { maxBuffer: 1 << 28, ...options })).stdout;
}

export async function job(name, input) {
  const args = [...profiled(name), path("job.mjs"), ...name.split("."), JSON.stringify(input)];
  return JSON.parse(await output(process.execPath, args));
}

const flagsOf = (where) => Object.entries(where).flatMap(([name, value]) => [`--${name}`, `${value}`]);

export async function until(test, everyMs = 50, withinMs = 300_000) {
  for (const deadline = Date.now() + withinMs; Date.now() < deadline; await sleep(everyMs)) {
    const value = await test();
    if (value) return value;
  }
  throw new Error(`timed out waiting for ${test}`);
}

export class Rig {
  children = new Set();

  constructor({ ledger, redis, registry, kafka }, folder) {
    this.brokerFolder = kafka?.[0].dataDir;
    this.servers = { ledger, redis, registry };
    this.folder = folder;
    this.redis = new Redis(redis);
  }

  /** Runs `work` on a new ledger, or on its bare topics, and removes them. */
  async withLedger(work, { bare = false, ...more } = {}) {
    const where = {
      ...this.servers,
      ...more,
      ledger: `${this.servers.ledger}/bench-${randomUUID().slice(0, 8)}`,
    };
    if (bare) await createTopics(resolveTarget(where).kafka, ["events"]).then(() => sleep(500));
    else await withBackend(where, "write", async () => {});
    try {
      return await work(where);
    } finally {
      const { kafka, prefix } = kafkaOf(where);
      const admin = kafka.admin();
      await admin.connect();
      await admin.deleteTopics({
        topics: (await admin.listTopics()).filter((topic) => topic.startsWith(prefix)),
      });
      await admin.disconnect();
      await this.forget(where);
    }
  }

  /** Drops a ledger's keys from Redis. */
  async forget(where) {
    const keys = await this.redis.keys(`${kafkaOf(where).prefix}:*`);
    while (keys.length > 0) await this.redis.del(keys.splice(0, 1000));
  }

  recordCount(where) {
    return withBackend(where, "read", async ({ log }) => {
      const ends = await Promise.all((await log.partitions()).map((partition) => log.end(partition)));
      return ends.reduce((sum, end) => sum + end);
    });
  }

  async schemas(where) {
    const connection = new KafkaConnection(resolveTarget(where).kafka);
    const topic = `${kafkaOf(where).prefix}.schemas`;
    const to = await connection.offset(topic, 0, "end");
    const schemas = [];
    for await (const { records } of readRange(connection, { topic, partition: 0, from: 0, to })) {
      schemas.push(...records.map(({ bytes }) => JSON.parse(bytes)));
    }
    await connection.close();
    // The topic also holds facts of the ledger that must never expire.
    return schemas.filter(({ schema }) => schema !== undefined);
  }

  /** How many records a service has committed. */
  async progress(where, service) {
    const keys = Array.from(
      { length: where.partitions ?? 12 },
      (_, p) => `${kafkaOf(where).prefix}:{${p}}:${service}`,
    );
    const offsets = await Promise.all(keys.map((key) => this.redis.hget(key, "offset")));
    return offsets.reduce((sum, offset) => sum + Number(offset), 0);
  }

  /** Waits until a service has committed so many records, by default all that there are. */
  async caughtUp(where, service, records) {
    const wanted = records ?? (await this.recordCount(where));
    await until(async () => (await this.progress(where, service)) >= wanted);
  }

  command(args, where) {
    return output(process.execPath, [...profiled(args[0]), CLI, ...args, ...flagsOf(where)], {
      cwd: this.folder,
    });
  }

  /** Starts a service. It resolves when the service has joined its group. */
  async start(name, where, env = {}) {
    const args = [...profiled(name), CLI, name, ...flagsOf(where)];
    const child = spawn(process.execPath, args, {
      cwd: this.folder,
      env: { ...process.env, ...env },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.children.add(child);
    let log = "";
    child.stderr.on("data", (text) => {
      log += text;
    });
    await until(() => {
      if (child.exitCode !== null) throw new Error(log);
      return log.includes(where.redis ? '"assigned"' : '"started"');
    }, 5);
    const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
    return {
      since: performance.now(),
      peakMb: () => Number(/VmHWM:\s*(\d+)/.exec(proc("status"))[1]) / 1024,
      residentMb: () => Number(/VmRSS:\s*(\d+)/.exec(proc("status"))[1]) / 1024,
      cpuSeconds: () =>
        proc("stat")
          .split(" ")
          .slice(13, 15)
          .reduce((sum, ticks) => sum + ticks / 100, 0),
      stop: async () => {
        child.kill();
        await once(child, "close");
        this.children.delete(child);
        const trouble = log
          .split("\n")
          .filter((line) => /retrying|restarting|"violation"|"level":[56]0/.test(line));
        if (trouble.length > 0) console.error(`${name} warned:\n${trouble.slice(0, 5).join("\n")}`);
      },
    };
  }

  /** Runs `work` with these services. */
  async serving(names, where, work) {
    const services = await Promise.all(names.map((name) => this.start(name, where)));
    try {
      return await work(...services);
    } finally {
      await Promise.all(services.map((service) => service.stop()));
    }
  }

  close() {
    for (const child of this.children) child.kill("SIGKILL");
    this.redis.disconnect();
  }
}
