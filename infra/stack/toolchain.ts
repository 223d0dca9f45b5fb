import { rm } from "node:fs/promises";
import { join } from "node:path";
import { cached } from "./cache.js";
import { mavenDownload } from "./maven.js";
import { JAVA, locate, REDIS } from "./programs.js";
import { progress } from "./progress.js";
import { run } from "./run.js";

const KAFKA_VERSION = "4.3.1";
const APICURIO_VERSION = "2.3.1.Final";

export interface KafkaRuntime {
  readonly java: string;
  /** The folder of Kafka's jars; the class path is `${libs}/*`. */
  readonly libs: string;
}

export interface Toolchain extends KafkaRuntime {
  readonly registryJar: string;
  readonly redisServer: string;
}

/** Java and Kafka's jars, fetched if they are missing. */
export async function kafkaRuntime(): Promise<KafkaRuntime> {
  const java = await locate(JAVA);
  const libs = await cached(`kafka-${KAFKA_VERSION}`, async (into) => {
    progress(`Fetching Kafka ${KAFKA_VERSION}`);
    const dependencies = [`org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`, "org.slf4j:slf4j-simple:1.7.36"];
    await mavenDownload({
      java,
      dependencies,
      goal: ["dependency:copy-dependencies", "-DincludeScope=runtime"],
      into,
    });
  });
  return { java, libs };
}

/** One thing after another, because package managers do not run side by side. */
export async function toolchain(): Promise<Toolchain> {
  const redisServer = await locate(REDIS);
  const kafka = await kafkaRuntime();
  return { ...kafka, redisServer, registryJar: await registryJar(kafka.java) };
}

async function registryJar(java: string): Promise<string> {
  const release = `apicurio-registry-app-${APICURIO_VERSION}`;
  const folder = await cached(`apicurio-${APICURIO_VERSION}`, async (into) => {
    progress(`Fetching Apicurio Registry ${APICURIO_VERSION}`);
    const artifact = `io.apicurio:apicurio-registry-app:${APICURIO_VERSION}:tar.gz:all`;
    await mavenDownload({ java, goal: ["dependency:copy", `-Dartifact=${artifact}`], into });
    const archive = join(into, `${release}-all.tar.gz`);
    await run({ program: "tar", args: ["xzf", archive], cwd: into });
    await rm(archive);
  });
  return join(folder, `${release}-runner.jar`);
}
