// Reads and changes the policy, which every partition logs for itself.

import { readHistory } from "../engine/history.js";
import { retrying } from "../io/waiting.js";
import { type Adoption, adoptionOf, type Control } from "../ledger/control.js";
import { LedgerError } from "../ledger/errors.js";
import { digestOf } from "../ledger/format/canonical.js";
import { type Keyring, signEvent } from "../ledger/format/signature.js";
import { formatOf } from "../ledger/format/versions.js";
import { names, quote } from "../ledger/names.js";
import type { Policy } from "../ledger/policy.js";
import { readable } from "../ledger/reading.js";
import type { Backend } from "../storage/backend.js";

const PATIENCE_MS = 6000;

async function controlsOf(backend: Backend): Promise<Control[]> {
  const partitions = Array.from({ length: backend.log.created.partitions }, (_, partition) => partition);
  return Promise.all(
    partitions.map(async (partition) => (await readHistory(backend, partition, [])).control),
  );
}

function newestOf(controls: Control[]): Control {
  return controls.reduce((newest, it) =>
    (it.adopted?.epoch ?? 0) > (newest.adopted?.epoch ?? 0) ? it : newest,
  );
}

function adoptedBy({ adopted }: Control): Adoption {
  if (!adopted) throw new LedgerError("not-found", "the ledger has adopted no policy");
  return adopted;
}

function lowestFormat(controls: Control[]): number {
  return Math.min(...controls.map(({ format }) => format));
}

/** `behind` lists the partitions that an interrupted change has not reached. */
export async function currentPolicy(
  backend: Backend,
): Promise<{ adopted: Adoption; behind: number[]; lowestFormat: number }> {
  const controls = await controlsOf(backend);
  const adopted = adoptedBy(newestOf(controls));
  const isBehind = ({ adopted: own }: Control): boolean =>
    own?.epoch !== adopted.epoch || own.digest !== adopted.digest;
  return {
    adopted,
    lowestFormat: lowestFormat(controls),
    behind: controls.flatMap((control, partition) => (isBehind(control) ? [partition] : [])),
  };
}

/** With no reading of the log or of Redis. It is one ahead only while an upgrade is unfinished. */
export function presumedFormat(backend: Backend): number {
  return backend.isRelease1LockedOut() ? 2 : backend.log.created.format;
}

export interface PolicyChange {
  /** Gives the new policy from the one in force. */
  next(inForce: Policy): Policy;
  /** Called once the change is known to be authorised, and before anything is written. It throws to refuse. */
  vet?(inForce: Policy, next: Policy): void;
  by: string;
  keys?: Keyring;
  /** Makes every check, and writes nothing. */
  dryRun?: boolean | undefined;
}

/** Applying the policy in force changes nothing, but finishes a change that was interrupted. */
export async function applyPolicy(
  backend: Backend,
  { next, vet, by, keys, dryRun }: PolicyChange,
): Promise<{ adopted: Adoption; changed: boolean }> {
  const { log } = backend;
  const controls = await controlsOf(backend);
  const newest = newestOf(controls);
  const inForce = adoptedBy(newest).policy;
  const policy = next(inForce);
  const leavesFormat1 = formatOf(policy) > 1 && lowestFormat(controls) === 1;
  const epochs = controls.map((control) => control.adopted?.epoch ?? 0);
  const top = Math.max(...epochs);
  const digest = digestOf(policy);
  const changed = controls.some(({ adopted }) => adopted?.epoch === top && adopted.digest !== digest);
  if (changed) {
    const adoption = adoptionOf(policy, top + 1, by);
    const { hash } = readable(adoption);
    const admins = newest.adopted?.policy.admins ?? [];
    const signer = keys?.among(admins.flatMap((admin) => (names(admin.id, by) ? admin.keys : [])));
    if (signer) adoption.signature = signEvent(signer, { ledger: log.created.ledger, hash });
    const result = newest.apply(adoption, hash, Infinity);
    if ("why" in result) {
      const hint = `--by must be ${admins.map(({ id }) => quote(id)).join(" or ")}, and --keys must hold that admin's key`;
      throw new LedgerError(
        "invalid-policy",
        `the policy was not applied: ${result.why}${admins.length > 0 ? `; ${hint}` : ""}`,
      );
    }
    vet?.(inForce, policy);
  }
  if (dryRun) return { adopted: adoptedBy(newest), changed };
  if (leavesFormat1) await backend.lockOutRelease1();
  const adoptions = newest.state.adoptions.map(({ record }) => record);
  // Writers watch partition 0, and must not use a new format before every partition has it.
  const partitions = leavesFormat1 ? [...epochs.entries()].reverse() : epochs.entries();
  for (const [partition, epoch] of partitions) {
    const records = adoptions.slice(epoch).map((record) => ({ key: null, bytes: log.encode(record) }));
    if (records.length > 0) await retrying(Date.now() + PATIENCE_MS, () => log.append(partition, records));
  }
  const { adopted, behind } = await currentPolicy(backend);
  if (adopted.digest === digest && behind.length === 0) return { adopted, changed };
  throw new LedgerError("invalid-policy", "another policy was applied at the same moment; apply yours again");
}
