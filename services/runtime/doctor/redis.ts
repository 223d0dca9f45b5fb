// Checks Redis, and changes nothing in it.
import { RedisLink } from "../../storage/redis/link.js";
import { checkEviction, EVICTION_UNKNOWN, isReplica } from "../../storage/redis/server-check.js";
import type { RedisSettings } from "../../storage/redis/settings.js";
import { MOST_SKEW_MS, type Report } from "./report.js";
import { REDIS_NEEDS, type Role } from "./roles.js";

/** ARGV: commands, in JSON. It gives 1 for each that the account may run, and nothing before Redis 7. */
const MAY_RUN = `
if not redis.acl_check_cmd then return {} end
local reply = {}
for i, words in ipairs(ARGV) do reply[i] = redis.acl_check_cmd(unpack(cjson.decode(words))) and 1 or 0 end
return reply`;

/** Redis checks the number of a command's words before it checks the permission. */
const WORDS_AFTER_KEY: Record<string, number> = {
  GET: 0,
  HVALS: 0,
  UNLINK: 0,
  HSET: 2,
  HSETNX: 2,
  HINCRBY: 2,
  ZADD: 2,
  ZRANGE: 2,
};

async function checkPermissions(
  report: Report,
  link: RedisLink,
  prefix: string,
  roles: readonly Role[],
): Promise<void> {
  const needs = new Map<string, string[]>();
  for (const [name, key] of roles.flatMap((role) => REDIS_NEEDS[role])) {
    const rest = Array<string>(WORDS_AFTER_KEY[name] ?? 1).fill("0");
    if (key === undefined) needs.set(name, [name]);
    else needs.set(`${name} on ${prefix}:${key}`, [name, `${prefix}:${key}`, ...rest]);
  }
  const channel = `${prefix}:inbox:agent`;
  const wakes = roles.flatMap((role) => {
    if (role === "projector") return [["PUBLISH", channel, "0"]];
    return role === "agent" || role === "gateway" ? [["SUBSCRIBE", channel]] : [];
  });
  const commands = [...needs.values(), ...wakes].map((words) => JSON.stringify(words));
  const allowed = (await link.use((client) =>
    client.eval(MAY_RUN, 1, `${prefix}:{0}:projector`, ...commands),
  )) as number[];
  if (allowed.length === 0)
    return report.add("permissions", "warning", "Redis before version 7 does not say what an account may do");
  const lacking = [...needs.keys()].filter((_, index) => !allowed[index]);
  if (lacking.length > 0) report.add("permissions", "failure", `in Redis, allow ${lacking.join(", ")}`);
  else report.add("permissions", "ok", `the commands on Redis's keys ${prefix}:*`);
  if (allowed.slice(needs.size).includes(0))
    report.add(
      "permissions",
      "warning",
      `in Redis, allow the channels ${prefix}:*, or waiting agents only poll`,
    );
}

async function checkClock(report: Report, link: RedisLink): Promise<void> {
  const before = Date.now();
  const [seconds, micros] = await link.use((client) => client.time());
  const theirs = Number(seconds) * 1000 + Number(micros) / 1000;
  const skew = Math.max(before - theirs, theirs - Date.now());
  if (skew <= MOST_SKEW_MS) report.add("clocks", "ok", "Redis's clock agrees with this one");
  else
    report.add(
      "clocks",
      "warning",
      `Redis's clock is ${Math.round(skew / 1000)} s from this one: synchronise them`,
    );
}

/** Resolves with whether it answers. */
export async function checkRedisServer(
  report: Report,
  settings: RedisSettings | undefined,
  prefix: string,
  roles: readonly Role[],
): Promise<boolean> {
  const link = new RedisLink(settings);
  try {
    if (!(await report.attempt("redis", () => link.use((client) => client.ping())))) return false;
    report.add("redis", "ok", `Redis at ${link.address} answers`);
    await report.attempt("permissions", () => checkPermissions(report, link, prefix, roles));
    await report.attempt("clocks", () => checkClock(report, link));
    if (roles.every((role) => role === "reader" || role === "agent")) return true;
    await report.attempt("eviction", async () => {
      if (await checkEviction(link)) report.add("eviction", "ok", "Redis evicts none of the ledger's state");
      else report.add("eviction", "warning", `Redis ${EVICTION_UNKNOWN}: check it with your provider`);
    });
    // An account that may not write has been told so above.
    if (await isReplica(link, prefix).catch(() => false))
      report.add(
        "redis",
        "failure",
        `Redis at ${link.address} is a replica: name the master, or its sentinels`,
      );
    return true;
  } finally {
    link.close();
  }
}
