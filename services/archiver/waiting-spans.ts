// The spans of a live trace hold its run's text until they are logged, and for up to a minute after that.
import { runTag } from "../ledger/custody.js";
import type { Backend } from "../storage/backend.js";
import type { RawRecord } from "../storage/log.js";
import { sweep } from "../storage/spans.js";

export type SpanKeeper = Pick<Backend, "log" | "spans">;

/** The runs that these rows are the outlines of. An erased row has no key. */
export const tagsOfRows = ({ log }: SpanKeeper, rows: RawRecord[]): string[] =>
  [...new Set(rows.flatMap(({ key }) => key ?? []))].map((run) => runTag(log.created.ledger, run));

export async function dropSpans(
  { log, spans }: SpanKeeper,
  partition: number,
  tags: string[],
): Promise<void> {
  const gone = new Set(tags);
  await sweep(spans, partition, ({ key }) => key !== null && !gone.has(runTag(log.created.ledger, key)));
}
