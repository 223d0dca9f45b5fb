// Runs services in this process until it is told to stop.
import { once } from "node:events";
import { isIPv6 } from "node:net";
import type { Archiver } from "../archiver/service.js";
import { startAuditor } from "../auditor/service.js";
import type { Runner } from "../engine/runner.js";
import type { LedgerIndex } from "../indexer/ledger-index.js";
import { readEndpoints } from "../indexer/webhooks/endpoints.js";
import { Sender } from "../indexer/webhooks/sender.js";
import { backoff, pause } from "../io/waiting.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { startProjector } from "../projector/start.js";
import type { Backend, GroupName } from "../storage/backend.js";
import type { Logger } from "../storage/logger.js";
import { createGateway, DEFAULT_PORT, type GatewayServerSettings } from "./gateway-settings.js";
import { KeyFolder } from "./keys.js";
import { Metrics } from "./metrics.js";
import { type Listener, monitorPages, monitorServer } from "./monitor.js";
import { openBackend } from "./open-backend.js";
import { hasIndex, type IndexSettings, indexAddress, openIndex } from "./open-index.js";
import { RetentionWatch } from "./retention-watch.js";
import { runnerSettings, type ServiceSettings } from "./service-settings.js";
import { numberSetting, resolveTarget, setting } from "./settings.js";
import { prepareSigning, warnOfAssertedIdentity } from "./signing.js";

export type Service = GroupName | "indexer";

export interface Serving {
  services: Service[];
  settings: IndexSettings & ServiceSettings & GatewayServerSettings;
  logger: Logger;
  signal: AbortSignal;
  /** With the port if it listens on one, and the gateway's URL if it runs one. */
  onStarted?(port: number | undefined, gatewayUrl: string | undefined): Promise<void>;
}

/** A service outlasts an outage at its start too. Undefined if it was stopped first. */
async function openWhenReachable({ settings, logger, signal }: Serving): Promise<Backend | undefined> {
  for (let failures = 0; !signal.aborted; failures += 1) {
    try {
      return await openBackend(settings, "serve", logger);
    } catch (error) {
      if (!(error instanceof LedgerError && error.retryable)) throw error;
      logger.warn({ cause: error.message }, "cannot open the ledger; retrying");
      await pause(backoff(failures), signal);
    }
  }
  return undefined;
}

/** A bad address stops the service at its start. An archive that is down does not, and each step reports it. */
async function startArchiver(
  backend: Backend,
  { services, settings, logger }: Serving,
): Promise<Archiver | undefined> {
  const [{ Archiver }, { NEEDS_ARCHIVE, openVaults }] = await Promise.all([
    import("../archiver/service.js"),
    import("../archiver/open-vault.js"),
  ]);
  const vaultOf = await openVaults(backend, "despite-outage");
  if (vaultOf) return new Archiver(backend, vaultOf, { keys: new KeyFolder(settings), logger });
  if (services.length === 1) throw new LedgerError("invalid-setting", NEEDS_ARCHIVE);
  logger.info({}, "there is no --archive, so nothing is archived, erased or expired");
  return undefined;
}

async function listen(listener: Listener, host: string, port: number, logger: Logger): Promise<number> {
  const bound = await listener.listen(host, port).catch((error) => {
    throw new LedgerError(
      "invalid-setting",
      `cannot listen on ${host}:${port}: ${messageOf(error)}; --port sets another`,
    );
  });
  logger.info({ host, port: bound }, "listening");
  return bound;
}

/** Resolves after a clean stop, and rejects if a service halts. */
export async function serve(serving: Serving): Promise<void> {
  const { services, settings, logger, signal } = serving;
  // Every setting is checked before anything is started.
  resolveTarget(settings);
  const common = runnerSettings(settings, logger);
  const hasGateway = services.includes("gateway");
  const port = numberSetting(settings, "port", [0, 65535]) ?? (hasGateway ? DEFAULT_PORT : undefined);
  const host = setting(settings, "host") ?? "127.0.0.1";
  const isIndexer = services.includes("indexer");
  if (isIndexer || hasGateway) indexAddress(settings);
  const webhooks = isIndexer ? setting(settings, "webhooks") : undefined;
  const endpoints = webhooks === undefined ? [] : await readEndpoints(webhooks);
  const signing = services.includes("auditor") ? await prepareSigning(settings, logger) : undefined;

  const metrics = new Metrics();
  const runners: Runner[] = [];
  let backend: Backend | undefined;
  let archiver: Archiver | undefined;
  let watch: RetentionWatch | undefined;
  let index: LedgerIndex | undefined;
  const senders: Sender[] = [];
  let started = false;
  // Beside other services the indexer has no say in readiness or halting: handoffs and audits go on without it.
  const isOnlyIndexer = isIndexer && services.length === 1;
  const watched = (): Runner[] => (index?.runner && !isOnlyIndexer ? [...runners, index.runner] : runners);
  const pages = monitorPages({
    ready: () => started && !backend?.isReadOnly?.() && runners.every((runner) => runner.ready),
    remarks: () => [
      ...(index?.failure ? [index.failure] : []),
      ...watched().flatMap(({ name, runsSetAside }) =>
        runsSetAside > 0 ? `runs set aside by the ${name}: ${runsSetAside}` : [],
      ),
      ...(archiver?.failing ? [`partitions on which the archiver fails: ${archiver.failing}`] : []),
      ...(watch?.endangered.length
        ? [`partitions that retention may cut before they are archived: ${watch.endangered.length}`]
        : []),
    ],
    metrics: async () => ({
      contentType: metrics.contentType,
      text: await metrics.scrape(backend, watched(), { archiver, watch, senders }),
    }),
  });
  const gateway = hasGateway
    ? await createGateway(settings, { host, pages, logger, onTrace: (it) => metrics.noteTrace(it) })
    : undefined;
  const listener = gateway ?? monitorServer(pages);
  const bound = port === undefined ? undefined : await listen(listener, host, port, logger);
  // The embedded services hold no socket, and would let the process end.
  const keepAlive = setInterval(() => {}, 2 ** 30);
  const stopped = signal.aborted ? undefined : once(signal, "abort").then(() => undefined);
  try {
    backend = await Promise.race([openWhenReachable(serving), stopped]);
    if (!backend) return;
    if (services.includes("archiver")) archiver = await startArchiver(backend, serving);
    watch = new RetentionWatch(backend, logger);
    // Like every process that writes to a folder, a gateway or an archiver stands by as its projector.
    if (services.includes("projector") || ((gateway || archiver) && backend.kind === "embedded")) {
      runners.push(
        startProjector(backend, {
          ...common,
          keys: new KeyFolder(settings),
          applied: (step) => metrics.noteApplied("projector", step),
          overdueWork: (partition, count) => metrics.noteOverdueWork(partition, count),
        }),
      );
    }
    if (signing) {
      runners.push(
        startAuditor(backend, {
          ...common,
          ...signing,
          applied: (step) => metrics.noteApplied("auditor", step),
          published: (violation) => metrics.noteViolation(violation),
          overdue: (partition, runs) => metrics.noteOverdue(partition, runs),
        }),
      );
    }
    if (isIndexer || gateway) {
      index = await openIndex(settings, backend.log, {
        ...common,
        applied: (step) => metrics.noteApplied("indexer", step),
      });
      // A gateway builds none until it is asked, but one that exists must follow erasures.
      const runner =
        isIndexer || hasIndex(settings, backend.log)
          ? index.keep(isIndexer ? "indexer" : "standby")
          : undefined;
      if (runner && isOnlyIndexer) runners.push(runner);
      for (const endpoint of endpoints) senders.push(new Sender(index.store, endpoint, logger));
      gateway?.attach(backend, index);
    }
    started = true;
    logger.info({ services, ledger: backend.log.created.ledger, store: backend.kind }, "started");
    const gatewayUrl = gateway && `http://${isIPv6(host) ? `[${host}]` : host}:${bound}`;
    if (gatewayUrl) logger.info({ url: `${gatewayUrl}/console/` }, "serving the console");
    await serving.onStarted?.(bound, gatewayUrl);
    void warnOfAssertedIdentity(backend, logger);
    const reason = await Promise.race([
      stopped,
      ...[...runners, ...(archiver ? [archiver] : [])].map(({ halted }) => halted),
    ]);
    if (reason) throw reason;
  } finally {
    await listener.close();
    watch?.stop();
    await Promise.all([archiver, ...senders, ...(isOnlyIndexer ? [] : runners)].map((it) => it?.stop()));
    await index?.close();
    await backend?.close();
    clearInterval(keepAlive);
    logger.info({ services }, "stopped");
  }
}
