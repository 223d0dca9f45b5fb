import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { exchange } from "./exchange.js";
import { readIfPresent } from "./files.js";
import { type Broker, listeners, scramArgument, serverProperties } from "./kafka-config.js";
import { run } from "./run.js";
import { LocalServer } from "./server.js";
import type { KafkaRuntime } from "./toolchain.js";

// Metadata v4: size, API key, version, correlation id, no client id, no topics, no topic creation.
const METADATA_REQUEST = Buffer.from(
  "0000000f" + "0003" + "0004" + "00000001" + "ffff" + "00000000" + "00",
  "hex",
);
// In the reply, after the size, the correlation id and the throttle time.
const BROKER_COUNT_OFFSET = 12;

export function kafkaServer(broker: Broker, { java, libs }: KafkaRuntime): LocalServer {
  const { index, ports, cluster, options } = broker;
  const home = join(options.dir, `kafka-${String(index + 1)}`);
  const config = join(home, "server.properties");
  const classPath = ["-cp", [join(libs, "*"), options.kafkaPlugins].filter(Boolean).join(delimiter)];

  async function format(): Promise<void> {
    const args = [
      ...classPath,
      "kafka.tools.StorageTool",
      "format",
      "-t",
      clusterId(options.dir),
      "-c",
      config,
    ];
    if (options.sasl) args.push("--add-scram", scramArgument(options.sasl));
    await run({ program: java, args: ["-XX:TieredStopAtLevel=1", ...args] });
  }

  return new LocalServer({
    home,
    port: ports.client,
    otherPorts: listeners(broker)
      .map(({ port }) => port)
      .filter((port) => port !== ports.client),
    async prepare(dataDir) {
      writeFileSync(config, serverProperties(broker, dataDir));
      if (!existsSync(join(dataDir, "meta.properties"))) await format();
      const heap = cluster.length === 1 ? "-Xmx1g" : "-Xmx512m";
      const timestamps = ["showDateTime=true", "dateTimeFormat=HH:mm:ss.SSS"];
      const logging = timestamps.map((setting) => `-Dorg.slf4j.simpleLogger.${setting}`);
      const own = options.kafkaJavaOptions ?? [];
      return { program: java, args: [heap, ...logging, ...own, ...classPath, "kafka.Kafka", config] };
    },
    // A broker serves its client listener only after it has recovered its logs and joined the cluster.
    isReady: async () => (await brokersKnownTo(ports.client)) > 0,
  });
}

export async function brokersKnownTo(port: number): Promise<number> {
  const reply = await exchange(port, METADATA_REQUEST, ({ length }) => length >= BROKER_COUNT_OFFSET + 4);
  return reply.readInt32BE(BROKER_COUNT_OFFSET);
}

/** Shared by the brokers, and kept outside their data so that an emptied one can rejoin. */
function clusterId(dir: string): string {
  const file = join(dir, "kafka-cluster-id");
  // An id that starts with a dash would be read as an option.
  const id = readIfPresent(file) ?? randomBytes(16).toString("base64url").replace(/^-/, "A");
  writeFileSync(file, id);
  return id;
}
