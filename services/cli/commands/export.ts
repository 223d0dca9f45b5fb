import { exportBundle } from "../../evidence/export-bundle.js";
import { allCheckpoints, type EvidenceSettings } from "../../runtime/evidence.js";
import { KeyFolder } from "../../runtime/keys.js";
import { withBackend } from "../../runtime/open-backend.js";
import { plural, print, Refused } from "../output.js";
import { progressLine } from "../progress.js";

export async function exportEvidence(
  options: EvidenceSettings & { out: string; run?: string },
): Promise<void> {
  const { out, run } = options;
  const { checkpoints } = await allCheckpoints(options);
  const progress = progressLine("Exporting records");
  await withBackend(options, "read", async ({ log }) => {
    const signer = new KeyFolder(options).checkpointSigner();
    const order = { out, run, signer, checkpoints, progress: progress.show };
    const { records, violations } = await exportBundle(log, order).finally(progress.clear);
    if (violations.length > 0) {
      const found = violations.map(({ code, message }) => `${code}: ${message}`);
      throw new Refused([...found, "nothing was exported"].join("\n"));
    }
    await print(`Exported ${plural(records, "record")} to ${out}, signed by ${signer.verifierKey}`);
  });
}
