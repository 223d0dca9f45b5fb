import { type Command, Option } from "commander";
import { define, lazily, positiveNumber } from "./define.js";

export function addExperimentCommands(program: Command): void {
  const reporting = ["file", "html"];
  define(
    program,
    "qualify <plan> [files...]",
    "compare envelopes on your own model pair, and print the policy rule for one that wins",
    "handoff qualify plan.yaml --file events.jsonl --html report.html",
    'handoff qualify plan.yaml --run "node agent.mjs" --ledger ./experiment --concurrency 4',
    "handoff qualify --sizes transcripts/*.json",
  )
    .option("--file <file>", "take the runs from a file of events instead of the ledger")
    .option("--json", "print the result as JSON")
    .option("--html <file>", "also write the report as a page, with a plot of cost against quality")
    .addOption(
      new Option("--declare", "only log the plan and its digest, ahead of the runs").conflicts(reporting),
    )
    .addOption(
      new Option(
        "--run <command>",
        "first run each task under each arm, in the ledger that --ledger names",
      ).conflicts(["file", "declare"]),
    )
    .option("--policy <file>", "with --run: the policy to start from (default: the bundled one)")
    .option("--concurrency <n>", "with --run: how many runs at a time (default 1)", positiveNumber)
    .option("--timeout <seconds>", "with --run: how long one run may take (default 3600)", positiveNumber)
    .addOption(
      new Option(
        "--sizes",
        "take transcripts in place of a plan, and give each interface's envelope tokens",
      ).conflicts([...reporting, "declare", "run"]),
    )
    .action(lazily(async () => (await import("./commands/qualify.js")).qualifyCommand));
}
