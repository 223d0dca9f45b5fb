import { StackError } from "./errors.js";
import { HOST, type RedisPorts } from "./ports.js";
import { redisCommand } from "./redis-command.js";
import { START_TIMEOUT_MS } from "./server.js";
import { waitFor } from "./wait.js";

const SLOTS = 16_384;

/** Shares the slots out evenly and introduces the nodes. On a formed cluster it changes nothing. */
export async function formRedisCluster(
  nodes: readonly RedisPorts[],
  password: string | undefined,
): Promise<void> {
  const cluster = (node: RedisPorts, ...words: (string | number)[]): Promise<string> =>
    redisCommand({ port: node.client, password }, "CLUSTER", ...words);
  const firstSlot = (index: number): number => Math.round((SLOTS * index) / nodes.length);

  for (const [index, node] of nodes.entries()) {
    if ((await cluster(node, "INFO")).includes("cluster_slots_assigned:0\r")) {
      await cluster(node, "ADDSLOTSRANGE", firstSlot(index), firstSlot(index + 1) - 1);
    }
    // Only nodes that have their slots already, so that none hears of another's before taking its own.
    for (const peer of nodes.slice(0, index)) await cluster(node, "MEET", HOST, peer.client, peer.bus);
  }

  const formed = await waitFor(async () => {
    const views = await Promise.all(nodes.map((node) => cluster(node, "INFO")));
    return views.every((view) => view.includes("cluster_state:ok"));
  }, START_TIMEOUT_MS);
  if (!formed) throw new StackError("The Redis nodes run but did not form a cluster.");
}
