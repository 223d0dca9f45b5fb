import { heldAt } from "../../analysis/explain/deliveries.js";
import { mention } from "../../analysis/explain/mention.js";
import type { ViolationDetail, Violations } from "../../console/answers.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { isUnderAny, quote } from "../../ledger/names.js";
import type { Log } from "../../storage/log.js";
import { authorityOf, conflictAt, named } from "./evidence.js";
import { pageOf, searchFor } from "./paging.js";
import { FLAG_KEY, flagOf, type Published } from "./published.js";
import type { ConsoleSources } from "./sources.js";
import type { Story } from "./stories.js";
import { handoffNamedBy } from "./timeline.js";

type Place = ViolationDetail["place"];

export async function violationsOf(
  published: Published,
  query: { q: string; code?: string | undefined; page: number },
): Promise<Violations> {
  const matches = searchFor(query.q);
  const flags = (await published.violations()).all.filter((it) => matches(it.words)).map((it) => it.flag);
  const counts = new Map<string, number>();
  for (const { code } of flags) counts.set(code, (counts.get(code) ?? 0) + 1);
  return {
    codes: Array.from(counts, ([code, count]) => ({ code, count })).sort((a, b) => b.count - a.count),
    found: pageOf(query.code ? flags.filter(({ code }) => code === query.code) : flags, query.page),
  };
}

async function inStory(
  log: Log,
  story: Story,
  key: string,
  place: Place,
): Promise<ViolationDetail | undefined> {
  const { run, flags, entries } = story;
  const flag = flags.find((it) => flagOf(it.flag).key === key)?.flag;
  if (!flag) return undefined;
  const entry = flag.seq === null ? undefined : entries[flag.seq - 1];
  const own = entry && handoffNamedBy(entry);
  const held = entry && heldAt(run, entry.actor, entry.seq).at(-1)?.handoff;
  const first = flag.code === "conflicting-event" ? run.entries.get(flag.event ?? "") : undefined;
  return {
    flag: flagOf(flag),
    place,
    subject: entry && mention(entry),
    related: flag.related.map((id) => named(story, entry, id)),
    authority: entry && flag.family === "authority" ? authorityOf(story, entry) : undefined,
    conflict: first && (await conflictAt(log, place, first)),
    handoff: (own === undefined ? held : run.handoffs.get(own))?.id,
  };
}

async function runAt(log: Log, { partition, offset }: Place): Promise<string | undefined> {
  if (partition >= log.created.partitions || offset >= (await log.end(partition))) return undefined;
  for await (const { records } of log.read(partition, offset, offset + 1))
    return records[0]?.key || undefined;
  return undefined;
}

export async function violationOf(sources: ConsoleSources, key: string): Promise<ViolationDetail> {
  const absent = new LedgerError("not-found", `there is no violation ${quote(key)}`);
  const [, partition, offset] = FLAG_KEY.exec(key) ?? [];
  if (!partition || !offset) throw absent;
  const place = { partition: Number(partition), offset: Number(offset) };
  const run = await runAt(sources.backend.log, place);
  const judged =
    run &&
    isUnderAny(sources.runs, run) &&
    (await sources.stories
      .read(run, (story) => inStory(sources.backend.log, story, key, place))
      .catch((error) => (hasCode(error, "not-found") ? undefined : Promise.reject(error))));
  if (judged) return judged;
  // An unreadable record, a policy or a rewritten history is part of no run's story.
  const flag = (await sources.published.violations()).all.find((it) => it.flag.key === key)?.flag;
  if (!flag) throw absent;
  return { flag, place, subject: undefined, related: [], authority: undefined, handoff: undefined };
}
