import type { Remainder } from "../../archiver/vault.js";
import type { Backend } from "../../storage/backend.js";

export const statedRemainders = (all: Remainder[]): { where: string; until: string | null }[] =>
  [...new Map(all.map((it) => [it.where, it])).values()].map(({ where, until }) => ({
    where,
    until: until === undefined ? null : new Date(until).toISOString(),
  }));

export const describeRemainders = (all: Remainder[]): string[] =>
  statedRemainders(all).map(({ where, until }) =>
    until ? `${where}: until ${until}, if the broker looks every five minutes, as by default` : where,
  );

export function unreachableCopies(kind: Backend["kind"]): string[] {
  return [
    "envelopes that agents were given, what they sent to their models, and transcripts that were imported",
    "backups, bundles and replays that were made earlier; restoring such a backup brings the text back",
    "an index that --index did not name, such as a gateway's own, until its indexer reads the warrant; and what webhooks and feeds have sent",
    "the services' own logs, which may name a run",
    kind === "kafka"
      ? "other consumers' and mirrors' copies of the topics, Redis's replicas' files, and older versions in a versioned bucket"
      : "snapshots of the disk, and blocks that the file system has not used again",
  ];
}
