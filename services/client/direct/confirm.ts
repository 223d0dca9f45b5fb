// Holds an envelope against the log. The state store only says where to look.
import { readRecords, recordAt } from "../../engine/records.js";
import type { RunViews } from "../../engine/run-view.js";
import { assembleEnvelope, type Envelope } from "../../ledger/envelope.js";
import type { Seal } from "../../ledger/events.js";
import { matchesLog, matchesSeal } from "../../ledger/genuine.js";
import { sealOf } from "../../ledger/handoffs.js";
import type { Backend } from "../../storage/backend.js";
import type { HandoffName } from "../connection.js";

async function hintedSeal({ log, state }: Backend, { run, handoff }: HandoffName): Promise<Seal | undefined> {
  const partition = log.partitionOf(run);
  const { offset = -1 } = (await state.handoff({ partition, run, handoff }, true))?.status ?? {};
  if (!Number.isSafeInteger(offset) || offset < 0) return undefined;
  const raw =
    (await log.peek?.(partition, offset)) ??
    (offset < (await log.end(partition)) ? await recordAt(log, partition, offset) : undefined);
  const [record] = await readRecords(log, partition, raw ? [raw] : []);
  const event = (record?.reading.fromFormat2 ?? record?.reading)?.event;
  return event?.type === "handoff.sealed" && event.run === run && event.handoff === handoff
    ? event
    : undefined;
}

/** One record usually settles it. Otherwise the run is read. */
export async function isSealed(
  backend: Backend,
  views: RunViews,
  name: HandoffName,
  envelope: Envelope,
): Promise<boolean> {
  const hinted = await hintedSeal(backend, name);
  if (hinted && matchesSeal(envelope, hinted)) return true;
  return views.read(name.run, ({ run }) => {
    const handoff = run.handoffs.get(name.handoff);
    const seal = handoff && sealOf(handoff);
    return !!handoff && !!seal && matchesLog(envelope, assembleEnvelope(run, handoff, seal));
  });
}
