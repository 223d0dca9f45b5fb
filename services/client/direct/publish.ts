// Appends whole runs, as `publish` and `import` do: only what is new, and each request's outcome before what follows.

import { type History, readHistory } from "../../engine/history.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import type { RunEvent } from "../../ledger/events.js";
import { formatOf } from "../../ledger/format/versions.js";
import { importsAsOf } from "../../ledger/import-hints.js";
import { underKeyedIds } from "../../ledger/keyed-ids.js";
import { acceptanceAsOf, isPassedOver, requireFormat } from "../../ledger/later-fields.js";
import { readable } from "../../ledger/reading.js";
import type { Run } from "../../ledger/run.js";
import { isClosing, overLimit } from "../../ledger/run-size.js";
import type { Backend } from "../../storage/backend.js";
import type { Connection, Located, PublishCounts } from "../connection.js";
import type { Writer } from "../writer.js";
import { isRestated, isTranscript, overtakenIn } from "./republish.js";

const RUNS_AT_ONCE = 64;
const EVENTS_AT_ONCE = 1000;

interface Sender {
  connection: Connection;
  writer: Writer;
  timeoutMs: number;
  /** Logs a transcript's events under the ids that they come with. */
  plainIds?: boolean;
}

interface Step {
  event: RunEvent;
  append: boolean;
  awaitOutcome: boolean;
}

function groupBy<Value, Key>(values: Iterable<Value>, keyOf: (value: Value) => Key): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) {
    const group = groups.get(keyOf(value)) ?? [];
    group.push(value);
    groups.set(keyOf(value), group);
  }
  return groups;
}

function stepFor(event: RunEvent, run: Run, append: boolean): Step {
  const handoff = event.type === "handoff.requested" ? run.handoffs.get(event.id) : undefined;
  return { event, append, awaitOutcome: handoff !== undefined && !handoff.outcome };
}

/** Release 1 may import into a ledger of format 1 too, and would not know keyed ids. */
async function asLogged(
  { log }: Backend,
  given: Located[],
  run: Run,
  { control }: History,
): Promise<Located[]> {
  const events = given.map(({ event }) => event);
  const start = run.start?.event ?? events.find((event) => event.type === "run.started");
  const secret = isTranscript(start) && control.format >= 2 ? await log.secret() : undefined;
  if (secret === undefined) return given;
  const keyed = underKeyedIds(secret, events, (id) => run.entries.has(id));
  return given.map(({ event, where }, at) => ({ event: keyed[at] ?? event, where }));
}

/** Tries the events on the run as the ledger has it. */
function plan(
  events: Located[],
  run: Run,
  { control, conflicts, sizes }: History,
  counts: PublishCounts,
  { sign, log }: Connection,
): Step[] {
  const { inForce } = control;
  if (!inForce) throw new LedgerError("unavailable", "the ledger has no policy yet");
  const format = formatOf(inForce.policy);
  const kept = events.filter(({ event }) => !isPassedOver(format, event));
  if (kept.length < events.length) counts.passedOver = (counts.passedOver ?? 0) + events.length - kept.length;
  let bytes = sizes.get(run.id)?.logged ?? 0;
  const asOf = importsAsOf();
  const overtaken = overtakenIn(
    run,
    kept.map(({ event }) => event),
  );
  return kept.flatMap(({ event: given, where }) => {
    const event = acceptanceAsOf(format, asOf(format, given));
    requireFormat(format, event, where);
    const unsigned = sign?.(event, inForce.policy);
    if (unsigned) throw new LedgerError("invalid-event", `${where}: impersonation: the event ${unsigned}`);
    const isRepeat = isRestated(run, event);
    if (!isRepeat && overtaken.has(given)) {
      counts.overtaken = (counts.overtaken ?? 0) + 1;
      return [];
    }
    if (isRepeat) {
      counts.repeated += 1;
      return stepFor(event, run, false);
    }
    const reading = readable(event);
    const applied = run.apply(event, reading, { position: 0, loggedAt: undefined, inForce });
    if ("why" in applied) throw new LedgerError("invalid-event", `${where}: the event ${applied.why}`);
    if (applied.status === "taken") {
      const { length } = log.encode(event);
      bytes += length;
      const tooMuch = !isClosing(event, length) && overLimit(run.id, { events: run.seq, bytes });
      if (tooMuch) throw new LedgerError("invalid-event", `${where}: ${tooMuch}`);
    }
    const conflicting = applied.status === "conflicting" && !conflicts.has(reading.hash);
    if (conflicting) conflicts.add(reading.hash);
    const append = applied.status === "taken" || conflicting;
    counts[append ? "appended" : "repeated"] += 1;
    counts.conflicting += Number(conflicting);
    return stepFor(event, run, append);
  });
}

async function carryOut(
  { connection, writer, timeoutMs }: Sender,
  steps: Step[],
  counts: PublishCounts,
): Promise<void> {
  const awaited = new Set<string>();
  let batch: RunEvent[] = [];
  const send = (): Promise<void> => {
    const events = batch;
    batch = [];
    return writer.send(events, { fit: true });
  };
  for (const { event, append, awaitOutcome } of steps) {
    if (append) batch.push(event);
    if (awaitOutcome && !awaited.has(event.id)) {
      awaited.add(event.id);
      const name = { run: event.run, handoff: event.id };
      const { status } = await connection.waitFor(name, "decided", { act: send, timeoutMs });
      counts[status.state === "refused" ? "refused" : "sealed"] += 1;
    } else if (batch.length >= EVENTS_AT_ONCE) {
      await send();
    }
  }
  await send();
}

/** Nothing is appended unless every event would be taken. After a failure, the same call finishes the job. */
export async function publishEvents(
  sender: Sender,
  backend: Backend,
  events: Located[],
): Promise<PublishCounts> {
  const byRun = groupBy(events, ({ event }) => event.run);
  const counts: PublishCounts = {
    runs: byRun.size,
    appended: 0,
    repeated: 0,
    conflicting: 0,
    sealed: 0,
    refused: 0,
  };
  const plans: Step[][] = [];
  for (const [partition, runs] of groupBy(byRun.keys(), (run) => backend.log.partitionOf(run))) {
    const history = await readHistory(backend, partition, runs);
    for (const [id, run] of history.runs) {
      if (history.control.custody.isErased(id)) {
        counts.erased = (counts.erased ?? 0) + 1;
        continue;
      }
      const given = byRun.get(id) ?? [];
      const logged = sender.plainIds ? given : await asLogged(backend, given, run, history);
      plans.push(plan(logged, run, history, counts, sender.connection));
    }
  }
  const queue = plans.values();
  let failure: unknown;
  const work = async (): Promise<void> => {
    for (const steps of queue) {
      await carryOut(sender, steps, counts).catch((error) => {
        failure ??= error;
      });
      if (failure) return;
    }
  };
  await Promise.all(Array.from({ length: RUNS_AT_ONCE }, work));
  if (hasCode(failure, "timeout") || hasCode(failure, "unconfirmed")) {
    throw new LedgerError(
      failure.code,
      `${failure.message} (the same command again adds only what is missing)`,
    );
  }
  if (failure) throw failure;
  return counts;
}
