// Opens a ledger for the commands by which a principal holds or erases.
import { controlOf } from "../archiver/erase.js";
import { requireKey } from "../archiver/orders.js";
import { startAuditor } from "../auditor/service.js";
import type { Runner } from "../engine/runner.js";
import { LedgerError } from "../ledger/errors.js";
import { formatOf } from "../ledger/format/versions.js";
import { UPGRADE_HINT } from "../ledger/later-fields.js";
import { quote } from "../ledger/names.js";
import { isPrincipal } from "../ledger/policy.js";
import { startProjector } from "../projector/start.js";
import type { Backend } from "../storage/backend.js";
import { SILENT } from "../storage/logger.js";
import type { KeyFolder } from "./keys.js";
import { withBackend } from "./open-backend.js";
import { runnerSettings } from "./service-settings.js";
import type { LedgerSettings } from "./settings.js";

export async function requirePrincipal(
  backend: Backend,
  keys: KeyFolder,
  by: string,
  what: string,
): Promise<void> {
  // Partition 0 is upgraded last.
  const { control } = await controlOf(backend, 0);
  const policy = control.inForce?.policy;
  if (!policy || formatOf(policy) < 2)
    throw new LedgerError(
      "needs-upgrade",
      `${what} needs format 2, and the ledger has format 1; ${UPGRADE_HINT}`,
    );
  if (!isPrincipal(policy, by))
    throw new LedgerError(
      "forbidden",
      `${what} is for a principal, and ${quote(by)} is not one; name one with --by`,
    );
  requireKey({ control, keys }, by);
}

/** As a reader first, so that a mistyped ledger is not created. */
export async function withExisting<Result>(
  settings: LedgerSettings,
  work: (backend: Backend) => Promise<Result>,
): Promise<Result> {
  await withBackend(settings, "read", async () => {});
  return withBackend(settings, "write", work);
}

/** A folder has no services to rely on, and what each has stored of a run goes only as it passes the warrant. */
export async function withStandIns<Result>(
  backend: Backend,
  keys: KeyFolder,
  work: () => Promise<Result>,
): Promise<Result> {
  const runners: Runner[] = [];
  if (backend.kind === "embedded") {
    const settings = runnerSettings({}, SILENT);
    const signer =
      (await backend.state.offsetOf("auditor", 0)) === undefined ? undefined : keys.heldCheckpointSigner();
    runners.push(startProjector(backend, { ...settings, keys }));
    if (signer) runners.push(startAuditor(backend, { ...settings, signer }));
  }
  try {
    return await work();
  } finally {
    await Promise.all(runners.map((runner) => runner.stop()));
  }
}
