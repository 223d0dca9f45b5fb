import { resolve } from "node:path";
import type { Connection } from "../client/connection.js";
import { DirectConnection } from "../client/direct/connection.js";
import { idKeyOf } from "../client/direct/id-key.js";
import { type Checker, Ledger } from "../client/ledger.js";
import { type Acceptance, folderIn, type Won, type WorkspaceOption } from "../client/workspaces.js";
import type { WriterOptions } from "../client/writer.js";
import { PolicyWatch } from "../engine/policy-watch.js";
import { startProjector } from "../projector/start.js";
import { SILENT } from "../storage/logger.js";
import { startSigning } from "./event-signer.js";
import { gatewayOf } from "./gateway-settings.js";
import { KeyFolder } from "./keys.js";
import { openBackend } from "./open-backend.js";
import { runnerSettings } from "./service-settings.js";
import { folderOf, type LedgerSettings } from "./settings.js";

export interface LedgerOptions extends LedgerSettings, WriterOptions, WorkspaceOption {}

/** A folder has no service to rely on, so every process that opens one stands by as its projector. */
export async function connect(settings: LedgerSettings): Promise<DirectConnection> {
  const services = runnerSettings({}, SILENT);
  const backend = await openBackend(settings, "write");
  const keys = new KeyFolder(settings);
  const closing = new AbortController();
  const watch = new PolicyWatch(backend, 0);
  const [sign, idKey] = await Promise.all([
    startSigning(backend.log.created.ledger, watch, keys, closing.signal),
    idKeyOf(backend.log),
  ]).catch(async (error) => {
    closing.abort();
    await backend.close();
    throw error;
  });
  const projector = backend.kind === "embedded" ? startProjector(backend, { ...services, keys }) : undefined;
  const close = async (): Promise<void> => {
    closing.abort();
    await projector?.stop();
    await backend.close();
  };
  const own = folderOf(settings);
  const folder = own === undefined ? undefined : resolve(own);
  return new DirectConnection(backend, close, {
    sign,
    admit: (event) => watch.admit(event),
    folder,
    watch,
    keys,
    idKey,
  });
}

/** To a gateway, or else to the stores themselves. */
export async function connectAnywhere(settings: LedgerSettings): Promise<Connection> {
  const gateway = gatewayOf(settings);
  if (!gateway) return connect(settings);
  const { HttpConnection } = await import("../client/http/connection.js");
  const connection = await HttpConnection.open(gateway);
  const keys = new KeyFolder(settings);
  try {
    connection.sign = await startSigning(connection.log.created.ledger, connection, keys, connection.closed);
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** Loaded on first use, since most writers never check a draft. */
const check: Checker = async (exchange, run, draft, options) => {
  const [{ checkInLedger }, { assessorsFor }] = await Promise.all([
    import("../analysis/claims/check-ledger.js"),
    import("./assessors.js"),
  ]);
  return checkInLedger(exchange, { run, draft, ...options, assessors: await assessorsFor(options) });
};

type WithWorkspace<Options> = Options & { workspace: string };

/** Opens a ledger, and creates it if it is absent. */
export async function openLedger(
  ledger: string | undefined,
  options: WithWorkspace<Omit<LedgerOptions, "ledger">>,
): Promise<Ledger<Acceptance>>;
export async function openLedger(options: WithWorkspace<LedgerOptions>): Promise<Ledger<Acceptance>>;
export async function openLedger(ledger?: string, options?: Omit<LedgerOptions, "ledger">): Promise<Ledger>;
export async function openLedger(options: LedgerOptions): Promise<Ledger>;
export async function openLedger(
  first?: string | LedgerOptions,
  second: LedgerOptions = {},
): Promise<Ledger<Won>> {
  const options = typeof first === "object" ? first : { ...second, ledger: first };
  const workspace = folderIn(options);
  return new Ledger(await connectAnywhere(options), { ...options, workspace }, check);
}
