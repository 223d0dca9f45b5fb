// The measures of a fleet's other work. Each gives one round's ratios and the raw figures behind them.
import { setTimeout as sleep } from "node:timers/promises";
import { costed, ratesAndCosts } from "./rates.mjs";
import { job } from "./rig.mjs";

const served = (rig, work) =>
  rig.withLedger((where) => rig.serving(["projector"], where, (projector) => work(where, projector)));

export function neighbours(rig, { runs: all }) {
  const runs = Math.ceil(all / 2);
  const [warmUp, samples] = [Math.floor(runs / 10), Math.ceil(runs / 10)];
  return served(rig, (busy) =>
    served(rig, async (alone) => {
      await job("fleet.grantedRuns", { where: busy, runs, interleaved: true });
      await job("fleet.grantedRuns", { where: alone, runs: warmUp + samples });
      for (const where of [busy, alone]) await rig.caughtUp(where, "projector");
      const [gateAmongBusy, gateAlone] = await job("fleet.firstGateCalls", {
        busy,
        alone,
        runs,
        samples,
        warmUp,
      });
      return {
        ratios: { neighbours: gateAmongBusy / gateAlone },
        milliseconds: { gateAmongBusy, gateAlone },
      };
    }),
  );
}

export function rebuild(rig, { runs: all }) {
  const runs = Math.ceil(all / 10);
  const OPEN_RUNS = 48;
  return served(rig, async (where) => {
    const afterHistory = async (firstWave, waves) => {
      await job("ours.endToEnd", { where, runs, firstWave, waves, finish: true });
      // The projector publishes a snapshot once a partition has been quiet for a second.
      await sleep(4000);
      return job("fleet.afterFlush", { where, runs: OPEN_RUNS });
    };
    await job("fleet.openRuns", { where, runs: OPEN_RUNS });
    const rebuildSmall = await afterHistory(0, 1);
    const rebuildLarge = await afterHistory(1, 9);
    return { ratios: { rebuild: rebuildLarge / rebuildSmall }, milliseconds: { rebuildSmall, rebuildLarge } };
  });
}

export function waiting(rig, { runs }) {
  return served(rig, async (where) => {
    const { client, server } = await job("fleet.waitingWorkers", { where, workers: 1.5 * runs, seconds: 10 });
    return {
      ratios: { waiting: client + server },
      idlePercentOfCore: { waitingWorkers: 100 * client, theirRedis: 100 * server },
    };
  });
}

export function redisChat(rig) {
  return served(rig, async (where) => ({ ratios: { redisChat: await job("fleet.chat", { where }) } }));
}

export async function temporal(rig, { peers }) {
  const delegates = await served(rig, (where, projector) =>
    costed(() => job("fleet.roundTrips", { where }), projector),
  );
  const activities = peers && (await costed(peers.temporal));
  return {
    ratios: { temporal: activities && delegates.rate / activities.rate },
    ...ratesAndCosts({ delegates, activities }),
  };
}
