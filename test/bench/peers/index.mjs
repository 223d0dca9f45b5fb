// Installs the peers into the download cache, outside the package's dependencies, and runs them.
import { copyFileSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "../../../infra/stack/cache.ts";
import { kafkaRuntime } from "../../../infra/stack/index.ts";
import { mavenDownload } from "../../../infra/stack/maven.ts";
import { locate } from "../../../infra/stack/programs.ts";
import { kafkaOf } from "../jobs/bare.mjs";
import { output } from "../rig.mjs";
import { texts } from "../workload.mjs";

const here = (file) => fileURLToPath(new URL(file, import.meta.url));

const TEMPORAL = {
  binary: "temporal",
  description: "Temporal's command",
  condaPackage: "temporalio-cli",
};

async function withFolder(parent, work) {
  const folder = await mkdtemp(join(parent, "handoff-peer-"));
  writeFileSync(join(folder, "texts.json"), JSON.stringify(texts));
  try {
    return JSON.parse(await work(folder));
  } finally {
    await rm(folder, { recursive: true });
  }
}

export async function installPeers() {
  console.error("Installing any peer that is missing; SQLite's binding compiles for some minutes.");
  const { java } = await kafkaRuntime();
  const jars = await cached("peer-kafka-streams-4.3.1", (into) => {
    const dependencies = [
      "org.apache.kafka:kafka-streams:4.3.1",
      "org.apache.avro:avro:1.12.0",
      "org.slf4j:slf4j-nop:1.7.36",
    ];
    return mavenDownload({
      java,
      dependencies,
      goal: ["dependency:copy-dependencies", "-DincludeScope=runtime"],
      into,
    });
  });
  const python = await cached("peer-openai-agents-0.28.0", (into) =>
    output("python3", ["-m", "pip", "install", "--quiet", "--target", into, "openai-agents[redis]==0.28.0"]),
  );
  const modules = await cached("peer-langgraph-1.7.5", (into) => {
    const packages = [
      "@langchain/langgraph@1.7.5",
      "@langchain/core@1.5.1",
      "@langchain/langgraph-checkpoint-sqlite@1.0.4",
    ];
    return output("npm", ["install", "--prefix", into, ...packages], { cwd: into });
  });
  copyFileSync(here("langgraph.mjs"), join(modules, "langgraph.mjs"));
  const temporal = await locate(TEMPORAL);
  const temporalSdk = await cached("peer-temporal-1.28", (into) => {
    const packages = ["client", "worker", "workflow"].map((name) => `@temporalio/${name}@1.28`);
    return output("npm", ["install", "--prefix", into, ...packages], { cwd: into });
  });
  for (const file of ["temporal.mjs", "temporal-workflow.mjs"])
    copyFileSync(here(file), join(temporalSdk, file));

  return {
    streams: ({ where, schemas, records }) =>
      withFolder(tmpdir(), (folder) => {
        for (const { id, schema } of schemas) writeFileSync(join(folder, `${id}.avsc`), schema);
        const args = [where.ledger.split("/")[2], kafkaOf(where).prefix, folder, `${records}`];
        return output(java, ["-cp", `${jars}/*`, here("StreamsPeer.java"), ...args]);
      }).then((rate) => ({ rate, events: records })),
    temporal: () =>
      withFolder(tmpdir(), (folder) => {
        const env = { ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
        return output(process.execPath, [join(temporalSdk, "temporal.mjs"), folder, temporal], { env });
      }),
    session: (redis) =>
      withFolder(tmpdir(), (folder) => {
        const env = { ...process.env, PYTHONPATH: python, OPENAI_AGENTS_DISABLE_TRACING: "1" };
        return output("python3", [here("redis_session.py"), redis, join(folder, "texts.json")], { env });
      }),
    langGraph: (parent) =>
      withFolder(parent, (folder) => {
        const env = { ...process.env, LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" };
        return output(process.execPath, [join(modules, "langgraph.mjs"), folder], { env });
      }),
  };
}
