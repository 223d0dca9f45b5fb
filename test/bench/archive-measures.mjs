// The archive's size, the cost of reading from it, and whether retention keeps everything else flat.
import { mkdtempSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withBackend } from "../../dist/services/runtime/open-backend.js";
import { resolveTarget } from "../../dist/services/runtime/settings.js";
import { createTopics, setTopicConfigs } from "../../dist/services/storage/kafka/topics.js";
import { job, until } from "./rig.mjs";
import { textBytes, texts } from "./workload.mjs";

const PERIOD_SECONDS = 8;
const SERVICES = ["projector", "auditor", "archiver"];

function bytesIn(folder, isWanted = () => true) {
  const names = readdirSync(folder, { recursive: true }).filter(isWanted);
  const stats = names.map((name) => statSync(join(folder, name), { throwIfNoEntry: false }));
  return stats.reduce((sum, it) => sum + (it?.isFile() ? it.size : 0), 0);
}

function archived(rig, retention, work) {
  const archive = mkdtempSync(join(rig.folder, "archive-"));
  const policy = join(rig.folder, "retention.yaml");
  writeFileSync(policy, `retention: ${JSON.stringify(retention)}`);
  const inLedger = async (where) => {
    await rig.command(["policy", "apply", "--merge", policy], where);
    return rig.serving(SERVICES, where, (...services) => work(where, services));
  };
  return rig.withLedger(inLedger, { archive, partitions: 2 });
}

const leftKafka = (where) =>
  withBackend(where, "read", ({ log, upkeep }) =>
    until(
      async () =>
        (await upkeep.start(0)) >= (await log.end(0)) && (await upkeep.start(1)) >= (await log.end(1)),
      300,
    ),
  );

export async function archive(rig, { runs: all }) {
  // A run starts this far from the last in the workload's texts, so none is in two runs.
  const distinct = Math.floor(texts.length / 398);
  const archiveBytes = await archived(rig, { log: "1s" }, async (where) => {
    await job("ours.endToEnd", { where, runs: distinct, finish: true });
    await leftKafka(where);
    return bytesIn(where.archive) / textBytes(distinct);
  });
  const runs = Math.ceil(all / 10);
  const [archiveReadSmall, archiveReadLarge] = await archived(rig, { log: "1s" }, async (where) => {
    const afterHistory = async (firstWave, waves) => {
      await job("ours.endToEnd", { where, runs, firstWave, waves, finish: true });
      await leftKafka(where);
      return job("fleet.archivedRuns", { where, runs });
    };
    return [await afterHistory(0, 1), await afterHistory(1, 9)];
  });
  return {
    ratios: { archiveBytes, archiveRead: archiveReadLarge / archiveReadSmall },
    milliseconds: { archiveReadSmall, archiveReadLarge },
  };
}

/** A steady load, in which the first three periods fill the stores and the heaps. Ten more follow. */
export function retention(rig, { runs }) {
  return archived(
    rig,
    { log: `${PERIOD_SECONDS / 2}s`, runs: `${PERIOD_SECONDS}s` },
    async (where, services) => {
      const prefix = where.ledger.split("/").at(-1);
      // A period takes seconds here, so the broker's hours and days shrink with it.
      const prompt = { "segment.ms": "1500", "file.delete.delay.ms": "100", "delete.retention.ms": "4000" };
      const { kafka } = resolveTarget(where);
      await createTopics(kafka, ["snapshots"]);
      for (const kind of ["events", "snapshots", "checkpoints"]) await setTopicConfigs(kafka, kind, prompt);
      const sample = async () => ({
        // The servers of a running stack keep their files elsewhere.
        kafka:
          rig.brokerFolder &&
          bytesIn(rig.brokerFolder, (name) => name.startsWith(prefix) && name.endsWith(".log")) / 2 ** 20,
        redis: Number(/used_memory_dataset:(\d+)/.exec(await rig.redis.info("memory"))[1]) / 2 ** 20,
        ...Object.fromEntries(services.map((service, at) => [SERVICES[at], service.residentMb()])),
      });
      const load = job("fleet.steadyRuns", {
        where,
        perSecond: Math.ceil(runs / 200),
        seconds: 15 * PERIOD_SECONDS,
      });
      const samples = [];
      const watch = async () => {
        while (samples.length < 15 * PERIOD_SECONDS) samples.push(await sleep(1000).then(sample));
      };
      await Promise.all([load, watch()]);
      const peakIn = (period, part) =>
        Math.max(
          ...samples.slice(period * PERIOD_SECONDS, (period + 2) * PERIOD_SECONDS).map((it) => it[part]),
        );
      const parts = Object.keys(samples[0]).filter((part) => samples[0][part] !== undefined);
      const pairs = parts.flatMap((part) => [
        [`${part}Early`, peakIn(3, part)],
        [`${part}Late`, peakIn(13, part)],
      ]);
      return {
        ratios: { retention: Math.max(...parts.map((part) => peakIn(13, part) / peakIn(3, part))) },
        retainedMegabytes: Object.fromEntries(pairs),
      };
    },
  );
}
