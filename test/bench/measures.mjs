// Each measure gives one round's ratios and the raw figures behind them.
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { whileServing } from "./console/service.ts";
import { costed, ratesAndCosts } from "./rates.mjs";
import { job } from "./rig.mjs";
import { BLOCKS, textBytes } from "./workload.mjs";

const secondsSince = (start) => (performance.now() - start) / 1000;

/** The rate at which a new service works through a backlog, from when it joins its group until it has committed `until`. */
function catchUp(rig, where, name, events, until = events) {
  return rig.serving([name], where, async (service) => {
    await rig.caughtUp(where, name, until);
    return { rate: events / secondsSince(service.since), cpu: service.cpuSeconds() / events };
  });
}

async function backlog(rig, { runs, peers }, tools) {
  const bareProducer = await rig.withLedger(
    (where) => costed(() => job("bare.produce", { where, runs, tools })),
    {
      bare: true,
    },
  );
  return rig.withLedger(async (where) => {
    const producer = await costed(() => job("ours.produce", { where, runs, tools }));
    const schemas = await rig.schemas(where);
    const logged = await rig.recordCount(where);
    const bareProjector = await costed(() => job("bare.project", { where, schemas, records: logged }));
    const streams = peers && (await costed(() => peers.streams({ where, schemas, records: logged })));
    // The backlog's requests have no seals yet. The time runs until each is logged and its envelope stored.
    const projector = await catchUp(rig, where, "projector", logged, logged + runs * BLOCKS);
    await job("ours.acceptAll", { where, runs });

    const records = await rig.recordCount(where);
    const bareAuditor = await costed(() => job("bare.audit", { where, schemas, records }));
    const auditor = await catchUp(rig, where, "auditor", records);
    const indexer = await whileServing(
      "indexer",
      { ...where, index: join(mkdtempSync(join(rig.folder, "index-")), "index.db") },
      (it) => ({ rate: records / it.workingSeconds, cpu: it.cpuSeconds() / records }),
    );
    const audit = await costed(async () => {
      const started = performance.now();
      const report = JSON.parse(await rig.command(["audit", "--json"], where));
      if (!report.complete) throw new Error("the audit found undecided requests");
      return { rate: records / secondsSince(started), events: records };
    });
    return {
      ratios: {
        producer: producer.rate / bareProducer.rate,
        projector: projector.rate / bareProjector.rate,
        auditor: Math.min(auditor.rate, audit.rate) / bareAuditor.rate,
        indexer: indexer.rate / auditor.rate,
        streams: streams && projector.rate / streams.rate,
      },
      ...ratesAndCosts({
        producer,
        bareProducer,
        projector,
        bareProjector,
        streams,
        auditor,
        indexer,
        audit,
        bareAuditor,
      }),
    };
  });
}

export function pipeline(rig, setup) {
  return backlog(rig, setup);
}

function endToEndOn(rig, input) {
  return rig.withLedger((where) =>
    rig.serving(["projector", "auditor"], where, (...services) =>
      costed(() => job("ours.endToEnd", { where, ...input }), ...services),
    ),
  );
}

/** The pipeline and the session again, on the second workload. It has no targets. */
export async function tools(rig, setup) {
  const { ratios, eventsPerSecond, cpuSecondsPerEvent } = await backlog(rig, setup, true);
  const { rate, cpu } = await endToEndOn(rig, { runs: Math.ceil(setup.runs / 2), tools: true });
  return {
    toolsRatios: ratios,
    toolsEventsPerSecond: { ...eventsPerSecond, endToEnd: rate },
    toolsCpuSecondsPerEvent: { ...cpuSecondsPerEvent, endToEnd: cpu },
  };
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
  const endToEnd = await endToEndOn(rig, { runs });
  const redisSession = peers && (await costed(() => peers.session(rig.servers.redis)));
  return {
    ratios: { session: redisSession && endToEnd.rate / redisSession.rate },
    ...ratesAndCosts({ endToEnd, redisSession }),
  };
}

/** At half of `topRate`, with the auditor. */
export function loaded(rig, { runs }, topRate) {
  return rig.withLedger((where) =>
    rig.serving(["projector", "auditor"], where, async () => {
      const { busy, quiet } = await job("ours.loaded", {
        where,
        runs: Math.ceil(0.6 * runs),
        rate: topRate / 2,
      });
      return {
        ratios: { loadedP99: busy.p99 / quiet.p99 },
        eventsPerSecond: { halfRate: topRate / 2 },
        milliseconds: {
          halfRateP50: busy.p50,
          halfRateP99: busy.p99,
          unloadedP50: quiet.p50,
          unloadedP99: quiet.p99,
        },
      };
    }),
  );
}

export async function embedded(rig, { runs, peers }) {
  const ledger = mkdtempSync(join(rig.folder, "embedded-"));
  const where = { ledger };
  const ours = await rig.serving(["auditor"], where, (auditor) =>
    costed(() => job("ours.endToEnd", { where, runs }), auditor),
  );
  const stored = readdirSync(ledger).reduce((sum, file) => sum + statSync(join(ledger, file)).size, 0);
  rmSync(ledger, { recursive: true });
  const text = textBytes(runs);
  const langGraph = peers && (await costed(() => peers.langGraph(rig.folder)));
  return {
    ratios: { storage: stored / text, embedded: langGraph && ours.rate / langGraph.rate },
    ...ratesAndCosts({ embedded: ours, langGraph }),
    megabytes: { embeddedLedger: stored / 2 ** 20, text: text / 2 ** 20 },
  };
}

/** One live pass, since a million events take minutes. Each wave is 100,000 events in runs that finish. */
export function memory(rig, { runs }) {
  return rig.withLedger((where) =>
    rig.serving(["projector", "auditor"], where, async (projector, auditor) => {
      const peaksAfter = async (firstWave, waves) => {
        await job("ours.endToEnd", { where, runs: runs / 2, firstWave, waves, finish: true });
        await rig.caughtUp(where, "auditor");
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

/** Measured once: idle services, and very large runs. */
export async function extras(rig) {
  const figures = await rig.withLedger((where) =>
    rig.serving(["projector", "auditor"], where, async (...services) => {
      await job("ours.endToEnd", { where, runs: 100 });
      await sleep(3000);
      const before = services.map((service) => service.cpuSeconds());
      await sleep(10_000);
      const [projector, auditor] = services.map(
        (service, index) => (service.cpuSeconds() - before[index]) * 10,
      );
      return { milliseconds: {}, idlePercentOfCore: { projector, auditor } };
    }),
  );
  const large = (where) =>
    rig.serving(["projector"], where, () => job("ours.largeRuns", { where, sizes: [5000, 50_000] }));
  for (const [size, { ms, slowestNeighbourMs }] of Object.entries(
    await rig.withLedger(large, { partitions: 1 }),
  )) {
    Object.assign(figures.milliseconds, {
      [`runOf${size}`]: ms,
      [`besideRunOf${size}`]: slowestNeighbourMs,
    });
  }
  return figures;
}
