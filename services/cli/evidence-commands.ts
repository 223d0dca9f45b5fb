import { type Command, Option } from "commander";
import { define, lazily } from "./define.js";
import { withPeriodOptions } from "./scope-options.js";

const CHECKPOINTS = [
  "--checkpoints <dir>",
  "also hold it against the checkpoints kept here (HANDOFF_CHECKPOINTS)",
] as const;

export function addEvidenceCommands(program: Command): void {
  define(
    program,
    "verify [bundle]",
    "check the ledger against signed checkpoints, or a bundle offline",
    "handoff verify --checkpoints /mnt/vault/checkpoints",
    "handoff verify evidence/ --key signer.pub",
  )
    .option(...CHECKPOINTS)
    .option(
      "--key <key>",
      "trust only this public key, or those in this file; may be repeated",
      (key, keys: string[] = []) => [...keys, key],
    )
    .option("--json", "print the verdict as JSON")
    .action(lazily(async () => (await import("./commands/verify.js")).verify));

  const exporting = define(
    program,
    "export",
    "write a signed bundle of evidence",
    "handoff export --out evidence/ --run my-run",
    "handoff export --out march/ --since 2026-03-01 --until 2026-03-31",
  );
  withPeriodOptions(exporting)
    .requiredOption("--out <dir>", "a new or empty folder")
    .option("--run <run>", "only this run, with a proof for each record")
    .addOption(
      new Option("--label <name=value>", "only the runs that started with this label").conflicts("run"),
    )
    .option("--new-key", 'make the key "checkpoints" if the folder of keys lacks it')
    .option(...CHECKPOINTS)
    .action(lazily(async () => (await import("./commands/export.js")).exportEvidence));

  const commands = () => import("./commands/keys.js");
  const keys = define(
    program,
    "keys",
    "make and list signing keys; a policy lists their public halves under principals, admins and ledger",
    "handoff keys new user",
  );
  define(keys, "new <name>", "make a key, and print its public half", "handoff keys new user").action(
    lazily(async () => (await commands()).create),
  );
  keys
    .command("list", { isDefault: true })
    .description("print the public half of each key in the folder")
    .addHelpText("after", "\nExample:\n  handoff keys list")
    .action(lazily(async () => (await commands()).list));
}
