// Serves the console on the demo's ledger until it is told to stop.
import { hasCode } from "../ledger/errors.js";
import { serve } from "../runtime/serve.js";
import type { LedgerSettings } from "../runtime/settings.js";
import { SILENT } from "../storage/backend.js";
import { print } from "./output.js";

/** Not the gateway's own port, where agents would mistake this ledger for theirs. */
const DEMO_PORT = 7421;
const HOST = "127.0.0.1";

export async function serveDemo(
  where: LedgerSettings,
  port: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const serveOn = (at: string | number): Promise<void> =>
    serve({
      services: ["projector", "auditor", "gateway"],
      // An empty setting overrides the environment's, which is meant for a real ledger.
      settings: { ...where, host: HOST, port: at, tokens: "", checkpoints: "" },
      logger: SILENT,
      signal,
      onStarted: (bound) =>
        print(
          `\nThe console shows this run and a few more. Ctrl-C stops it.\n  http://${HOST}:${bound}/console/`,
        ),
    });
  if (port !== undefined) return serveOn(port);
  await serveOn(DEMO_PORT).catch((error) =>
    hasCode(error, "invalid-setting") ? serveOn(0) : Promise.reject(error),
  );
}
