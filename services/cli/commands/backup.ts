import { backUp } from "../../backup/back-up.js";
import { readBackup } from "../../backup/read-backup.js";
import { UPGRADE_HINT } from "../../ledger/later-fields.js";
import { withBackend } from "../../runtime/open-backend.js";
import { type LedgerSettings, resolveTarget } from "../../runtime/settings.js";
import { plural, print, warn } from "../output.js";
import { progressLine } from "../progress.js";

export async function backup(options: LedgerSettings & { out: string; json?: boolean }): Promise<void> {
  const { out } = options;
  const progress = progressLine("Copying records");
  const { created, partitions } = await withBackend(options, "read", (backend) =>
    backUp(backend, out, progress.show),
  ).finally(progress.clear);
  const { ledger } = created;
  const records = partitions.reduce((sum, { size }) => sum + size, 0);
  if (options.json) return print(JSON.stringify({ ledger, records, partitions: partitions.length }));
  await print(
    `Backed up ${plural(records, "record")} of ledger ${ledger} to ${out}. Private keys are not in it: keep those apart.`,
  );
}

export async function restore(options: LedgerSettings & { json?: boolean }, folder: string): Promise<void> {
  const target = resolveTarget(options);
  const found = await readBackup(folder);
  const isLockedOut =
    target.kind === "embedded"
      ? await (await import("../../storage/embedded/restore.js")).restoreToFolder(target.folder, found)
      : await (await import("../../storage/kafka/restore.js")).restoreToKafka(
          target.kafka,
          target.redis,
          found,
        );
  if (isLockedOut && !found.isLockedOut)
    warn(`the ledger has format 1, but release 1 cannot read it in this form; ${UPGRADE_HINT}`);
  const { records } = found;
  const { ledger, partitions } = found.created;
  if (options.json) return print(JSON.stringify({ ledger, records, partitions }));
  await print(
    `Restored ${plural(records, "record")} of ledger ${ledger}, in ${plural(partitions, "partition")}. Give its services the keys that they had.`,
  );
}
