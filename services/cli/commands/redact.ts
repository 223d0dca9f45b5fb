import { mainText } from "../../analysis/explain/mention.js";
import { readRun } from "../../engine/history.js";
import { noSuchRun } from "../../engine/scoped-scan.js";
import { pause } from "../../io/waiting.js";
import type { Entry } from "../../ledger/entry.js";
import { LedgerError } from "../../ledger/errors.js";
import { isRedactable } from "../../ledger/events.js";
import { sealOf } from "../../ledger/handoffs.js";
import { quote } from "../../ledger/names.js";
import { isPrincipal } from "../../ledger/policy.js";
import { within } from "../../ledger/ranges.js";
import type { Run } from "../../ledger/run.js";
import { withBackend } from "../../runtime/open-backend.js";
import { openLedger } from "../../runtime/open-ledger.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import type { Backend } from "../../storage/backend.js";
import { plural, print, Refused, warn } from "../output.js";

interface Options extends LedgerSettings {
  why: string;
  by: string;
  timeout?: number;
}

const POLL_MS = 100;
/** A shorter text turns up elsewhere by chance. */
const SHORTEST_COPY = 12;
const MOST_COPIES = 10;

async function findItem(
  backend: Backend,
  runId: string,
  id: string,
  by: string,
): Promise<{ run: Run; item: Entry }> {
  const { run, control } = await readRun(backend, runId);
  if (run.seq === 0 || !control.inForce) throw noSuchRun(runId);
  const item = run.entries.get(id);
  if (!item) throw new LedgerError("not-found", `run ${quote(runId)} has no event ${quote(id)}`);
  if (!isRedactable(item.type)) throw new Refused(`${quote(id)} is a ${item.type}, which cannot be redacted`);
  if (!isPrincipal(control.inForce.policy, by)) {
    throw new Refused(`only a principal may redact, and ${quote(by)} is not one; name one with --by`);
  }
  return { run, item };
}

/** Returns how many envelopes had delivered the item, once no stored one holds its text. */
async function awaitEnvelopes(
  { log, state }: Backend,
  run: Run,
  item: Entry,
  seconds: number,
): Promise<number> {
  const holders = run.handoffs.all.filter((it) => within([item], sealOf(it)?.included ?? []).length > 0);
  const partition = log.partitionOf(run.id);
  const redaction = [...run.entries.values()][item.redactedAt - 1] as Entry;
  const deadline = Date.now() + seconds * 1000;
  for (const { id: handoff } of holders) {
    const mayHoldText = async (): Promise<boolean> => {
      // A projector that is taking over shows no envelope, though the old one is still stored.
      if ((await state.locate(partition, [])).offset <= redaction.position) return true;
      const stored = await state.handoff({ partition, run: run.id, handoff });
      const items = Object.values(JSON.parse(stored?.envelope ?? "{}")).flat() as ({ seq?: number } | null)[];
      return items.some((it) => it?.seq === item.seq && !("redacted" in it));
    };
    while (await mayHoldText()) {
      if (Date.now() > deadline) {
        const stale = `the stored envelope ${quote(handoff)} may still hold the text`;
        throw new LedgerError("timeout", `the redaction is logged, but ${stale}; is a projector running?`);
      }
      await pause(POLL_MS);
    }
  }
  return holders.length;
}

function warnOfWhatStays(run: Run, { event, outline }: Entry): void {
  if (!event) return;
  const field = ["uri", "resource"].find((name) => outline[name] !== undefined);
  if (field) warn(`its ${field} is structure, and is still shown`);
  if (!event.salt)
    warn("it was logged with no salt, so a right guess at its text can be confirmed from its hash");
  const text = JSON.stringify(mainText(event)).slice(1, -1);
  if (field || text.length < SHORTEST_COPY) return;
  const copies = [...run.entries.values()].filter(
    (other) => other.redactedAt > run.seq && JSON.stringify(other.event).includes(text),
  );
  for (const { type, id } of copies.slice(0, MOST_COPIES)) {
    warn(
      `the same text is in the ${type} ${quote(id)}${isRedactable(type) ? "" : ", which cannot be redacted"}`,
    );
  }
  if (copies.length > MOST_COPIES) warn(`and in ${plural(copies.length - MOST_COPIES, "more event")}`);
}

export async function redact(options: Options, runId: string, id: string): Promise<void> {
  const { why, by, timeout = 30 } = options;
  if (why.trim() === "") throw new LedgerError("invalid-input", "--why must give a reason");
  // As a reader first, so that a mistyped ledger is not created.
  await withBackend(options, "read", async (backend) => {
    const before = await findItem(backend, runId, id, by);
    const isNew = before.item.redactedAt > before.run.seq;
    const ledger = await openLedger(options);
    try {
      if (isNew) await ledger.append([{ type: "redaction", run: runId, actor: by, target: id, why }]);
      const { run, item } = await findItem(backend, runId, id, by);
      if (item.redactedAt > run.seq)
        throw new Refused(`the redaction had no effect; "handoff audit" says why`);
      const envelopes = await awaitEnvelopes(backend, run, item, timeout);
      await print(
        `${isNew ? "Redacted" : "Already redacted:"} the ${item.type} ${quote(id)}, which ` +
          `${plural(envelopes, "envelope")} had delivered. Its bytes stay in the log itself.`,
      );
      warnOfWhatStays(run, item);
    } finally {
      await ledger.close();
    }
  });
}
