import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOST, type RedisPorts } from "./ports.js";
import { redisCommand } from "./redis-command.js";
import { LocalServer } from "./server.js";
import type { Toolchain } from "./toolchain.js";
import type { StackOptions } from "./types.js";

interface RedisNode {
  readonly index: number;
  readonly ports: RedisPorts;
  readonly options: StackOptions;
}

export function redisServer(node: RedisNode, tools: Toolchain): LocalServer {
  const { index, ports, options } = node;
  const home = join(options.dir, `redis-${String(index + 1)}`);
  const endpoint = { port: ports.client, password: options.redisPassword };
  return new LocalServer({
    home,
    port: ports.client,
    otherPorts: options.redisCluster ? [ports.bus] : [],
    prepare(dataDir) {
      const config = join(home, "redis.conf");
      writeFileSync(config, redisConfig(node, dataDir), { mode: 0o600 });
      // Redis exits if the user's locale is not installed.
      return { program: tools.redisServer, args: [config], env: { LC_ALL: "C" } };
    },
    async isReady() {
      if (!(await redisCommand(endpoint, "INFO", "persistence")).includes("\nloading:0")) return false;
      if (!options.redisCluster) return true;
      // A node that has met no other is as ready as it can be until the cluster is formed.
      return /cluster_state:ok|cluster_known_nodes:1\r/.test(await redisCommand(endpoint, "CLUSTER", "INFO"));
    },
  });
}

function redisConfig({ ports, options }: RedisNode, dataDir: string): string {
  const lines = [
    `bind ${HOST}`,
    `port ${String(ports.client)}`,
    `dir ${quote(dataDir)}`,
    `appendonly ${options.redisAppendOnly === false ? "no" : "yes"}`,
    `save ""`,
    "maxmemory-policy noeviction",
  ];
  if (options.redisPassword !== undefined) lines.push(`requirepass ${quote(options.redisPassword)}`);
  if (options.redisCluster) {
    // The members' addresses stay out of the data folder, so that an emptied node is still a member.
    const members = quote(join(dataDir, "..", "nodes.conf"));
    lines.push("cluster-enabled yes", `cluster-port ${String(ports.bus)}`, `cluster-config-file ${members}`);
  }
  return `${lines.join("\n")}\n`;
}

function quote(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
