// What a redaction does to its run.
import type { Custody } from "./custody.js";
import { type Breach, type Entry, hasText } from "./entry.js";
import type { EventOf } from "./events.js";
import { isRedactable } from "./item-types.js";
import { LEDGER_ACTOR, quote } from "./names.js";
import { withPieces } from "./pieces.js";
import { isPrincipal, type Policy } from "./policy.js";
import { keptMs } from "./retention.js";

/** As much of a run as this needs. */
interface Run {
  readonly id: string;
  readonly entries: ReadonlyMap<string, Entry>;
  readonly start: { event: EventOf<"run.started"> } | undefined;
  readonly seq: number;
  readonly finishedAt: number;
}

type Redacting = { breach?: Breach<"unauthorised-change">; redacted?: Entry[] };

/** Why a redaction of this format cannot take the event's text, if it cannot. */
export function whyKept(target: Entry, format: number): string | undefined {
  const { type } = target;
  if (!isRedactable(type, format)) return `a ${type} cannot be redacted`;
  return hasText(target, "forbids") && type === "constraint"
    ? "a constraint with a ban cannot be redacted, since the ban would go with its text"
    : undefined;
}

/** A constraint that still binds is no history, so it stays while its run is open. */
export function canExpire(run: Run, entry: Entry): boolean {
  const binds = entry.type === "constraint" && entry.closedAt > run.seq && run.finishedAt > run.seq;
  return !entry.isRedacted() && !binds && whyKept(entry, 2) === undefined;
}

function cover(targets: Entry[], redaction: Entry): Redacting {
  for (const covered of targets.flatMap(withPieces)) covered.redaction ??= redaction;
  return { redacted: targets };
}

export function redact(
  run: Run,
  entry: Entry,
  { target: id, through }: EventOf<"redaction">,
  { policy, custody }: { policy: Policy; custody: Custody | undefined },
): Redacting {
  const refuse = (why: string): Redacting => ({
    breach: { code: "unauthorised-change", why, related: [id] },
  });
  const target = run.entries.get(id);
  const hold = custody?.holdOn(run.id, run.start?.event.labels, entry.position);
  if (entry.actor === LEDGER_ACTOR) {
    // It only notes what an audit found while the text was there.
    if (!through) return target?.isRedacted() ? {} : refuse("the ledger redacts only what has expired");
    const age = (entry.loggedAt ?? 0) - (target?.loggedAt ?? Infinity);
    if (!target || age < keptMs(policy, "text")) return refuse("the policy still keeps that text");
    const expired = [...run.entries.values()].filter((it) => it.seq <= target.seq && canExpire(run, it));
    return hold ? {} : cover(expired, entry);
  }
  if (!isPrincipal(policy, entry.actor)) return refuse("only a principal may redact");
  if (!target) return {};
  const why = whyKept(target, entry.format) ?? (hold && `the hold ${quote(hold.id)} covers the run`);
  return why ? refuse(why) : cover([target], entry);
}
