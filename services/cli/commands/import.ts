import { basename } from "node:path";
import { leaveOutHooked } from "../../claude-code/reimport.js";
import { loggedEvents } from "../../engine/logged-events.js";
import { type ImportedRun, type ImportOptions, importPaths } from "../../importers/index.js";
import { defaultPolicy } from "../../io/bundled.js";
import { hasCode } from "../../ledger/errors.js";
import { NEWEST_FORMAT } from "../../ledger/format/versions.js";
import { gatewayOf } from "../../runtime/gateway-settings.js";
import { openBackend } from "../../runtime/open-backend.js";
import { currentPolicy } from "../../runtime/policy-admin.js";
import { isGateway } from "../../runtime/settings.js";
import type { Backend } from "../../storage/backend.js";
import { describeFailure, describePassedOver } from "../import-notes.js";
import { maskImported } from "../masking.js";
import { EXIT, listProblems, plural, print, Refused, warn } from "../output.js";
import { progressLine } from "../progress.js";
import type { PublishOptions } from "./publish.js";

type Options = PublishOptions & { print?: boolean; mask: boolean };

/** The ledger as it stands, unless it is yet to be created or lies behind a gateway. */
async function openExisting(options: Options): Promise<Backend | undefined> {
  if (options.print || isGateway(options)) return undefined;
  return openBackend(options, "read").catch((error) => {
    if (!hasCode(error, "not-found")) throw error;
    return undefined;
  });
}

async function knownTo(backend: Backend): Promise<ImportOptions> {
  return {
    policy: (await currentPolicy(backend)).adopted.policy,
    logged: (run, ids) => loggedEvents(backend, run, ids),
  };
}

/** A gateway shows only the `tools` of its policy, and the default of its format is the best guess at the limits. */
async function knownToGateway(options: Options): Promise<ImportOptions | undefined> {
  const gateway = options.print ? undefined : gatewayOf(options);
  if (!gateway) return undefined;
  const connection = await (await import("../../client/http/connection.js")).HttpConnection.open(gateway);
  await connection.close();
  const { format, tools } = connection;
  return { policy: { ...defaultPolicy(Math.min(format, NEWEST_FORMAT)), ...(tools && { tools }) } };
}

/** Not for `--print`, whose events depend on a file's content alone. A ledger of format 1 gets no such label. */
function labelWithFile({ file, events: [start] }: ImportedRun): void {
  if (start?.type === "run.started" && start.labels?.source)
    start.labels.file = basename(file).toWellFormed();
}

async function importInto(existing: Backend | undefined, options: Options, paths: string[]): Promise<void> {
  const progress = progressLine("Reading files");
  const known = await (existing ? knownTo(existing) : knownToGateway(options));
  const { runs, passedOver, failures } = await importPaths(paths, { ...known, onProgress: progress.show });
  progress.clear();
  const notes = passedOver.map(describePassedOver);
  if (notes.length > 0) warn(listProblems(notes, "such note"));
  const problems = failures.map(describeFailure);
  if (runs.length === 0) throw new Refused(listProblems([...problems, "nothing was imported"]));
  if (problems.length > 0) {
    warn(listProblems(problems));
    process.exitCode = EXIT.found;
  }

  if (!options.print) runs.forEach(labelWithFile);
  if (!options.print) await leaveOutHooked(options, runs, warn);
  const events = runs.flatMap(({ file, events }) => events.map((event) => ({ event, where: file })));
  maskImported(events, options.mask);
  const count = (type: string): number => events.filter(({ event }) => event.type === type).length;
  const summary =
    `Read ${plural(runs.length, "run")}, ${plural(count("turn"), "turn")} and ` +
    `${plural(count("handoff.requested"), "handoff")}; passed over ` +
    `${plural(
      passedOver.reduce((sum, it) => sum + it.count, 0),
      "record",
    )}.`;
  if (options.print) {
    for (const { event } of events) await print(JSON.stringify(event));
    warn(summary);
    return;
  }
  const { describeCounts, publishToLedger } = await import("./publish.js");
  await print(`${summary}\n${describeCounts(await publishToLedger({ ...options, salt: true }, events))}`);
}

export async function importTranscripts(options: Options, paths: string[]): Promise<void> {
  const existing = await openExisting(options);
  await importInto(existing, options, paths).finally(() => existing?.close());
}
