// Publishes files of any size through a gateway, in as few requests as its limit on a body allows.

import { retrying } from "../../io/waiting.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { importsAsOf, isLandmark } from "../../ledger/import-hints.js";
import { acceptanceAsOf, isPassedOver, requireFormat } from "../../ledger/later-fields.js";
import { RunSizes } from "../../ledger/run-size.js";
import type { Connection, Located, PublishCounts } from "../connection.js";
import { MAX_BODY_BYTES, MAX_WAIT_MS } from "./access.js";
import type { Transport } from "./transport.js";

/** A request may hold thousands of handoffs, and the gateway limits the wait for each. */
const BUSY_MS = 30 * 60_000;
const PATIENCE_MS = 6000;

/** A part ends on a turn where it can: whether what follows a turn is in its place shows only by the next one. */
function* parts(events: Located[]): Generator<{ first: number; body: Buffer }> {
  let lines: Buffer[] = [];
  let [first, bytes, upToTurn] = [0, 0, 0];
  for (const { event } of events) {
    const line = Buffer.from(`${JSON.stringify(event)}\n`);
    while (lines.length > 0 && bytes + line.length > MAX_BODY_BYTES) {
      const count = upToTurn || lines.length;
      const body = Buffer.concat(lines.slice(0, count));
      yield { first, body };
      [lines, first, bytes, upToTurn] = [lines.slice(count), first + count, bytes - body.length, 0];
    }
    lines.push(line);
    bytes += line.length;
    if (isLandmark(event)) upToTurn = lines.length;
  }
  if (lines.length > 0) yield { first, body: Buffer.concat(lines) };
}

export async function publishThrough(
  transport: Transport,
  connection: Pick<Connection, "admit" | "sign"> & { format: number },
  given: Located[],
  timeoutMs: number,
): Promise<PublishCounts> {
  // Here and not only in the gateway, which may be of release 1 and would refuse them.
  const asOf = importsAsOf();
  const events = given
    .filter(({ event }) => !isPassedOver(connection.format, event))
    .map(({ event, where }) => ({
      event: acceptanceAsOf(connection.format, asOf(connection.format, event)),
      where,
    }));
  const sizes = new RunSizes();
  for (const { event, where } of events) {
    requireFormat(connection.format, event, where);
    const tooMuch = sizes.add(event);
    if (tooMuch) throw new LedgerError("invalid-event", `${where}: ${tooMuch}`);
    try {
      connection.admit?.(event);
    } catch (error) {
      throw hasCode(error, "forbidden")
        ? new LedgerError("invalid-event", `${where}: ${error.message}`)
        : error;
    }
    const unsigned = connection.sign?.(event);
    if (unsigned) throw new LedgerError("invalid-event", `${where}: impersonation: the event ${unsigned}`);
  }
  const runs = new Set(given.map(({ event }) => event.run)).size;
  const counts: PublishCounts = { runs, appended: 0, repeated: 0, conflicting: 0, sealed: 0, refused: 0 };
  const query = { waitMs: Math.min(Math.ceil(timeoutMs), MAX_WAIT_MS) };
  for (const { first, body } of parts(events)) {
    const send = () => transport.send<PublishCounts>("/publish", { query, body, busyMs: BUSY_MS });
    const part = await retrying(Date.now() + Math.min(PATIENCE_MS, timeoutMs), send).catch((error) => {
      if (!hasCode(error, "invalid-event")) throw error;
      const message = error.message.replace(
        /^line (\d+)/,
        (own, line) => events[first + Number(line) - 1]?.where ?? own,
      );
      if (first === 0) throw new LedgerError("invalid-event", message);
      throw new LedgerError("invalid-input", `${message}; the first ${first} events had been published`);
    });
    for (const count of ["appended", "repeated", "conflicting", "sealed", "refused"] as const)
      counts[count] += part[count];
    for (const count of ["overtaken", "erased"] as const)
      if (part[count]) counts[count] = (counts[count] ?? 0) + part[count];
  }
  return events.length < given.length ? { ...counts, passedOver: given.length - events.length } : counts;
}
