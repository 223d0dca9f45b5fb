// Whether the policy lets a draft be published. It reads only what a redaction leaves, so the library's refusal and
// the auditor's charge agree, whatever text has gone since.
import { type Entry, hasText } from "./entry.js";
import type { EventOf } from "./events.js";
import { digestOfBytes } from "./format/canonical.js";
import { formatOf } from "./format/versions.js";
import type { LoggedCheck } from "./logged-checks.js";
import { names, quote } from "./names.js";
import type { Policy } from "./policy.js";
import type { Run } from "./run.js";

type Terms = NonNullable<Policy["publication"]>;

export interface Objection {
  /** It follows the draft's id, as in `published "d1", which has no check`. */
  why: string;
  related: string[];
}

const MOST_FLAGS_NAMED = 5;

/** Line ends and the white space around a text are its editor's doing, so they make no other draft of it. */
export function digestOfDraft(text: string): string {
  return digestOfBytes(Buffer.from(text.replace(/\r\n?/g, "\n").trim()));
}

export function publicationTerms(policy: Policy | undefined): Terms | undefined {
  return policy && formatOf(policy) >= 2 ? policy.publication : undefined;
}

export function lackingFields(finding: Entry, { fields = [] }: Terms): string[] {
  return fields.filter((it) => (it === "uncertainty" ? !finding.outline[it] : !hasText(finding, it)));
}

function flagObjection(run: Run, { event }: LoggedCheck, terms: Terms): string | undefined {
  const isStrict = terms.check === "pass";
  const stopping = event.flags.filter(({ blocks }) => blocks || isStrict);
  const open = stopping.filter(({ id }) => !run.checks.waiverOf(id));
  if (open.length > 0) {
    const named = open.slice(0, MOST_FLAGS_NAMED).map(({ id }) => quote(id));
    const more = open.length > named.length ? ` and ${open.length - named.length} more` : "";
    return `${open.some(({ blocks }) => blocks) ? "blocks it" : "asks for review"}, and no person has waived ${named.join(", ")}${more}`;
  }
  // A verdict that its flags do not account for has nothing that could be waived.
  if (event.verdict === "block" && !stopping.some(({ blocks }) => blocks)) return "blocks it";
  return event.verdict === "review" && isStrict && stopping.length === 0 ? "asks for review" : undefined;
}

/** What has become of a finding since the check read the run, if that takes its backing away. */
function fateOf(run: Run, finding: Entry, { entry, event }: LoggedCheck): string | undefined {
  if (finding.isRedacted()) return "redacted";
  const now = run.reviews.statusOf(finding, run.seq + 1);
  if (now !== "disputed" && now !== "superseded") return undefined;
  const readBefore = Math.min(entry.seq, (event.seen ?? entry.seq) + 1);
  return now === run.reviews.statusOf(finding, readBefore) ? undefined : now;
}

function findingObjection(run: Run, check: LoggedCheck, terms: Terms): Objection | undefined {
  for (const id of check.event.findings) {
    const finding = run.entries.get(id);
    const about = (why: string): Objection => ({ why: `rests on ${quote(id)}, ${why}`, related: [id] });
    if (finding?.type !== "finding" || finding.seq > check.entry.seq)
      return about("which is no earlier finding");
    const fate = fateOf(run, finding, check);
    if (fate) return about(`which has since been ${fate}`);
    const lacking = lackingFields(finding, terms);
    if (lacking.length > 0) return about(`which lacks ${lacking.map((it) => `"${it}"`).join(", ")}`);
  }
  return undefined;
}

/** As of the run's last event. The last check that counts is the one that stands. */
export function objectionToPublishing(
  run: Run,
  { draft: id, digest }: Pick<EventOf<"publication">, "draft" | "digest">,
  policy: Policy | undefined,
): Objection | undefined {
  const terms = publicationTerms(policy);
  if (!terms) return undefined;
  const draft = run.entries.get(id);
  if (draft?.type !== "draft") return { why: "which is no earlier draft of the run", related: [] };
  const { checkers } = terms;
  const check = run.checks
    .of(draft)
    .findLast(
      ({ entry: { actor } }) => actor !== draft.actor && (checkers?.some((it) => names(it, actor)) ?? true),
    );
  if (!check) {
    const who = checkers ? `${checkers.map(quote).join(" or ")}, apart from` : "anyone but";
    return { why: `which has no logged check by ${who} its drafter ${quote(draft.actor)}`, related: [] };
  }
  const own = check.entry.id;
  if (digest !== undefined && digest !== check.event.digest)
    return { why: `with other text than the check ${quote(own)} saw`, related: [own] };
  const flagged = flagObjection(run, check, terms);
  const found = flagged ? { why: flagged, related: [] } : findingObjection(run, check, terms);
  return found && { why: `but its check ${quote(own)} ${found.why}`, related: [own, ...found.related] };
}
