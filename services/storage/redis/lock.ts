import { randomUUID } from "node:crypto";
import { pause } from "../../io/waiting.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import type { RedisLink } from "./link.js";

/** Release 1 takes this one whatever its prefix, and ledgers that share a registry share it too. */
const SHARED_KEY = "handoff:setting-up";
const LEASE_MS = 4000;
const WAIT_MS = 30_000;

/** Resolves with the function that gives it up. */
async function take(link: RedisLink, key: string): Promise<() => Promise<void>> {
  const token = randomUUID();
  const deadline = Date.now() + WAIT_MS;
  while (!(await link.use((client) => client.set(key, token, "PX", LEASE_MS, "NX")))) {
    if (Date.now() > deadline)
      throw new LedgerError("unavailable", `another process still holds the lock ${key}`);
    await pause(100);
  }
  const holdFor = (ms: number): Promise<unknown> => link.script("hold", [key], [token, ms]).catch(() => {});
  const renewal = setInterval(holdFor, LEASE_MS / 4, LEASE_MS);
  return async () => {
    clearInterval(renewal);
    await holdFor(0);
  };
}

export async function whileHolding<Result>(
  link: RedisLink,
  key: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const release = await take(link, key);
  try {
    return await work();
  } finally {
    await release();
  }
}

/**
 * Lets one process at a time register schemas or create a ledger. Services start together, and registries fail
 * under concurrent first registrations. Losing the lock costs a retry or one reported record, never an event.
 */
export async function whileSettingUp<Result>(
  link: RedisLink,
  prefix: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const ownKey = `${prefix}:setting-up`;
  const releases: (() => Promise<void>)[] = [];
  try {
    for (const key of new Set([SHARED_KEY, ownKey])) {
      try {
        releases.push(await take(link, key));
      } catch (error) {
        // An account may be confined to its ledger's keys.
        if (key === ownKey || !hasCode(error, "invalid-setting")) throw error;
      }
    }
    return await work();
  } finally {
    await Promise.all(releases.map((release) => release()));
  }
}
