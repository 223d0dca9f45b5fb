// Moves a ledger to the newest format: the policy in force is adopted again, with only its format changed.
import { defaultPolicy } from "../io/bundled.js";
import { NEWEST_FORMAT } from "../ledger/format/versions.js";
import type { Policy } from "../ledger/policy.js";
import { type Difference, differencesFrom } from "../ledger/policy-differences.js";
import { KeyFolder } from "./keys.js";
import { withBackend } from "./open-backend.js";
import { applyPolicy, currentPolicy } from "./policy-admin.js";
import type { LedgerSettings } from "./settings.js";

export interface Upgrade {
  ledger: string;
  /** The lowest format that any partition had. */
  from: number;
  to: number;
  dryRun: boolean;
  /** Whether an earlier upgrade had begun and was interrupted. */
  resumed: boolean;
  /** Of the policy that is, or would be, in force afterwards. */
  epoch: number;
  digest: string;
  /** Between that policy and today's default. */
  differences: Difference[];
}

export async function upgradeLedger(
  options: LedgerSettings & { by: string; dryRun?: boolean },
): Promise<Upgrade> {
  const { by, dryRun = false } = options;
  const next = ({ format: _, ...sections }: Policy): Policy => ({ format: NEWEST_FORMAT, ...sections });
  const change = { next, by, keys: new KeyFolder(options) };
  // Reading comes first, since opening to write would create a ledger that is absent.
  const { ledger, from, planned, lockedOut } = await withBackend(options, "read", async (backend) => ({
    ledger: backend.log.created.ledger,
    from: (await currentPolicy(backend)).lowestFormat,
    lockedOut: backend.isRelease1LockedOut(),
    planned: await applyPolicy(backend, { ...change, dryRun: true }),
  }));
  const { adopted } =
    dryRun || from === NEWEST_FORMAT
      ? planned
      : await withBackend(options, "write", (backend) => applyPolicy(backend, change));
  const { epoch, digest, policy } = adopted;
  const differences = differencesFrom(policy, defaultPolicy());
  return {
    ledger,
    from,
    to: NEWEST_FORMAT,
    dryRun,
    resumed: lockedOut && from === 1,
    epoch,
    digest,
    differences,
  };
}
