// Logs a trace's spans as `handoff import` would. It may be repeated, also by two gateways at once.
import type { DirectConnection } from "../client/direct/connection.js";
import type { Writer } from "../client/writer.js";
import { loggedEvents } from "../engine/logged-events.js";
import { Report } from "../importers/format.js";
import { reportTrace } from "../importers/formats/otel/index.js";
import type { Span } from "../importers/formats/otel/spans.js";
import { completed } from "../importers/index.js";
import { LedgerError } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";
import { formatOf } from "../ledger/format/versions.js";
import { needsSalt } from "../ledger/item-types.js";
import { keyedHash } from "../ledger/keyed-ids.js";
import type { Policy } from "../ledger/policy.js";
import { maskSecrets } from "../ledger/secrets.js";
import { withoutFingerprints } from "./masking.js";

const OUTCOME_MS = 30_000;

export interface Destination {
  connection: DirectConnection;
  writer: Writer;
}

export type Logged = "logged" | "repeated" | "empty" | "erased";

/** With random salts, two gateways that log one trace would give each id two contents. */
function salted(event: RunEvent, secret: string): RunEvent {
  if (!needsSalt(event.type)) return event;
  return { ...event, salt: keyedHash(secret, "salt", event.run, event.id).slice(0, 32) };
}

export async function logTrace(
  { connection, writer }: Destination,
  policy: Policy,
  { run, spans }: { run: string; spans: Span[] },
): Promise<Logged> {
  const { backend } = connection;
  const report = new Report(policy);
  reportTrace({ file: run, spans, logs: [] }, report);
  for (const found of report.runs)
    found.events = found.events.map((event) => ({ ...withoutFingerprints(event), run }));
  const { runs, failures } = await completed(report, {
    policy,
    logged: (name, ids) => loggedEvents(backend, name, ids),
  });
  if (failures[0]) throw new LedgerError("invalid-input", failures[0].message);
  if (!runs[0]) return "empty";
  // Format 1 has no secret, and its ids are plain hashes, which no salt would make up for.
  const secret = formatOf(policy) >= 2 ? await backend.log.secret() : undefined;
  const events = runs[0].events.map((event) => ({
    event: salted(maskSecrets(event).event, secret ?? ""),
    where: run,
  }));
  const { appended, erased } = await connection.publish(events, writer, OUTCOME_MS);
  if (erased) return "erased";
  return appended > 0 ? "logged" : "repeated";
}
