import { pbkdf2Sync, randomBytes } from "node:crypto";
import { address, type BrokerPorts, HOST } from "./ports.js";
import type { Credentials, Listener, StackOptions } from "./types.js";

const SCRAM_ITERATIONS = 4096;

export interface Broker {
  /** Position in `cluster`. The node id is one more. */
  readonly index: number;
  readonly ports: BrokerPorts;
  readonly cluster: readonly BrokerPorts[];
  readonly options: StackOptions;
}

export function listeners({ index, ports, options }: Broker): Listener[] {
  const proxy = options.advertisedPorts?.[index];
  const all: Listener[] = [
    { name: "CLIENT", protocol: "PLAINTEXT", port: ports.client, advertisedPort: proxy ?? ports.client },
    { name: "CONTROLLER", protocol: "PLAINTEXT", port: ports.controller },
  ];
  // Brokers must bypass the proxy, or a fault meant for a client would hit replication too.
  if (proxy !== undefined) all.push({ name: "INTERNAL", protocol: "PLAINTEXT", port: ports.internal });
  if (options.sasl) all.push({ name: "SASL", protocol: "SASL_PLAINTEXT", port: ports.sasl });
  return [...all, ...(options.kafkaListeners ?? [])];
}

export function serverProperties(broker: Broker, dataDir: string): string {
  const { index, cluster, options } = broker;
  const list = (format: (listener: Listener) => string): string => listeners(broker).map(format).join(",");
  const replicas = String(cluster.length);
  const majority = String(Math.ceil(cluster.length / 2));
  const properties: Record<string, string> = {
    "process.roles": "broker,controller",
    "node.id": String(index + 1),
    "controller.quorum.voters": cluster
      .map((node, i) => `${String(i + 1)}@${address(node.controller)}`)
      .join(","),
    listeners: list(({ name, host = HOST, port }) => `${name}://${host}:${String(port)}`),
    "advertised.listeners": list(
      ({ name, host = HOST, port, advertisedPort }) => `${name}://${host}:${String(advertisedPort ?? port)}`,
    ),
    "listener.security.protocol.map": list(({ name, protocol }) => `${name}:${protocol}`),
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": options.advertisedPorts ? "INTERNAL" : "CLIENT",
    "log.dirs": dataDir,
    "default.replication.factor": replicas,
    "min.insync.replicas": majority,
    "offsets.topic.replication.factor": replicas,
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": replicas,
    "transaction.state.log.min.isr": majority,
    "transaction.state.log.num.partitions": "1",
    "group.initial.rebalance.delay.ms": "0",
    "auto.create.topics.enable": "false",
    ...(options.sasl && {
      "sasl.enabled.mechanisms": "SCRAM-SHA-256",
      "listener.name.sasl.scram-sha-256.sasl.jaas.config":
        "org.apache.kafka.common.security.scram.ScramLoginModule required;",
    }),
    ...options.kafkaProperties,
  };
  return Object.entries(properties)
    .map(([key, value]) => `${key}=${escapeProperty(value)}\n`)
    .join("");
}

/** The password goes in salted: the argument has no way to quote commas, and `ps` shows it. */
export function scramArgument({ username, password }: Credentials): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, SCRAM_ITERATIONS, 32, "sha256");
  const secret = `salt="${salt.toString("base64")}",saltedpassword="${salted.toString("base64")}"`;
  return `SCRAM-SHA-256=[name=${username},iterations=${String(SCRAM_ITERATIONS)},${secret}]`;
}

/** Java reads a properties file as Latin-1, which would garble a folder name outside ASCII. */
function escapeProperty(value: string): string {
  return value.replace(/[^ -~]|\\/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
