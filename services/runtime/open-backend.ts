import type { Access, Backend } from "../storage/backend.js";
import { type Logger, SILENT } from "../storage/logger.js";
import { type LedgerSettings, resolveTarget } from "./settings.js";

/** Each back end is loaded only when it is used. */
export async function openBackend(
  settings: LedgerSettings,
  access: Access,
  logger: Logger = SILENT,
): Promise<Backend> {
  const target = resolveTarget(settings);
  if (target.kind === "embedded") {
    const { openEmbeddedBackend } = await import("../storage/embedded/backend.js");
    return openEmbeddedBackend(target.folder, access);
  }
  const { openKafkaBackend } = await import("../storage/kafka/backend.js");
  return openKafkaBackend(target.kafka, target.redis, access, logger);
}

export async function withBackend<Result>(
  settings: LedgerSettings,
  access: Access,
  work: (backend: Backend) => Promise<Result>,
): Promise<Result> {
  const backend = await openBackend(settings, access);
  try {
    return await work(backend);
  } finally {
    await backend.close();
  }
}
