// Each measure gives one round's ratios and the raw figures behind them.
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { job, until } from "./rig.mjs";
import { BLOCKS, textBytes } from "./workload.mjs";

const secondsSince = (start) => (performance.now() - start) / 1000;

/** Waits until a service has committed `records`, and gives the seconds since it joined its group. */
async function catchUp(rig, where, name, service, records) {
  await until(async () => (await rig.progress(where, name)) >= records);
  return secondsSince(service.since);
}

export async function pipeline(rig, { runs, peers }) {
  const bareProducer = await rig.withLedger((where) => job("bare.produce", { where, runs }), { bare: true });
  return rig.withLedger(async (where) => {
    const producer = await job("ours.produce", { where, runs });
    const schemas = await rig.schemas(where);
    const backlog = await rig.recordCount(where);
    const bareProjector = await job("bare.project", { where, schemas, records: backlog });
    const streams = await peers?.streams({ where, schemas, records: backlog });
    // The backlog's requests have no seals yet. The time runs until each is logged and its envelope stored.
    const projector = await rig.serving(["projector"], where, async (service) => {
      return backlog / (await catchUp(rig, where, "projector", service, backlog + runs * BLOCKS));
    });
    await job("ours.acceptAll", { where, runs });

    const records = await rig.recordCount(where);
    const bareAuditor = await job("bare.audit", { where, schemas, records });
    const auditor = await rig.serving(["auditor"], where, async (service) => {
      return records / (await catchUp(rig, where, "auditor", service, records));
    });
    const started = performance.now();
    const report = JSON.parse(await rig.command(["audit", "--json"], where));
    const audit = records / secondsSince(started);
    if (!report.complete) throw new Error("the audit found undecided requests");
    return {
      ratios: {
        producer: producer / bareProducer,
        projector: projector / bareProjector,
        auditor: Math.min(auditor, audit) / bareAuditor,
        streams: streams && projector / streams,
      },
      eventsPerSecond: {
        producer,
        bareProducer,
        projector,
        bareProjector,
        streams,
        auditor,
        audit,
        bareAuditor,
      },
    };
  });
}

export function latency(rig, { runs }) {
  const samples = Math.ceil(runs / 2);
  const compare = (where) =>
    rig.withLedger((bare) => job("latency.compare", { where, bare, samples }), { bare: true });
  return rig.withLedger(async (where) => {
    const { ours, bare } = await rig.serving(["projector"], where, () => compare(where));
    return {
      ratios: { latencyP50: ours.p50 / bare.p50, latencyP99: ours.p99 / bare.p99 },
      milliseconds: { handoffP50: ours.p50, handoffP99: ours.p99, bareP50: bare.p50, bareP99: bare.p99 },
    };
  });
}

export async function session(rig, { runs, peers }) {
  const endToEnd = await rig.withLedger((where) =>
    rig.serving(["projector", "auditor"], where, async () => {
      const { events, seconds } = await job("ours.endToEnd", { where, runs });
      return events / seconds;
    }),
  );
  const redisSession = await peers?.session(rig.servers.redis);
  return {
    ratios: { session: redisSession && endToEnd / redisSession },
    eventsPerSecond: { endToEnd, redisSession },
  };
}

export async function embedded(rig, { runs, peers }) {
  const ledger = mkdtempSync(join(rig.folder, "embedded-"));
  const where = { ledger };
  const { events, seconds } = await rig.serving(["auditor"], where, () =>
    job("ours.endToEnd", { where, runs }),
  );
  const stored = readdirSync(ledger).reduce((sum, file) => sum + statSync(join(ledger, file)).size, 0);
  rmSync(ledger, { recursive: true });
  const text = textBytes(runs);
  const langGraph = await peers?.langGraph(rig.folder);
  return {
    ratios: { storage: stored / text, embedded: langGraph && events / seconds / langGraph },
    eventsPerSecond: { embedded: events / seconds, langGraph },
    megabytes: { embeddedLedger: stored / 2 ** 20, text: text / 2 ** 20 },
  };
}

/** One live pass, since a million events take minutes. Each wave is 100,000 events in runs that finish. */
export function memory(rig, { runs }) {
  return rig.withLedger((where) =>
    rig.serving(["projector", "auditor"], where, async (projector, auditor) => {
      const peaksAfter = async (firstWave, waves) => {
        await job("ours.endToEnd", { where, runs: runs / 2, firstWave, waves, finish: true });
        await catchUp(rig, where, "auditor", auditor, await rig.recordCount(where));
        return [projector.peakMb(), auditor.peakMb()];
      };
      const [projectorSmall, auditorSmall] = await peaksAfter(0, 1);
      const [projectorLarge, auditorLarge] = await peaksAfter(1, 9);
      return {
        ratios: { memory: Math.max(projectorLarge / projectorSmall, auditorLarge / auditorSmall) },
        megabytes: { projectorSmall, projectorLarge, auditorSmall, auditorLarge },
      };
    }),
  );
}

/** Measured once: latency at half of `topRate`, very large runs, and idle services. */
export async function extras(rig, { runs }, topRate) {
  const halfRate = await rig.withLedger((where) =>
    rig.serving(["projector", "auditor"], where, async (...services) => {
      const { p50, p99 } = await job("ours.endToEnd", { where, runs: runs / 4, rate: topRate / 2 });
      await sleep(3000);
      const before = services.map((service) => service.cpuSeconds());
      await sleep(10_000);
      const [projector, auditor] = services.map(
        (service, index) => (service.cpuSeconds() - before[index]) * 10,
      );
      return {
        milliseconds: { halfRateP50: p50, halfRateP99: p99 },
        idlePercentOfCore: { projector, auditor },
      };
    }),
  );
  const large = (where) =>
    rig.serving(["projector"], where, () => job("ours.largeRuns", { where, sizes: [5000, 50_000] }));
  for (const [size, { ms, slowestNeighbourMs }] of Object.entries(
    await rig.withLedger(large, { partitions: 1 }),
  )) {
    Object.assign(halfRate.milliseconds, {
      [`runOf${size}`]: ms,
      [`besideRunOf${size}`]: slowestNeighbourMs,
    });
  }
  return halfRate;
}
