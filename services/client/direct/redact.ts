// Logs a redaction, and waits until no stored envelope holds the text.
import type { RunViews } from "../../engine/run-view.js";
import { pause } from "../../io/waiting.js";
import type { Entry } from "../../ledger/entry.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { quote } from "../../ledger/names.js";
import { withPieces } from "../../ledger/pieces.js";
import type { Redaction } from "../../queries/answers.js";
import { handoffsThatDelivered, recordsQuoting, remainsOf, targetOf } from "../../queries/redactions.js";
import type { Backend } from "../../storage/backend.js";
import { nothingIfSetAside } from "../errors.js";
import type { Writer } from "../writer.js";
import { requireFreeId } from "./gate.js";

const POLL_MS = 100;

/** A gateway cannot sign for a principal with keys, and then the records are reported as copies. */
function redactionsOf(
  records: Entry[],
  { run, actor, why }: EventOf<"redaction">,
  writer: Writer,
): RunEvent[] {
  try {
    return records.map(({ id }) => writer.prepare({ type: "redaction", run, actor, target: id, why }));
  } catch (error) {
    if (hasCode(error, "invalid-event")) return [];
    throw error;
  }
}

export async function redact(
  { views, backend: { log, state } }: { views: RunViews; backend: Backend },
  redaction: EventOf<"redaction">,
  { writer, timeoutMs }: { writer: Writer; timeoutMs: number },
): Promise<Redaction> {
  const { seqs, offset, handoffs, result } = await views.use(redaction.run, async (readOn) => {
    const before = await readOn();
    const { run, control } = before;
    const item = targetOf(run, control, redaction);
    const repeated = item.isRedacted();
    if (!repeated) {
      requireFreeId(before, redaction);
      await writer.send([redaction]);
      await readOn();
    }
    if (!item.redaction)
      throw new LedgerError("forbidden", 'the redaction had no effect; "handoff audit" says why');
    const records = recordsQuoting(run, item);
    if (records.length > 0) {
      await writer.send(redactionsOf(records, redaction, writer));
      await readOn();
    }
    const gone = [...withPieces(item), ...records.filter((record) => record.isRedacted())];
    const handoffs = handoffsThatDelivered(run, gone).map(({ id }) => id);
    const result = {
      type: item.type as Redaction["type"],
      repeated,
      envelopes: handoffs.length,
      ...remainsOf(run, item),
    };
    const offset = gone.reduce((last, it) => Math.max(last, it.redaction?.position ?? 0), 0);
    return { seqs: new Set<unknown>(gone.map(({ seq }) => seq)), offset, handoffs, result };
  });

  const partition = log.partitionOf(redaction.run);
  const mayHoldText = async (handoff: string): Promise<boolean> => {
    // A projector that is taking over shows no envelope, though the old one is still stored.
    if ((await state.locate(partition, [])).offset <= offset) return true;
    const stored = await state.handoff({ partition, run: redaction.run, handoff }).catch(nothingIfSetAside);
    const items = Object.values(JSON.parse(stored?.envelope ?? "{}")).flat() as ({ seq?: number } | null)[];
    return items.some((it) => it && seqs.has(it.seq) && !("redacted" in it));
  };
  const deadline = Date.now() + timeoutMs;
  for (const handoff of handoffs) {
    while (await mayHoldText(handoff)) {
      if (Date.now() > deadline) {
        const stale = `the stored envelope ${quote(handoff)} may still hold the text`;
        throw new LedgerError("timeout", `the redaction is logged, but ${stale}; is a projector running?`);
      }
      await pause(POLL_MS);
    }
  }
  return result;
}
