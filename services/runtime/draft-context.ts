import { Exchange } from "../client/exchange.js";
import { Writer } from "../client/writer.js";
import { readRun } from "../engine/history.js";
import type { DraftContext } from "../ledger/draft-check.js";
import type { DraftContextQuery } from "../queries/draft-context.js";
import { draftContextIn } from "../queries/draft-context.js";
import { gatewayOf } from "./gateway-settings.js";
import { withBackend } from "./open-backend.js";
import { connectAnywhere } from "./open-ledger.js";
import type { LedgerSettings } from "./settings.js";

/** Reads a run for the draft check, without creating a ledger. `work` gets an exchange only if it `writes`. */
export async function withDraftContext<Result>(
  settings: LedgerSettings,
  query: DraftContextQuery,
  writes: boolean | undefined,
  work: (context: DraftContext, exchange?: Exchange) => Promise<Result>,
): Promise<Result> {
  const stored = gatewayOf(settings)
    ? undefined
    : await withBackend(settings, "read", async (backend) => {
        const { run, control } = await readRun(backend, query.run);
        return draftContextIn(run, control.inForce?.policy, query);
      });
  if (stored && !writes) return work(stored);
  const connection = await connectAnywhere(settings);
  const exchange = new Exchange(connection, new Writer(connection.log, {}, connection.sign));
  try {
    return await work(stored ?? (await connection.draftContext(query)), writes ? exchange : undefined);
  } finally {
    await exchange.close();
  }
}
