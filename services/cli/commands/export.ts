import { parseLabel } from "../../engine/labels.js";
import { exportBundle } from "../../evidence/export-bundle.js";
import { LedgerError } from "../../ledger/errors.js";
import type { Signer } from "../../ledger/format/signature.js";
import { allCheckpoints, type EvidenceSettings } from "../../runtime/evidence.js";
import { CHECKPOINT_KEY, KeyFolder } from "../../runtime/keys.js";
import { withBackend } from "../../runtime/open-backend.js";
import { plural, print, Refused, warn } from "../output.js";
import { progressLine } from "../progress.js";

interface Options extends EvidenceSettings {
  out: string;
  run?: string;
  label?: string;
  since?: number;
  until?: number;
  newKey?: boolean;
}

/** A key that was made on the spot is one that no reader has reason to trust. */
function signerFor(options: Options): Signer {
  const keys = new KeyFolder(options);
  const signer = options.newKey ? keys.checkpointSigner() : keys.heldCheckpointSigner();
  if (signer) return signer;
  throw new LedgerError(
    "invalid-setting",
    `${keys.path}: holds no key named "${CHECKPOINT_KEY}" to sign with. Name the auditor's folder with --keys, or make one with --new-key`,
  );
}

export async function exportEvidence(options: Options): Promise<void> {
  const { out, run, since, until } = options;
  const label = options.label === undefined ? undefined : parseLabel(options.label);
  const { checkpoints } = await allCheckpoints(options);
  const progress = progressLine("Exporting records");
  await withBackend(options, "read", async ({ log }) => {
    const signer = signerFor(options);
    const order = { out, run, label, since, until, signer, checkpoints, progress: progress.show };
    const { records, gaps, violations } = await exportBundle(log, order).finally(progress.clear);
    if (violations.length > 0) {
      const found = violations.map(({ code, message }) => `${code}: ${message}`);
      throw new Refused([...found, "nothing was exported"].join("\n"));
    }
    if (checkpoints.length > 0 && !checkpoints.some((it) => it.signer === signer.verifierKey))
      warn(
        "this key signed none of the ledger's checkpoints, so a reader who pins the auditor's will refuse the bundle",
      );
    const erased = gaps > 0 ? `, of which ${gaps.toLocaleString("en")} erased,` : "";
    await print(`Exported ${plural(records, "record")}${erased} to ${out}, signed by ${signer.verifierKey}`);
  });
}
