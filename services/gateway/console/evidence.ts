// What a violation rests on: the ids that it names, the grants behind it, and the other side of a conflict.
import type { Link } from "../../analysis/explain/explanation.js";
import { mention } from "../../analysis/explain/mention.js";
import type { ChainLink, Named, ViolationDetail } from "../../console/answers.js";
import { readRecords } from "../../engine/records.js";
import { type Entry, NEVER, OPERATOR } from "../../ledger/entry.js";
import type { JsonObject } from "../../ledger/format/canonical.js";
import { logLine } from "../../ledger/lines.js";
import type { Log } from "../../storage/log.js";
import { standingIn } from "./standing.js";
import type { Story } from "./stories.js";

/** What an id means to the event `by`. */
export function named({ run, policies, standing }: Story, by: Entry | undefined, id: string): Named {
  const entry = run.entries.get(id);
  const policy = by && policies.get(by.id);
  const inForce = policy && standingIn(policy).find((it) => it.id === id);
  return { id, event: entry && mention(entry), standing: inForce ?? (entry ? undefined : standing.get(id)) };
}

/** Adds what had ended the grant by the time of the event `at`. */
function withEnd({ run, entries, policies }: Story, at: Entry, link: Link): ChainLink {
  const policy = policies.get(at.id);
  const isStanding = link.issuer === null;
  const grant = isStanding ? policy && run.authority.find(link.id, policy) : run.authority.issuedAs(link.id);
  const before = (seq = NEVER) => {
    const entry = seq < at.seq ? entries[seq - 1] : undefined;
    return entry && mention(entry);
  };
  if (link.state === "revoked-grant") return { ...link, endedBy: before(grant?.revokedAt) };
  if (link.state === "spent-grant") return { ...link, endedBy: before(grant?.spentAt) };
  if (link.state !== "expired-grant") return link;
  const expiresAt = grant?.expiresAt ?? NEVER;
  return expiresAt <= (at.loggedAt ?? 0)
    ? { ...link, expiresAt }
    : { ...link, endedBy: before(run.finishedAt) };
}

export function authorityOf(story: Story, entry: Entry): ViolationDetail["authority"] {
  const permission = story.permissions.get(entry.id)?.();
  if (!permission?.objection) return undefined;
  const event = entry.eventFor(OPERATOR);
  // An offending grant heads its own chain, and is drawn as the deed.
  const chain = permission.chain.slice(event?.type === "grant" ? 1 : 0).reverse();
  const cited = event?.type === "grant" ? event.parent : entry.outline.under;
  return {
    chain: chain.map((link) => withEnd(story, entry, link)),
    cited: cited !== undefined && chain.length === 0 ? named(story, entry, cited) : undefined,
    objection: permission.objection,
  };
}

/** The second record took no place in the run, so only the log has it. A redaction of the id covers both. */
export async function conflictAt(
  log: Log,
  { partition, offset }: ViolationDetail["place"],
  first: Entry,
): Promise<ViolationDetail["conflict"]> {
  let second: JsonObject | undefined;
  for await (const { records } of first.eventFor(OPERATOR) ? log.read(partition, offset, offset + 1) : []) {
    const [record] = await readRecords(log, partition, records);
    second = record?.reading.event && logLine(record.reading.event, undefined, record.loggedAt);
  }
  return { first: first.lineFor(OPERATOR), second };
}
