import { StackError } from "./errors.js";
import { address, type Ports } from "./ports.js";
import { registryUrl } from "./registry.js";
import type { StackOptions, StackUrls } from "./types.js";

export function checkOptions({ dir, brokers = 1, advertisedPorts, sasl, redisPassword }: StackOptions): void {
  // Kafka splits `log.dirs` at commas, and H2 splits its URL at semicolons.
  if (/[,;]/.test(dir)) throw new StackError(`The stack's folder cannot have "," or ";" in its path: ${dir}`);
  if (advertisedPorts && advertisedPorts.length !== brokers) {
    throw new StackError(`advertisedPorts needs one port for each of the ${String(brokers)} brokers.`);
  }
  if (sasl && !/^[\w.@-]+$/.test(sasl.username)) {
    throw new StackError("The SASL username may hold only letters, digits and _ . @ -");
  }
  if (redisPassword === "") throw new StackError("redisPassword cannot be empty; leave it out instead.");
}

/** The ports of the servers that these options ask for. */
export function portsInUse({ kafka, redis, registry }: Ports, options: Omit<StackOptions, "dir">): Ports {
  return {
    kafka: kafka.slice(0, options.brokers ?? 1),
    redis: redis.slice(0, options.redisCluster ? 3 : 1),
    registry,
  };
}

export function stackUrls(ports: Ports, options: Omit<StackOptions, "dir">): StackUrls {
  const { kafka, redis, registry } = portsInUse(ports, options);
  const { advertisedPorts, redisCluster, redisPassword, sasl } = options;
  const hosts = (list: readonly number[]): string => list.map(address).join(",");
  const login = redisPassword === undefined ? "" : `:${encodeURIComponent(redisPassword)}@`;
  return {
    ledger: `kafka://${hosts(advertisedPorts ?? kafka.map((broker) => broker.client))}`,
    redis: `${redisCluster ? "redis+cluster" : "redis"}://${login}${hosts(redis.map((node) => node.client))}`,
    registry: registryUrl(registry),
    ...(sasl && { saslLedger: `kafka://${hosts(kafka.map((broker) => broker.sasl))}` }),
  };
}
