import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { withBackend } from "../../runtime/open-backend.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { scanRanges } from "../../storage/partition/scan.js";
import { replayPartition } from "../../storage/replay.js";
import { print } from "../output.js";

export async function replay(options: LedgerSettings & { run?: string }): Promise<void> {
  await withBackend(options, "read", async ({ log }) => {
    let found = false;
    for (const range of await scanRanges(log, options.run)) {
      for await (const batch of replayPartition(log, range)) {
        found ||= batch.some(({ record }) => record.key === options.run);
        if (batch.length > 0) await print(batch.map(({ line }) => JSON.stringify(line)).join("\n"));
      }
    }
    if (options.run !== undefined && !found)
      throw new LedgerError("not-found", `there is no run ${quote(options.run)}`);
  });
}
