import { type Command, Option } from "commander";
import { define, lazily, positiveNumber } from "./define.js";
import { fullScanOption, withScopeOptions } from "./scope-options.js";

export function addReadingCommands(program: Command): void {
  define(
    program,
    "inspect <file...>",
    "say what the agents in transcripts did, with no ledger",
    "handoff inspect ~/.claude/projects",
  )
    .option("--policy <file>", "judge by this policy and its bans instead of the default")
    .option("--run <id>", "only the runs whose ids start with this")
    .option("--all", "show every run in full")
    .option("--json", "print a line of JSON for each run")
    .option("--serve", "then show the runs in the console, until Ctrl-C")
    .option("--port <port>", "the console's port (default 7421, or any that is free)")
    .action(lazily(async () => (await import("./commands/inspect.js")).inspect));

  define(
    program,
    "project <file>",
    "print a file's events as a ledger would hold them, without a ledger",
    "handoff project events.jsonl | handoff audit -",
  )
    .option("--policy <file>", "decide by this policy instead of the default")
    .action(lazily(async () => (await import("./commands/project.js")).project));

  define(
    program,
    "envelope <run> [handoff]",
    "print an envelope, by default the run's last",
    "handoff envelope my-run --format markdown",
  )
    .option("--file <file>", "take the run from a file of events instead of the ledger")
    .addOption(
      new Option("--format <format>", "how to print it")
        .choices(["json", "markdown", "openai", "openai-responses", "anthropic", "gemini"])
        .default("json"),
    )
    .option("--model <provider/name>", "the model that will read it")
    .option(
      "--max-characters <n>",
      "keep constraints whole, and refer by id to what does not fit",
      positiveNumber,
    )
    .option(
      "--rendering-version <n>",
      "render as an earlier version did, to check an old acceptance",
      positiveNumber,
    )
    .addOption(
      new Option(
        "--cold-read <url>",
        "test it on --model at this OpenAI-compatible address (key: HANDOFF_MODEL_KEY)",
      ).conflicts("format"),
    )
    .action(lazily(async () => (await import("./commands/envelope.js")).envelope));

  define(
    program,
    "subscribe <receiver>",
    "print a receiver's envelopes as they come",
    "handoff subscribe coder --accept",
  )
    .option("--accept", "lease and accept each one; without this they stay on offer")
    .option("--count <n>", "stop after this many", positiveNumber)
    .action(lazily(async () => (await import("./commands/subscribe.js")).subscribe));

  withScopeOptions(
    define(
      program,
      "replay",
      "print the log as JSON Lines, or what another policy would have changed",
      "handoff replay --run my-run --since 2026-03-01",
      "handoff replay --policy stricter.yaml --diff",
      "handoff replay --follow --cursor warehouse.cursor",
    ),
  )
    .option("--policy <file>", "with --diff: the policy to try")
    .option("--diff", "show the past envelopes that it would have changed")
    .option("--json", "with --diff: print each change as a line of JSON")
    .addOption(
      new Option(
        "--follow",
        "go on as the log grows, until stopped; each line has its partition and offset",
      ).conflicts(["until", "diff"]),
    )
    .addOption(
      new Option("--cursor <file>", "start where this file says, and keep it up to date").conflicts([
        "until",
        "diff",
      ]),
    )
    .action(lazily(async () => (await import("./commands/replay.js")).replay));

  withScopeOptions(
    define(
      program,
      "audit [file]",
      "judge the ledger, or a file of events",
      "handoff audit --since 7d --format html > report.html",
    ),
  )
    .addOption(
      new Option("--format <format>", "how to print the report")
        .choices(["text", "json", "csv", "html"])
        .default("text"),
    )
    .addOption(new Option("--json", "the same as --format json").implies({ format: "json" }))
    .addOption(
      new Option("--follow", "print what is found as the log grows, until stopped").conflicts("until"),
    )
    .action(lazily(async () => (await import("./commands/audit.js")).audit));

  define(
    program,
    "explain <run> <event>",
    "show what an event's actor held, what was kept from it, and who allowed it",
    "handoff explain my-run push-1",
    "handoff explain my-run push-1 --item warning-3",
  )
    .option("--item <id>", "also show the first handoff at which this item stopped being delivered")
    .option("--file <file>", "take the run from a file of events instead of the ledger")
    .addOption(fullScanOption())
    .option("--json", "print the explanation as JSON")
    .action(lazily(async () => (await import("./commands/explain.js")).explain));
}
