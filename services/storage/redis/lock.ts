import { randomUUID } from "node:crypto";
import { pause } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
import type { RedisLink } from "./link.js";

const KEY = "handoff:setting-up";
const LEASE_MS = 4000;
const WAIT_MS = 30_000;

/**
 * Lets one process at a time register schemas or create a ledger. Services start together, and registries fail
 * under concurrent first registrations. Losing the lock costs a retry or one reported record, never an event.
 */
export async function whileSettingUp<Result>(link: RedisLink, work: () => Promise<Result>): Promise<Result> {
  const token = randomUUID();
  const deadline = Date.now() + WAIT_MS;
  while (!(await link.use((client) => client.set(KEY, token, "PX", LEASE_MS, "NX")))) {
    if (Date.now() > deadline)
      throw new LedgerError("unavailable", "another process is still setting a ledger up");
    await pause(100);
  }
  const holdFor = (ms: number): Promise<unknown> => link.script("hold", [KEY], [token, ms]).catch(() => {});
  const renewal = setInterval(holdFor, LEASE_MS / 4, LEASE_MS);
  try {
    return await work();
  } finally {
    clearInterval(renewal);
    await holdFor(0);
  }
}
