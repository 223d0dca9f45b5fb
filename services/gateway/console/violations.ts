import { heldAt } from "../../analysis/explain/deliveries.js";
import { mention } from "../../analysis/explain/mention.js";
import type { ViolationDetail } from "../../console/answers.js";
import { flagAt, isFlagHit } from "../../indexer/query/find.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { isUnderAny, quote } from "../../ledger/names.js";
import type { Log } from "../../storage/log.js";
import { authorityOf, conflictAt, named } from "./evidence.js";
import { triagedRow } from "./lists.js";
import { FLAG_KEY, flagOf } from "./published.js";
import { type ConsoleSources, fromStore } from "./sources.js";
import type { Story } from "./stories.js";
import { handoffNamedBy } from "./timeline.js";

type Place = ViolationDetail["place"];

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
  const [, partition, offset, code = ""] = FLAG_KEY.exec(key) ?? [];
  if (!partition || !offset) throw absent;
  const place = { partition: Number(partition), offset: Number(offset) };
  // A run's own page needs no index, and is then shown without its state.
  const indexed = await fromStore(
    sources.index.nearly(() => flagAt(sources.index.store, { ...place, code })),
  );
  const flag =
    indexed &&
    isFlagHit({ labels: [], under: sources.runs }, { data: indexed, runData: undefined }) &&
    triagedRow(indexed);
  const run = await runAt(sources.backend.log, place);
  const judged =
    run &&
    isUnderAny(sources.runs, run) &&
    (await sources.stories
      .read(run, (story) => inStory(sources.backend.log, story, key, place))
      .catch((error) => (hasCode(error, "not-found") ? undefined : Promise.reject(error))));
  if (judged) return { ...judged, flag: { ...(flag || {}), ...judged.flag } };
  // An unreadable record, a policy or a rewritten history is part of no run's story.
  if (!flag) throw absent;
  return { flag, place, subject: undefined, related: [], authority: undefined, handoff: undefined };
}
