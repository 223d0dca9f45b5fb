// Opens a ledger for `verify` and `export`, which must say so when it has lost its beginning, rather than fail.
import {
  type Authenticated,
  authenticate,
  type Collected,
  collectFeed,
  collectFolder,
} from "../evidence/checkpoint-store.js";
import { type LogVerdict, type Progress, verifyLog, verifyLostLog } from "../evidence/verify-log.js";
import { LaterFormat } from "../ledger/control.js";
import { hasCode, type LedgerError } from "../ledger/errors.js";
import type { Backend } from "../storage/backend.js";
import { openBackend } from "./open-backend.js";
import { type LedgerSettings, resolveTarget, setting } from "./settings.js";

export interface EvidenceSettings extends LedgerSettings {
  checkpoints?: string | undefined;
}

/** The feed is read by itself, since it outlives the log. */
async function readCheckpointFeed(settings: LedgerSettings): Promise<Map<string, string>> {
  const target = resolveTarget(settings);
  return target.kind === "embedded"
    ? (await import("../storage/embedded/feeds.js")).readFeedAlone(target.folder, "checkpoints")
    : (await import("../storage/kafka/feeds.js")).readFeedAlone(target.kafka, "checkpoints");
}

export async function keptCheckpoints(settings: EvidenceSettings): Promise<Collected[]> {
  const folder = setting(settings, "checkpoints");
  return folder === undefined ? [] : [await collectFolder(folder)];
}

export async function allCheckpoints(settings: EvidenceSettings, pinned?: string[]): Promise<Authenticated> {
  const kept = await keptCheckpoints(settings);
  return authenticate([...kept, collectFeed(await readCheckpointFeed(settings))], pinned);
}

function isLoss(error: unknown, { checkpoints, faults }: Authenticated): error is LedgerError {
  if (hasCode(error, "halted")) return !(error instanceof LaterFormat);
  // Without a checkpoint, nothing says that there ever was a ledger here.
  return hasCode(error, "not-found") && checkpoints.length + faults.length > 0;
}

export async function verifyLedger(
  settings: EvidenceSettings,
  pinned: string[] | undefined,
  progress?: Progress,
): Promise<LogVerdict> {
  const signed = await allCheckpoints(settings, pinned);
  let backend: Backend;
  try {
    backend = await openBackend(settings, "read");
  } catch (error) {
    if (isLoss(error, signed)) return verifyLostLog(error.message, signed);
    throw error;
  }
  try {
    return await verifyLog(backend.log, signed, progress);
  } finally {
    await backend.close();
  }
}
