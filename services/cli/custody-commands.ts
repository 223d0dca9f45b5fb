import { type Command, Option } from "commander";
import { define, lazily, positiveNumber } from "./define.js";

function choosing(command: Command): Command {
  return command
    .addOption(new Option("--run <run>", "one run").conflicts("label"))
    .option("--label <name=value>", "every run that started with this label");
}

const ordering = (command: Command): Command =>
  choosing(command)
    .requiredOption("--why <reason>", "logged for good, so it must hold no personal data")
    .option("--by <principal>", "who orders it", "user")
    .option("--json", "print the result as JSON");

export function addCustodyCommands(program: Command): void {
  ordering(
    define(
      program,
      "erase",
      "remove whole runs from every store, and leave a warrant; every proof still checks",
      'handoff erase --label customer=4711 --why "request DSR-88" --dry-run',
      'handoff erase --run my-run --why "request DSR-88"',
    ),
  )
    .option("--dry-run", "list what would go, and change nothing")
    .option(
      "--timeout <seconds>",
      "how long to wait for a service that makes no progress (default 30)",
      positiveNumber,
    )
    .action(lazily(async () => (await import("./commands/erase.js")).erase));

  const holds = () => import("./commands/hold.js");
  const hold = define(program, "hold", "keep runs from redaction, erasure and expiry", "handoff hold list");
  ordering(
    define(
      hold,
      "add",
      "place a hold; one on a label also covers runs that start later",
      'handoff hold add --label customer=4711 --why "case 12"',
    ),
  ).action(lazily(async () => (await holds()).add));
  choosing(
    define(
      hold,
      "release",
      "release the holds on a run or a label",
      "handoff hold release --label customer=4711",
    ),
  )
    .option("--id <id>", "only this hold")
    .option("--why <reason>", "logged for good, so it must hold no personal data")
    .option("--by <principal>", "who releases it", "user")
    .option("--json", "print the result as JSON")
    .action(lazily(async () => (await holds()).release));
  choosing(define(hold, "list", "list the holds in force", "handoff hold list --json"))
    .option("--json", "a line of JSON for each")
    .action(lazily(async () => (await holds()).list));

  const backups = () => import("./commands/backup.js");
  define(
    program,
    "backup",
    "copy the whole ledger, with its checkpoints, to a folder",
    "handoff backup --out backups/monday",
  )
    .requiredOption("--out <dir>", "a new or empty folder")
    .option("--json", "print the result as JSON")
    .action(lazily(async () => (await backups()).backup));
  define(
    program,
    "restore <dir>",
    "make a ledger from a backup, in a folder or on Kafka, with the same times, digests and checkpoints",
    "handoff restore backups/monday --ledger kafka://broker:9092",
  )
    .option("--json", "print the result as JSON")
    .action(lazily(async () => (await backups()).restore));
}
