import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { define, lazily, positiveNumber } from "./define.js";

const PATTERNS = '\nNames and labels match exactly, unless they hold a "*", which stands for any text.';

/** Otherwise the last would stand alone, and a triage would miss the rest in silence. */
function once(value: string, earlier: string | undefined): string {
  if (earlier === undefined) return value;
  throw new InvalidArgumentError('It may be given only once; a pattern with "*" matches several.');
}

const FILTERS = {
  "--run <run>": "only in this run",
  "--actor <name>": "by this actor",
  "--model <provider/name>": "whose actor had this model",
  "--type <type>": "of this type of event",
  "--action <action>": "with this action",
  "--resource <resource>": "on this resource",
  "--authorised-by <principal>": 'actions that this principal allowed, or "policy"',
  "--status <status>": "in runs that are live, idle, imported, success, failure or abandoned",
  "--code <code>": "with this violation or advisory",
  "--state <state>": "with a violation that is open, acknowledged, false-positive, resolved or erased",
  "--assignee <name>": "with a violation that is assigned to this person",
  "--since <time>": "only from this date, time or age (7d) on",
  "--until <time>": "only up to and including this one",
  "--text <text>": "search the log itself for this, in any letter case",
};

function withFilters(command: Command): Command {
  for (const [flags, help] of Object.entries(FILTERS)) command.option(flags, help, once);
  return command
    .option(
      "--label <name=value>",
      "in runs with this label; it may be repeated",
      (label, earlier: string[] = []) => [...earlier, label],
    )
    .addHelpText("after", PATTERNS);
}

export function addQueryCommands(program: Command): void {
  const commands = () => import("./commands/query.js");
  withFilters(
    define(
      program,
      "query",
      "ask across all runs, the newest first",
      "handoff query events --resource 'db://orders/**' --since 7d",
      "handoff query groups --state open",
      "handoff query costs --by label:team --format csv",
    ),
  )
    .addArgument(
      new Argument("<what>", "groups are of violations").choices([
        "runs",
        "events",
        "violations",
        "advisories",
        "groups",
        "costs",
      ]),
    )
    .option(
      "--by <grouping>",
      "for costs: of pair, interface, direction and label:NAME (default pair,interface)",
    )
    .option("--limit <n>", "stop after this many rows", positiveNumber)
    .addOption(
      new Option("--format <format>", "how to print the rows")
        .choices(["text", "json", "csv"])
        .default("text"),
    )
    .addOption(
      new Option("--json", "the same as --format json: a line for each row").implies({ format: "json" }),
    )
    .action(lazily(async () => (await commands()).query));

  withFilters(
    define(
      program,
      "triage",
      "mark the violations that match, with a reason that is logged",
      'handoff triage --code no-authority --actor crawler --as false-positive --why "it reads public pages"',
      'handoff triage --run my-run --as acknowledged --assign dana --why "looking into it"',
    ),
  )
    .addOption(
      new Option("--as <state>", "their new state")
        .choices(["acknowledged", "false-positive", "resolved", "open"])
        .makeOptionMandatory(),
    )
    .requiredOption("--why <reason>", "it is logged")
    .option("--assign <name>", "whom they are assigned to from now on")
    .option("--by <person>", "who says so", "user")
    .option("--all", "every violation, where there is no filter")
    .option("--dry-run", "count them, and log nothing")
    .option("--json", "print the counts as JSON")
    .action(lazily(async () => (await import("./commands/triage.js")).triage));

  const index = define(
    program,
    "index",
    "look after the index that queries and the console read",
    "handoff index status",
  );
  define(
    index,
    "status",
    "say where the index is and how far behind; exits with 1 if it lacks a run",
    "handoff index status --json",
  )
    .option("--json", "print it as JSON")
    .action(lazily(async () => (await import("./commands/index-upkeep.js")).status));
  define(index, "rebuild", "drop the index, and build it again from the log", "handoff index rebuild").action(
    lazily(async () => (await import("./commands/index-upkeep.js")).rebuild),
  );
}
