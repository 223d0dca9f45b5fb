import { type Command, Option } from "commander";
import { define, lazily } from "./define.js";

export function addClaimCommands(program: Command): void {
  define(
    program,
    "check [draft]",
    "check a draft (a file, - or a logged draft's id; by default every logged draft) against the findings",
    "handoff check report.md --run my-run --route",
    "handoff check --file events.jsonl --json",
    "handoff check report.md --findings findings.yaml",
  )
    .option("--run <run>", "the run that holds the findings")
    .option("--file <file>", "take the runs from a file of events instead of the ledger")
    .addOption(
      new Option("--findings <file>", "take the findings from a YAML file instead").conflicts([
        "run",
        "file",
        "as",
        "route",
        "log",
      ]),
    )
    .addOption(
      new Option("--log", "log the result, as a policy may require before publication").conflicts("file"),
    )
    .option(
      "--drafter <actor>",
      "with --log: log the file as this actor's draft, unless the run has its text",
    )
    .option("--json", "print a line of JSON for each draft")
    .option("--as <actor>", "use only the findings that this actor may read, and ask the questions as it")
    .addOption(new Option("--route", "log each flagged sentence as an open question").conflicts("file"))
    .option(
      "--research <actor>",
      "with --route: who is asked for evidence (default: who logged most findings)",
    )
    .option("--person <actor>", "with --route: who is asked the rest (default: the first principal)")
    .option(
      "--model <name or folder>",
      "an ONNX entailment or embedding model, which may add and clear flags",
    )
    .option("--judge <url>", "an OpenAI-compatible address, which may do the same (key: HANDOFF_MODEL_KEY)")
    .option("--judge-model <name>", "the judge's model, as that server names it")
    .action(lazily(async () => (await import("./commands/check.js")).check));

  define(
    program,
    "waive <run> <flag>",
    "let a flag of a logged check stand, until its sentence or its finding changes",
    'handoff waive my-run 5f0c2a91d3b7e8f41c06 --why "the authors confirmed it"',
  )
    .requiredOption("--why <reason>", "why the sentence may stand")
    .option("--by <person>", "who waives it", "user")
    .action(lazily(async () => (await import("./commands/publication.js")).waive));

  define(
    program,
    "publish-draft <run> <draft>",
    "log a draft's publication, unless the policy asks for a check that it has not passed",
    "handoff publish-draft my-run d1 --text report.md && cp report.md site/",
  )
    .option("--text <file>", "what will go out, which must be what was checked")
    .option("--uri <uri>", "where it goes")
    .option("--by <actor>", "who publishes it", "user")
    .action(lazily(async () => (await import("./commands/publication.js")).publishDraft));
}
