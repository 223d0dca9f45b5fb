// Puts inspected runs into a new ledger, for the console.
import type { Located } from "../client/connection.js";
import { publishEvents } from "../client/direct/publish.js";
import { Writer } from "../client/writer.js";
import type { Policy } from "../ledger/policy.js";
import { RunSizes } from "../ledger/run-size.js";
import { withBackend } from "../runtime/open-backend.js";
import { connect } from "../runtime/open-ledger.js";
import { applyPolicy } from "../runtime/policy-admin.js";
import type { LedgerSettings } from "../runtime/settings.js";
import { warn } from "./output.js";

/** Small runs are published together, so that their waits for seals overlap. */
const EVENTS_AT_ONCE = 2000;
const TIMEOUT_MS = 60_000;

export async function loadingInto<Result>(
  where: LedgerSettings,
  policy: Policy,
  read: (keep: (run: Located[]) => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const by = policy.principals[0]?.id ?? "user";
  await withBackend(where, "write", (backend) => applyPolicy(backend, { next: () => policy, by }));
  const connection = await connect(where);
  const writer = new Writer(connection.log, { timeoutMs: TIMEOUT_MS });
  let waiting: Located[] = [];
  const publish = async (): Promise<void> => {
    const events = waiting;
    waiting = [];
    // The console must show the ids that the report has printed.
    await publishEvents(
      { connection, writer, timeoutMs: TIMEOUT_MS, plainIds: true },
      connection.backend,
      events,
    );
  };
  try {
    const result = await read(async (run) => {
      const sizes = new RunSizes();
      if (run.some(({ event }) => sizes.add(event)))
        return warn(`${run[0]?.where}: the run is too long for the console`);
      waiting = waiting.concat(run);
      if (waiting.length >= EVENTS_AT_ONCE) await publish();
    });
    await publish();
    return result;
  } finally {
    await connection.close();
  }
}
