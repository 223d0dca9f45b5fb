import { fileSignerKey } from "../auditor/checkpoint-store.js";
import type { Signing } from "../auditor/checkpointer.js";
import { messageOf } from "../ledger/errors.js";
import type { Logger } from "../storage/backend.js";
import { KeyFolder } from "./keys.js";
import type { ServiceSettings } from "./service-settings.js";
import { badSetting, type LedgerSettings, setting } from "./settings.js";

/** The auditor's key and folder, each tried now so that a bad one stops it at its start. */
export async function prepareSigning(
  settings: LedgerSettings & ServiceSettings,
  logger: Logger,
): Promise<Signing> {
  const signer = new KeyFolder(settings).checkpointSigner();
  const folder = setting(settings, "checkpoints");
  if (folder !== undefined) {
    await fileSignerKey(folder, signer).catch((error) => {
      throw badSetting("checkpoints", `names a folder that cannot be written: ${messageOf(error)}`);
    });
  }
  logger.info({ key: signer.verifierKey, folder }, "signing checkpoints");
  return { signer, folder };
}
