import { PolicyWatch } from "../engine/policy-watch.js";
import { fileSignerKey } from "../evidence/checkpoint-store.js";
import type { Signing } from "../evidence/checkpointer.js";
import { messageOf } from "../ledger/errors.js";
import { forgeable } from "../ledger/identity.js";
import type { Backend } from "../storage/backend.js";
import type { Logger } from "../storage/logger.js";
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

/** Kafka does not say who wrote a record. A folder has the file system's permissions instead. */
export async function warnOfAssertedIdentity(backend: Backend, logger: Logger): Promise<void> {
  if (backend.kind !== "kafka") return;
  const watch = new PolicyWatch(backend, 0);
  // The services report an outage themselves.
  await watch.refresh(true).catch(() => {});
  const open = watch.policy ? forgeable(watch.policy) : [];
  if (open.length === 0) return;
  const what = new Intl.ListFormat("en").format(open);
  logger.warn(
    {},
    `identity is only asserted: whoever can write to the topic can forge ${what}; see "handoff keys --help"`,
  );
}
