// Redis's files keep what was deleted until they are written afresh.
import type { Redis } from "ioredis";
import { pause } from "../../io/waiting.js";
import type { RedisLink } from "./link.js";

const POLL_MS = 50;
const BUSY = /^(aof_rewrite_in_progress|aof_rewrite_scheduled|rdb_bgsave_in_progress):1/m;

/** One that was already under way may have begun before the deletion, so it is waited out. */
async function whenIdle(node: Redis): Promise<string> {
  for (;;) {
    const report = await node.info("persistence");
    if (!BUSY.test(report)) return report;
    await pause(POLL_MS);
  }
}

async function inBackground(node: Redis, command: "bgrewriteaof" | "bgsave"): Promise<string> {
  await whenIdle(node);
  // Another process may have started one just now, which serves as well.
  await node[command]().catch((error) => /in progress/i.test(error.message) || Promise.reject(error));
  return whenIdle(node);
}

async function rewriteOn(node: Redis): Promise<boolean> {
  let report = await whenIdle(node);
  const [, rules] = (await node.config("GET", "save")) as string[];
  if (/^aof_enabled:1/m.test(report)) report = await inBackground(node, "bgrewriteaof");
  if (rules || /^rdb_saves:[1-9]/m.test(report)) report = await inBackground(node, "bgsave");
  return !/^(aof_last_bgrewrite|rdb_last_bgsave)_status:err/m.test(report);
}

/** False if a node does not allow it, as managed ones do not. */
export function rewriteFiles(link: RedisLink): Promise<boolean> {
  const unlessRefused = (error: Error): boolean => {
    if (error.name !== "ReplyError") throw error;
    return false;
  };
  return link.use(async (client) => {
    const nodes = "nodes" in client ? client.nodes("all") : [client];
    return (await Promise.all(nodes.map((node) => rewriteOn(node).catch(unlessRefused)))).every(Boolean);
  });
}
