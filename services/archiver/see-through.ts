// Waits until an erasure is done, and checks that by looking for its runs again.
import { survey } from "../auditor/survey.js";
import { entryFor } from "../auditor/warrants.js";
import { LedgerError } from "../ledger/errors.js";
import type { Backend } from "../storage/backend.js";
import { catchUp } from "./catch-up.js";
import { controlOf, type Ordering, type PartitionPlan } from "./erase.js";
import { logSigned, warrantsFor } from "./orders.js";
import type { Remainder, Vault } from "./vault.js";

const PARTITIONS_AT_ONCE = 4;

export interface Outcome {
  /** Why records may still be whole. */
  obstacles: string[];
  remaining: Remainder[];
}

interface Watch extends Ordering {
  backend: Backend;
  vaultOf(partition: number): Vault;
  patienceMs: number;
}

/** A false warrant may have ended a run and listed none of its records. Resolves with whether any were left. */
async function orderRest(
  { backend, by, why, keys }: Watch,
  { partition, names, within }: PartitionPlan,
): Promise<boolean> {
  const { log } = backend;
  const { control, end: seen } = await controlOf(backend, partition);
  const erased = names.filter((name) => control.custody.isErased(name));
  const left = await survey(erased, { log, partition, control, to: seen, within });
  const entries = Array.from(left.values(), (it) => entryFor(log.created.ledger, it));
  await logSigned({ log, partition, control, keys }, warrantsFor({ partition, by, why, seen }, entries));
  return entries.length > 0;
}

async function finish(watch: Watch, plan: PartitionPlan): Promise<Remainder[]> {
  const { backend, keys, by, patienceMs } = watch;
  const { partition } = plan;
  const vault = watch.vaultOf(partition);
  for (let isRepeated = false; ; isRepeated = true) {
    const { obstacle, isHolding } = await catchUp(
      { backend, partition, vault, keys, by, expires: false },
      patienceMs,
    );
    if (obstacle) throw new LedgerError("timeout", obstacle);
    if (!isHolding && (await orderRest(watch, plan))) {
      if (isRepeated)
        throw new LedgerError(
          "timeout",
          `something goes on logging to an erased run in partition ${partition}`,
        );
      continue;
    }
    await vault.wipeState();
    const where = `whatever in partition ${partition} came under a hold after it was ordered to go, until that is released`;
    return [...(isHolding ? [{ where }] : []), ...(await vault.remainders())];
  }
}

export async function seeThrough(watch: Watch, plans: PartitionPlan[]): Promise<Outcome> {
  const outcome: Outcome = { obstacles: [], remaining: [] };
  const queue = plans.filter(({ isResumed, runs }) => isResumed || runs.some(({ hold }) => !hold)).values();
  const work = async (): Promise<void> => {
    for (const plan of queue) {
      try {
        outcome.remaining.push(...(await finish(watch, plan)));
      } catch (error) {
        if (!(error instanceof LedgerError)) throw error;
        outcome.obstacles.push(error.message);
      }
    }
  };
  await Promise.all(Array.from({ length: PARTITIONS_AT_ONCE }, work));
  return outcome;
}
