// What a reader should know before trusting a report's figures.
import { quote } from "../../ledger/names.js";
import { armsOf } from "./arms.js";
import { planDigest } from "./declaration.js";
import { byTask, passed } from "./figures.js";
import type { Plan } from "./plan.js";
import type { Records } from "./records.js";
import type { ArmReport } from "./report-types.js";
import type { Sample } from "./sample.js";
import { signTest } from "./statistics.js";

const counted = (counts: [string, number][]): string[] =>
  counts.flatMap(([what, count]) => (count > 0 ? [`${what}: ${count}.`] : []));

function aboutBaselines({ groups: [cheap, strong] }: Sample, tasks: string[], arms: ArmReport[]): string[] {
  const [{ qrec, costRetention }, best] = arms as [ArmReport, ArmReport];
  const notes = Object.entries({ "Quality recovery": qrec, "Cost retention": costRetention }).flatMap(
    ([what, it]) =>
      it.undefinedBecause
        ? [`${what} is undefined: ${it.undefinedBecause.replace("the arm's", "a baseline's")}.`]
        : [],
  );
  if (qrec.value === null || !cheap || !strong) return notes;
  const low = byTask(cheap, tasks, passed);
  const gains = byTask(strong, tasks, passed).map((it, task) => it - (low[task] as number));
  if ((best.passRate ?? 0) < (arms[0]?.passRate ?? 0))
    notes.push("The strong baseline passes less than the cheap one, so a higher quality recovery is worse.");
  else if (signTest(gains.filter((it) => it > 0).length, gains.filter((it) => it < 0).length) > 0.025)
    notes.push(
      "The gap between the baselines' pass rates may be chance, so quality recovery's intervals mean little.",
    );
  return notes;
}

export function notesOn(
  plan: Plan,
  records: Records,
  sample: Sample,
  tasks: string[],
  arms: ArmReport[],
): string[] {
  const { groups, strays, retried } = sample;
  const runs = groups.flatMap((group) => tasks.flatMap((task) => group.runs.get(task) ?? []));
  const attempted = new Set(plan.tasks?.map(({ id }) => id) ?? groups.flatMap((it) => [...it.runs.keys()]));
  const costless = runs.filter(({ costUsd }) => costUsd === undefined).length;
  const ended = (outcome: string): number => runs.filter((run) => run.outcome === outcome).length;
  const digests = records.declarations.flatMap((it) =>
    it.experiment === plan.experiment ? [it.digest] : [],
  );
  const counts: [string, number][] = [
    ["Tasks left out, since not every arm ran them", attempted.size - tasks.length],
    [
      `Runs left out, such as ${quote(strays[0]?.run ?? "")}, whose arm or task is absent or not the plan's`,
      strays.length,
    ],
    ["Runs that never finished, counted as not passed", ended("unfinished")],
    ["Runs that crashed or were abandoned, counted as not passed", ended("abandoned")],
    ["Runs that were interrupted and run again", retried],
    ["Runs with no cost, left out of the mean cost", costless < runs.length ? costless : 0],
    ["Requests that no ledger had sealed, decided here by the plan's policy", records.decidedHere],
    ["Other plans declared for this experiment", new Set([...digests, planDigest(plan)]).size - 1],
    ["Records that could not be read", records.unreadable],
  ];
  const aboutArms = armsOf(plan).flatMap(({ name, interface: planned }, index) => {
    const { allRuns = [] } = groups[index] ?? {};
    if (allRuns.length === 0) return [`The arm ${quote(name)} has no runs.`];
    const others = allRuns.filter((run) => planned && run.switch && run.switch.interface !== planned).length;
    return counted([
      [`Runs of ${quote(name)} that were not sealed with ${planned}, as planned`, others],
      [
        `Runs of ${quote(name)} that had no summary, so that their envelopes carried the turns`,
        allRuns.filter((run) => run.lacksSummary).length,
      ],
    ]);
  });
  return [...aboutBaselines(sample, tasks, arms), ...aboutArms, ...counted(counts)];
}
