// A ledger in a temporary folder, and the console on it, for `demo` and `inspect --serve`.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasCode } from "../ledger/errors.js";
import type { LedgerSettings } from "../runtime/settings.js";
import { SILENT } from "../storage/logger.js";

/** Not the gateway's own port, where agents would mistake this ledger for theirs. */
const USUAL_PORT = 7421;
const HOST = "127.0.0.1";

/** The folder is removed however `use` ends. `signal` aborts when the process is told to stop. */
export async function withTemporaryLedger(
  name: string,
  use: (where: LedgerSettings, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const stopping = new AbortController();
  // One Ctrl-C under npm arrives twice, and the second must not keep the folder from being removed.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());
  const folder = mkdtempSync(join(tmpdir(), `handoff-${name}-`));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  // A closed pipe ends the process at once.
  process.once("exit", remove);
  await use({ ledger: folder, keys: join(folder, "keys") }, stopping.signal).finally(remove);
}

interface Console {
  where: LedgerSettings;
  port: string | undefined;
  signal: AbortSignal;
  announce(url: string): Promise<void>;
}

export async function serveConsole({ where, port, signal, announce }: Console): Promise<void> {
  const { serve } = await import("../runtime/serve.js");
  const serveOn = (at: string | number): Promise<void> =>
    serve({
      services: ["projector", "auditor", "indexer", "gateway"],
      // An empty setting overrides the environment's, which is meant for a real ledger.
      settings: { ...where, host: HOST, port: at, tokens: "", checkpoints: "", index: "", webhooks: "" },
      logger: SILENT,
      signal,
      onStarted: (bound) => announce(`http://${HOST}:${bound}/console/`),
    });
  if (port !== undefined) return serveOn(port);
  await serveOn(USUAL_PORT).catch((error) =>
    hasCode(error, "invalid-setting") ? serveOn(0) : Promise.reject(error),
  );
}
