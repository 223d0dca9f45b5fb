import { type Command, Option } from "commander";
import { ROLES } from "../runtime/doctor/roles.js";
import type { Service } from "../runtime/serve.js";
import { define, lazily } from "./define.js";

function addService(program: Command, name: string, description: string, services: Service[]): void {
  const hasGateway = services.includes("gateway");
  const command = define(program, name, description, `handoff ${name} --port 8080`)
    .option(
      "--port <n>",
      hasGateway
        ? "serve the gateway, the console, /healthz, /readyz and /metrics here (HANDOFF_PORT; default 7420)"
        : "serve /healthz, /readyz and /metrics here (HANDOFF_PORT)",
    )
    .option("--host <address>", "listen on this address (HANDOFF_HOST; default 127.0.0.1)")
    .option(
      "--idle-seconds <n>",
      "after which an idle run leaves memory and Redis (HANDOFF_IDLE_SECONDS; default 3600)",
    )
    .option(
      "--memory-mb <n>",
      "for the runs that a service holds (HANDOFF_MEMORY_MB; default 512, less in a small heap)",
    )
    .option("--log-level <level>", "error, warn or info (HANDOFF_LOG_LEVEL; default info)")
    .action(lazily(async () => (await import("./commands/serve.js")).serveCommand(services)));
  if (hasGateway) {
    command
      .option("--tokens <file>", "bearer tokens, needed beyond loopback (HANDOFF_TOKENS)")
      .option("--rate-limit <n>", "requests a second for each token (HANDOFF_RATE_LIMIT; default 5000)")
      .option(
        "--trace-wait <seconds>",
        "for the root span of a trace that has gone quiet (HANDOFF_TRACE_WAIT; default 600)",
      );
  }
  if (services.includes("indexer"))
    command.option("--webhooks <file>", "where to send alerts (HANDOFF_WEBHOOKS)");
  if (services.includes("auditor"))
    command.option("--checkpoints <dir>", "keep a copy of each signed checkpoint here (HANDOFF_CHECKPOINTS)");
}

function addQuarantine(program: Command): void {
  const quarantine = define(
    program,
    "quarantine",
    "list and retry the runs that a service has set aside",
    "handoff quarantine list",
  );
  define(
    quarantine,
    "list",
    "say which runs are set aside, and why; exits with 1 if any is",
    "handoff quarantine list --json",
  )
    .option("--json", "a line of JSON for each")
    .action(lazily(async () => (await import("./commands/quarantine.js")).list));
  define(
    quarantine,
    "retry [runs...]",
    "have the services try runs again",
    "handoff quarantine retry run-7",
    "handoff quarantine retry --all",
  )
    .option("--all", "every run that is set aside")
    .action(lazily(async () => (await import("./commands/quarantine.js")).retry));
}

export function addServiceCommands(program: Command): void {
  define(
    program,
    "demo",
    "run a short story on a ledger of its own, and show what crossed each handoff",
    "handoff demo",
    "handoff demo --no-serve",
  )
    .option(
      "--serve",
      "then serve the console on it until stopped (the default on a terminal; never if CI is set)",
    )
    .option("--no-serve", "exit after the story")
    .option("--experiment", "give the console an experiment too, of 120 runs with made-up results")
    .option("--port <n>", "for the console (default 7421, or any free port if that is taken)")
    .action(lazily(async () => (await import("./commands/demo.js")).demo));
  define(
    program,
    "mcp",
    "give a model the ledger as MCP tools, over standard input and output",
    "handoff mcp --actor coder",
  )
    .requiredOption("--actor <name>", "the one actor that it speaks as")
    .option("--run <run>", "keep to this run; by default, that of the envelope last taken")
    .option("--model <provider/name>", "the actor's model")
    .action(lazily(async () => (await import("./commands/mcp.js")).mcp));
  addService(program, "serve", "run all services in one process", [
    "projector",
    "auditor",
    "archiver",
    "indexer",
    "gateway",
  ]);
  addService(program, "projector", "seal handoffs and store their envelopes", ["projector"]);
  addService(program, "auditor", "judge the log as it grows, and publish violations", ["auditor"]);
  addService(
    program,
    "archiver",
    "archive signed records, apply retention, and remove what was redacted or erased",
    ["archiver"],
  );
  addService(program, "indexer", "keep the index that queries and the console read, and send webhooks", [
    "indexer",
  ]);
  addService(program, "gateway", "serve the ledger over HTTP, for any language", ["gateway"]);
  addQuarantine(program);
  define(
    program,
    "doctor",
    "check the servers, permissions, topics, clocks and keys, and say what to change; exits with 1 on a failure",
    "handoff doctor",
    "handoff doctor --role agent --json",
  )
    .addOption(
      new Option("--role <role>", "check only what this role needs; by default, every role").choices(ROLES),
    )
    .option("--json", "the report as JSON")
    .action(lazily(async () => (await import("./commands/doctor.js")).doctor));
}
