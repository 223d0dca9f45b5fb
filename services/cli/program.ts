import { Command } from "commander";
import { addClaimCommands } from "./claim-commands.js";
import { addCustodyCommands } from "./custody-commands.js";
import { addEvidenceCommands } from "./evidence-commands.js";
import { addExperimentCommands } from "./experiment-commands.js";
import { addHookCommands } from "./hook-commands.js";
import { addQueryCommands } from "./query-commands.js";
import { addReadingCommands } from "./reading-commands.js";
import { addServiceCommands } from "./service-commands.js";
import { addSupervisionCommands } from "./supervision-commands.js";
import { version } from "./version.js";
import { addWritingCommands } from "./writing-commands.js";

export function buildProgram(): Command {
  const program = new Command("handoff")
    .description("An audited ledger for agent handoffs.")
    .version(version)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .option(
      "--ledger <where>",
      "a folder, a gateway's URL, or kafka://host:port,… (HANDOFF_LEDGER; default .handoff)",
    )
    .option("--token <token>", "the bearer token for a gateway (HANDOFF_TOKEN)")
    .option("--redis <url>", "Redis, for a Kafka ledger (HANDOFF_REDIS)")
    .option("--registry <url>", "the schema registry, for a Kafka ledger (HANDOFF_REGISTRY)")
    .option("--archive <where>", "a folder or s3://bucket/prefix, for a Kafka ledger (HANDOFF_ARCHIVE)")
    .option(
      "--index <where>",
      "a SQLite file or postgres://… (HANDOFF_INDEX; default in the ledger's folder, or in HANDOFF_HOME)",
    )
    .option("--kafka-sasl <login>", "mechanism:username:password, or oauthbearer (HANDOFF_KAFKA_SASL)")
    .option(
      "--kafka-token <source>",
      "file:PATH, command:LINE or a token endpoint's URL (HANDOFF_KAFKA_TOKEN)",
    )
    .option("--registry-token <source>", "the same, for the registry (HANDOFF_REGISTRY_TOKEN)")
    .option("--kafka-timeout <seconds>", "for each request to Kafka (HANDOFF_KAFKA_TIMEOUT; default 5)")
    .option("--tls-ca <file>", "the certificate authority for kafkas:// and rediss:// (HANDOFF_TLS_CA)")
    .option("--tls-cert <file>", "a client certificate (HANDOFF_TLS_CERT)")
    .option("--tls-key <file>", "its key (HANDOFF_TLS_KEY)")
    .option("--kafka-ca <file>", "the certificate authority for Kafka alone (HANDOFF_KAFKA_CA)")
    .option("--redis-ca <file>", "the one for Redis alone (HANDOFF_REDIS_CA)")
    .option("--registry-ca <file>", "the one for the registry (HANDOFF_REGISTRY_CA)")
    .option("--registry-cert <file>", "a client certificate for the registry (HANDOFF_REGISTRY_CERT)")
    .option("--registry-key <file>", "its key (HANDOFF_REGISTRY_KEY)")
    .option(
      "--keys <dir>",
      "the folder of private keys (HANDOFF_KEYS; default keys in the ledger's folder, or in HANDOFF_HOME)",
    )
    .option("--partitions <n>", "for a Kafka ledger that is being created (HANDOFF_PARTITIONS; default 12)")
    .addHelpText(
      "after",
      "\nExit status: 0 fine, 1 something was found or refused, 2 it could not run.\n\nExample:\n  handoff demo",
    );
  addServiceCommands(program);
  addWritingCommands(program);
  addSupervisionCommands(program);
  addReadingCommands(program);
  addQueryCommands(program);
  addEvidenceCommands(program);
  addCustodyCommands(program);
  addClaimCommands(program);
  addExperimentCommands(program);
  addHookCommands(program);
  return program;
}
