import type { Command } from "commander";
import { define, lazily, positiveNumber } from "./define.js";

const TIMEOUT = [
  "--timeout <seconds>",
  "how long to wait for each outcome (default 30)",
  positiveNumber,
] as const;

export function addWritingCommands(program: Command): void {
  define(
    program,
    "publish <file...>",
    "check files of events, then append what is new",
    "handoff publish events.jsonl",
  )
    .option("--salt", "give each item a random salt, so that its text cannot be guessed after a redaction")
    .option(...TIMEOUT)
    .option("--json", "print the counts as JSON")
    .action(lazily(async () => (await import("./commands/publish.js")).publish));

  define(
    program,
    "import <file...>",
    "turn other tools' transcripts into runs",
    "handoff import transcripts/",
  )
    .option("--print", "print the events, and leave the ledger alone")
    .option("--no-mask", "keep keys and tokens as they are, instead of masking them")
    .option(...TIMEOUT)
    .action(lazily(async () => (await import("./commands/import.js")).importTranscripts));

  define(
    program,
    "redact <run> <event>",
    "take an event's text out of the ledger; its structure stays, and every proof still checks",
    'handoff redact my-run turn-7 --why "a customer\'s address"',
  )
    .requiredOption("--why <reason>", "logged for good, so it must not repeat the text")
    .option("--by <principal>", "who redacts it", "user")
    .option("--timeout <seconds>", "how long to wait for the stores to lose it (default 30)", positiveNumber)
    .action(lazily(async () => (await import("./commands/redact.js")).redact));

  define(
    program,
    "upgrade",
    "move a ledger to the newest format, for good; release 1 then refuses it",
    "handoff upgrade --dry-run",
  )
    .option("--by <admin>", "who upgrades it", "user")
    .option("--dry-run", "say what it would do, and change nothing")
    .option("--json", "print the result as JSON")
    .action(lazily(async () => (await import("./commands/upgrade.js")).upgrade));

  const policy = define(
    program,
    "policy",
    "show, check or apply the policy",
    "handoff policy show > policy.yaml",
  );
  const commands = () => import("./commands/policy.js");
  define(
    policy,
    "show",
    "print the policy in force, or the default if there is no ledger",
    "handoff policy show",
  )
    .option("--json", "print its epoch, digest and content as JSON")
    .action(lazily(async () => (await commands()).show));
  const changing = (command: Command): Command =>
    command
      .option("--merge", "change only the sections that the file gives, and keep the others as they are")
      .option("--allow-dropped-keys", "go ahead although the file omits keys that are in force")
      .option("--allow-lock-out", "go ahead although you hold no key of the file's admins")
      .option("--json", "print the changes as JSON");
  changing(
    define(
      policy,
      "check <file>",
      "check a policy file, and show what it would change",
      "handoff policy check policy.yaml",
    ),
  ).action(lazily(async () => (await commands()).check));
  changing(
    define(policy, "apply <file>", "log a policy as the next epoch", "handoff policy apply policy.yaml"),
  )
    .option("--by <name>", "who applies it", "user")
    .action(lazily(async () => (await commands()).apply));
}
