import { type Command, Option } from "commander";
import { define, lazily, positiveNumber } from "./define.js";

export function addReadingCommands(program: Command): void {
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
        .choices(["json", "markdown", "openai", "openai-responses", "anthropic"])
        .default("json"),
    )
    .option("--model <provider/name>", "the model that will read it")
    .option(
      "--max-characters <n>",
      "keep constraints whole, and refer by id to what does not fit",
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

  define(program, "replay", "print the log as JSON Lines", "handoff replay --run my-run")
    .option("--run <run>", "only this run, with the policies that it ran under")
    .action(lazily(async () => (await import("./commands/replay.js")).replay));

  define(program, "audit [file]", "judge the ledger, or a file of events", "handoff audit --json")
    .option("--json", "print the report as JSON")
    .action(lazily(async () => (await import("./commands/audit.js")).audit));
}
