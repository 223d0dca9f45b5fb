import { authenticate, collectFeed } from "../evidence/checkpoint-store.js";
import { seldom } from "../io/background.js";
import { hasCode, LedgerError } from "../ledger/errors.js";
import type { Archive } from "../storage/archive/archive.js";
import type { Backend } from "../storage/backend.js";
import { FolderVault } from "./folder-vault.js";
import { KafkaVault } from "./kafka-vault.js";
import type { Vault } from "./vault.js";

const PROBE = "probe";

export const NEEDS_ARCHIVE =
  "Kafka cannot delete one record and keep its neighbours, so --archive (HANDOFF_ARCHIVE) must be given";

/** Two archivers rely on it to tell them which was first. */
async function requireConditionalWrites({ store }: Archive): Promise<void> {
  await store.create(PROBE, Buffer.from("It tests that this archive can be written.\n"));
  if (!(await store.create(PROBE, Buffer.alloc(0)))) return;
  throw new LedgerError(
    "invalid-setting",
    `the archive at ${store.address} ignores If-None-Match, which the archiver needs`,
  );
}

/** Gives each partition's vault. Undefined for a Kafka ledger with no archive. It fails if that cannot be used. */
export async function openVaults(
  backend: Backend,
  lenient?: "despite-outage",
): Promise<((partition: number) => Vault) | undefined> {
  const { upkeep, log } = backend;
  if (upkeep.kind === "embedded") return (partition) => new FolderVault(upkeep, backend, partition);
  const archive = await upkeep.archive();
  if (!archive) return undefined;
  const check = async (): Promise<void> => {
    await archive.head(0);
    await log.checkIntact();
    await requireConditionalWrites(archive);
  };
  await check().catch((error) =>
    lenient && hasCode(error, "unavailable") ? undefined : Promise.reject(error),
  );
  const checkpoints = seldom(
    async () => authenticate([collectFeed(await log.published("checkpoints"))]).checkpoints,
  );
  return (partition) => new KafkaVault({ backend, upkeep, archive, checkpoints }, partition);
}
