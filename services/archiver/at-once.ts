// A folder may have no archiver, so whoever redacts there also removes the text.
import { pause } from "../io/waiting.js";
import { hasCode } from "../ledger/errors.js";
import type { Keyring } from "../ledger/format/signature.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import type { Backend } from "../storage/backend.js";
import { controlOf } from "./erase.js";
import { FolderVault } from "./folder-vault.js";
import { removeText } from "./remove-text.js";

const [PATIENCE_MS, POLL_MS] = [10_000, 50];

/** Resolves with whether the run's redacted text is gone from the folder's files. */
export async function removeTextAtOnce(backend: Backend, keys: Keyring, run: string): Promise<boolean> {
  const { log, state, upkeep } = backend;
  if (upkeep.kind !== "embedded") return false;
  const partition = log.partitionOf(run);
  const { control, end } = await controlOf(backend, partition);
  if (control.format < 2) return false;
  const vault = new FolderVault(upkeep, backend, partition);
  try {
    const place = { log, state, partition, control, keys, vault, by: LEDGER_ACTOR };
    const { held, kept } = await removeText(place, [run], end, true);
    for (const deadline = Date.now() + PATIENCE_MS; !(await vault.maintain()); await pause(POLL_MS))
      if (Date.now() > deadline) return false;
    return held.size === 0 && kept === 0;
  } catch (error) {
    // The redaction stands, and an archiver that has the ledger's key or more room can finish it.
    if (hasCode(error, "invalid-setting") || hasCode(error, "unavailable")) return false;
    throw error;
  }
}
