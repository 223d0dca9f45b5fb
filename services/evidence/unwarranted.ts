// A record that shrinks keeps its leaf, so no checkpoint shows it. Only its warrant tells an erasure from a cover-up.
import { scanPartition } from "../engine/scan.js";
import { WarrantIndex } from "../engine/warrant-index.js";
import { isOutline } from "../ledger/format/hash.js";
import { withPieces } from "../ledger/pieces.js";
import type { Violation } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import { type PartitionTree, rewritten } from "./partition-tree.js";

async function firstBareOutline(
  log: Log,
  partition: number,
  end: number,
  runs: string[],
): Promise<number | undefined> {
  /** By run and then by id. A redaction follows its target. */
  const waiting = new Map<string, Map<string, number>>();
  const scan = scanPartition(
    log,
    { partition, end, runs },
    {
      text: "drop-text",
      event({ run, event, applied, record }) {
        const own = waiting.get(run.id) ?? new Map<string, number>();
        if (record.reading.event && isOutline(record.reading) && !run.entries.get(event.id)?.isRedacted())
          own.set(event.id, own.get(event.id) ?? record.offset);
        for (const target of (applied.status === "taken" && applied.effect.redacted) || [])
          for (const { id } of withPieces(target)) own.delete(id);
        if (own.size > 0) waiting.set(run.id, own);
        else waiting.delete(run.id);
      },
      passOver: (run) => void waiting.delete(run),
    },
  );
  for await (const _ of scan);
  return [...waiting.values()][0]?.values().next().value;
}

/** It looks for warrants up to `end`. By default that is the log's end as of now, since one may have come meanwhile. */
export async function unwarranted(
  log: Log,
  { origin, shrunk }: PartitionTree,
  end?: number,
): Promise<Violation | undefined> {
  const { partition } = origin;
  const { erased, outlined } = shrunk;
  if (erased.length + outlined.size === 0) return undefined;
  const to = end ?? (await log.end(partition));
  const gap =
    erased.length > 0 ? (await WarrantIndex.of(log, partition, to)).firstUnlisted(erased) : undefined;
  if (gap !== undefined)
    return rewritten(`The record at offset ${gap} was erased, but no warrant lists it.`, {
      partition,
      offset: gap,
    });
  const offset = outlined.size > 0 ? await firstBareOutline(log, partition, to, [...outlined]) : undefined;
  return offset === undefined
    ? undefined
    : rewritten(`The text at offset ${offset} was removed, but no valid redaction names it.`, {
        partition,
        offset,
      });
}
