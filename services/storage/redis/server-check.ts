// What the ledger asks of a Redis server.
import { pause } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
import type { Access } from "../backend.js";
import type { Logger } from "../logger.js";
import { isFromReplica } from "./client.js";
import type { RedisLink } from "./link.js";

const ROLE_CHECK_MS = 1000;

export const EVICTION_UNKNOWN = "does not show its maxmemory-policy, which must be noeviction or volatile-*";

/** The policy of each master. Undefined where the account may not ask, or the service does not say. */
async function evictionPolicies(link: RedisLink): Promise<(string | undefined)[]> {
  const unlessRefused = (error: Error): string => {
    if (error.name !== "ReplyError") throw error;
    return "";
  };
  const reports = await link.use((client) => {
    const masters = "nodes" in client ? client.nodes("master") : [client];
    return Promise.all(masters.map((node) => node.info("memory").catch(unlessRefused)));
  });
  return reports.map((report) => /maxmemory_policy:(\S+)/.exec(report)?.[1]);
}

/**
 * Eviction could drop an envelope and keep the offset that says it is there. A volatile policy takes only keys that
 * expire, and the set-up lock is the only one. Resolves with whether every master showed its policy.
 */
export async function checkEviction(link: RedisLink): Promise<boolean> {
  const policies = await evictionPolicies(link);
  const unsafe = policies.find((it) => it !== undefined && !/^(noeviction$|volatile-)/.test(it));
  if (unsafe === undefined) return !policies.includes(undefined);
  throw new LedgerError(
    "invalid-setting",
    `Redis at ${link.address} has maxmemory-policy ${unsafe} and needs noeviction or volatile-*`,
  );
}

export async function checkRedis(link: RedisLink, access: Access, logger: Logger): Promise<void> {
  await link.use((client) => client.ping());
  if (access === "serve" && !(await checkEviction(link))) logger.warn({}, `Redis ${EVICTION_UNKNOWN}`);
}

/** A replica refuses even a write to a key that never exists, and the refusal makes the client connect again. */
export function isReplica(link: RedisLink, prefix: string): Promise<boolean> {
  return link.use((client) =>
    client.pexpire(`${prefix}:probe`, 1).then(
      () => false,
      (error) => isFromReplica(error) || Promise.reject(error),
    ),
  );
}

/** An idle service writes nothing, so it would not notice a failover until work came. */
export function watchRole(
  link: RedisLink,
  prefix: string,
  logger: Logger,
): { isReplica: boolean; stop(): void } {
  const stopping = new AbortController();
  const watch = { isReplica: false, stop: () => stopping.abort() };
  const follow = async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      const was = watch.isReplica;
      watch.isReplica = await isReplica(link, prefix).catch(() => was);
      if (watch.isReplica && !was) logger.warn({}, "Redis has become a replica; connecting again");
      await pause(ROLE_CHECK_MS, stopping.signal, { keepAlive: false });
    }
  };
  void follow();
  return watch;
}
