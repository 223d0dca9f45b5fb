import {
  type Choice,
  orderErasure,
  type PartitionPlan,
  type PlannedRun,
  planErasure,
  unfinishedPlans,
} from "../../archiver/erase.js";
import { NEEDS_ARCHIVE, openVaults } from "../../archiver/open-vault.js";
import { type Outcome, seeThrough } from "../../archiver/see-through.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { noSuchRun } from "../../queries/lookups.js";
import { requirePrincipal, withExisting, withStandIns } from "../../runtime/custody.js";
import { KeyFolder } from "../../runtime/keys.js";
import { withBackend } from "../../runtime/open-backend.js";
import { forgetErased, hasIndex, type IndexSettings, indexAddress } from "../../runtime/open-index.js";
import type { Backend } from "../../storage/backend.js";
import { asRefusal, type OrderOptions, requireChoice, warnIfRevealing } from "../choice.js";
import { EXIT, plural, print, printable } from "../output.js";
import { describeRemainders, statedRemainders, unreachableCopies } from "../reports/remainders.js";

interface Options extends OrderOptions, IndexSettings {
  dryRun?: boolean;
  timeout?: number;
}

const KEPT =
  "each record's position and leaf hash, and the warrant: who, why, when, a hash of each run's name, and the codes of what an audit found";

async function storesOf({ upkeep, log }: Backend, options: Options): Promise<string[]> {
  const published = ["published violations", ...(hasIndex(options, log) ? ["the index"] : [])];
  if (upkeep.kind === "embedded")
    return ["ledger.db, with its free pages and its write-ahead log", ...published];
  const archive = await upkeep.archive();
  return [
    `the topic ${upkeep.topic("events")}, for every consumer`,
    `the archive at ${archive?.store.address}`,
    "Redis",
    ...published,
    "the projector's snapshots",
  ];
}

function describeRun(
  { run, partition, records, isOpen, violations, advisories, hold }: PlannedRun,
  dryRun: boolean,
): string {
  const found = [...new Set([...violations, ...advisories])];
  const notes = [
    `${plural(records, "record")} in partition ${partition}`,
    hold && `kept by the hold ${hold}`,
    !hold && isOpen && `open, so it ${dryRun ? "would be" : "was"} ended first`,
    !hold && found.length > 0 && `its warrant keeps ${found.join(", ")}`,
  ];
  return `  ${quote(run)}: ${notes.filter(Boolean).join("; ")}`;
}

async function carryOut(
  backend: Backend,
  plans: PartitionPlan[],
  choice: Choice,
  options: Options,
): Promise<Outcome> {
  const { by, why, timeout = 30 } = options;
  const keys = new KeyFolder(options);
  const vaultOf = await openVaults(backend);
  if (!vaultOf) throw new LedgerError("invalid-setting", `nothing was erased: ${NEEDS_ARCHIVE}`);
  return withStandIns(backend, keys, async () => {
    const ordering = { by, why, keys, label: choice.label };
    for (const plan of plans) await orderErasure(backend, plan, ordering);
    const outcome = await seeThrough({ ...ordering, backend, vaultOf, patienceMs: timeout * 1000 }, plans);
    const { obstacles, remaining } = await forgetErased(options, backend.log, timeout * 1000);
    return {
      obstacles: [...outcome.obstacles, ...obstacles],
      remaining: [...outcome.remaining, ...remaining],
    };
  });
}

async function eraseIn(backend: Backend, choice: Choice, options: Options): Promise<void> {
  const { dryRun = false } = options;
  await requirePrincipal(backend, new KeyFolder(options), options.by, "an erasure");
  if (backend.upkeep.kind === "kafka" && !(await backend.upkeep.archive()))
    throw new LedgerError("invalid-setting", `nothing was erased: ${NEEDS_ARCHIVE}`);
  const plans = await planErasure(backend, choice);
  if (plans.length === 0 && !choice.label) throw noSuchRun(choice.run);
  if (plans.length === 0) {
    const { obstacles } = dryRun
      ? { obstacles: [] }
      : await carryOut(backend, await unfinishedPlans(backend), choice, options);
    const earlier = obstacles.length > 0 ? `; an earlier erasure is unfinished: ${obstacles[0]}` : "";
    throw new LedgerError(
      "not-found",
      `no run has the label ${quote(options.label ?? "")}, or all that had it are erased${earlier}`,
    );
  }
  const { obstacles, remaining } = dryRun
    ? { obstacles: [], remaining: [] }
    : await carryOut(backend, plans, choice, options);
  const all = plans.flatMap(({ runs }) => runs);
  const [runs, held] = [all.filter(({ hold }) => !hold), all.filter(({ hold }) => hold)];
  const isOrdered = runs.length > 0 || plans.some(({ isResumed }) => isResumed);
  const stores = isOrdered ? await storesOf(backend, options) : [];
  const isDone = !dryRun && obstacles.length === 0;
  if (obstacles.length > 0)
    remaining.unshift({
      where: `${stores.join("; ")}, until this command is repeated or an archiver runs: ${[...new Set(obstacles)].join("; ")}`,
    });
  if (held.length > 0 || obstacles.length > 0) process.exitCode = EXIT.found;
  const unreachable = isOrdered ? unreachableCopies(backend.kind) : [];
  if (options.json)
    return print(
      JSON.stringify({
        dryRun,
        done: isDone && held.length === 0,
        runs,
        held,
        gone: isDone ? stores : [],
        remaining: statedRemainders(remaining),
        unreachable,
      }),
    );

  const what = `${plural(new Set(runs.map(({ run }) => run)).size, "run")} of ${plural(
    runs.reduce((sum, it) => sum + it.records, 0),
    "record",
  )}`;
  const verb = dryRun ? "Would erase" : isDone ? "Erased" : "Ordered the erasure of";
  const list = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...lines] : []);
  const indent = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  const lines = [
    ...list(
      `${verb} ${what}:`,
      runs.map((it) => describeRun(it, dryRun)),
    ),
    ...(isOrdered && runs.length === 0 ? ["Its erasure was ordered earlier."] : []),
    ...list(
      "Not erased, since a hold covers them:",
      held.map((it) => describeRun(it, dryRun)),
    ),
    ...list(dryRun ? "They would go from:" : "Gone from:", dryRun || isDone ? indent(stores) : []),
    ...list("Still in:", indent(describeRemainders(remaining))),
    ...list("Kept for good:", isOrdered ? indent([KEPT]) : []),
    ...list("Out of our reach:", indent(unreachable)),
    ...(dryRun ? ["Nothing was changed."] : []),
  ];
  await print(printable(lines.join("\n")));
}

export async function erase(options: Options): Promise<void> {
  const choice = requireChoice(options);
  indexAddress(options);
  warnIfRevealing(options.why, [choice.label?.[1] ?? choice.run ?? ""].filter(Boolean));
  const work = (backend: Backend): Promise<void> => eraseIn(backend, choice, options);
  await (options.dryRun ? withBackend(options, "read", work) : withExisting(options, work)).catch(asRefusal);
}
