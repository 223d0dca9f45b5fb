// What may be redacted, and what a redaction leaves behind.
import type { Control } from "../ledger/control.js";
import { type Entry, hasText, OPERATOR, UNREDACTED } from "../ledger/entry.js";
import { LedgerError } from "../ledger/errors.js";
import type { EventOf } from "../ledger/events.js";
import { formatOf } from "../ledger/format/versions.js";
import { type Handoff, sealOf } from "../ledger/handoffs.js";
import { UPGRADE_HINT } from "../ledger/later-fields.js";
import { quote } from "../ledger/names.js";
import { withPieces } from "../ledger/pieces.js";
import { isPrincipal } from "../ledger/policy.js";
import { within } from "../ledger/ranges.js";
import { whyKept } from "../ledger/redactions.js";
import type { Run } from "../ledger/run.js";
import type { Redaction } from "./answers.js";
import { noSuchRun } from "./lookups.js";
import { mainText } from "./main-text.js";

/** A shorter text turns up elsewhere by chance. */
const SHORTEST_COPY = 12;
const OPENING_LENGTH = 200;

const wordsOf = ({ parts }: EventOf<"turn">): string =>
  parts.find((part) => part.kind === "text")?.text.trim() ?? "";

/** Throws where the redaction would have no effect. */
export function targetOf(
  run: Run,
  { inForce, custody }: Control,
  { actor, target }: EventOf<"redaction">,
): Entry {
  if (run.seq === 0 || !inForce) throw noSuchRun(run.id);
  const { policy } = inForce;
  const item = run.entries.get(target);
  if (!item) throw new LedgerError("not-found", `run ${quote(run.id)} has no event ${quote(target)}`);
  const forbidden = (why: string): LedgerError => new LedgerError("forbidden", why);
  if (whyKept(item, formatOf(policy))) {
    const what = hasText(item, "forbids") ? "constraint with a ban" : item.type;
    const hint = whyKept(item, 2) ? '"handoff erase" removes its whole run' : UPGRADE_HINT;
    throw forbidden(`${quote(target)} is a ${what}, which cannot be redacted; ${hint}`);
  }
  if (!isPrincipal(policy, actor))
    throw forbidden(`only a principal may redact, and ${quote(actor)} is not one`);
  const hold = custody.holdOn(run.id, run.start?.event.labels);
  if (hold)
    throw forbidden(`the hold ${quote(hold.id)} covers run ${quote(run.id)}; see "handoff hold list"`);
  return item;
}

export function handoffsThatDelivered(run: Run, items: Entry[]): Handoff[] {
  const whole = items.flatMap(withPieces).sort((a, b) => a.seq - b.seq);
  return run.handoffs.all.filter((it) => within(whole, sealOf(it)?.included ?? []).length > 0);
}

/** The derived records that quote a turn's calls or results, and still have their text. */
export function recordsQuoting(run: Run, turn: Entry): Entry[] {
  const callIds = new Set(turn.outline.parts?.flatMap(({ callId }) => callId ?? []));
  const records: Entry[] = [];
  for (const entry of callIds.size > 0 ? run.entries.values() : []) {
    if (entry.seq <= turn.seq || entry.actor !== turn.actor) continue;
    // A later call may take the same id.
    for (const { kind, callId = "" } of entry.outline.parts ?? [])
      if (kind === "call") callIds.delete(callId);
    const quotes = ["arguments", "excerpt", "command"].some((field) => hasText(entry, field));
    if (quotes && hasText(entry, "derived") && callIds.has(`${entry.outline.callId}`) && !entry.isRedacted())
      records.push(entry);
  }
  return records;
}

export function remainsOf(run: Run, item: Entry): Pick<Redaction, "stillShown" | "salted" | "copies"> {
  const event = item.isOutline ? undefined : item.eventFor(UNREDACTED);
  const stillShown = (["uri", "resource"] as const).find((field) => item.outline[field] !== undefined);
  const text = event && !stillShown ? JSON.stringify(mainText(event)).slice(1, -1) : "";
  // A transfer's note holds a turn's words without its calls, and perhaps only their start.
  const words = event?.type === "turn" ? wordsOf(event).slice(0, OPENING_LENGTH) : "";
  const quoting = new Set(recordsQuoting(run, item));
  const isCopy = (other: Entry): boolean =>
    quoting.has(other) ||
    (text.length >= SHORTEST_COPY && JSON.stringify(other.eventFor(OPERATOR) ?? null).includes(text)) ||
    (words.length >= SHORTEST_COPY && run.handoffs.get(other.id)?.note?.includes(words) === true);
  const copies = [...run.entries.values()].filter(isCopy);
  const salted = !event || Boolean(event.salt);
  return { stillShown, salted, copies: copies.map(({ type, id }) => ({ type, id })) };
}
