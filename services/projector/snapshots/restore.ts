// Fills an empty state store from the snapshots topic. Open runs become pending, and so are built; the rest are retired.
import { type ProjectorSaved, parseSnapshot, savedIn } from "../../engine/progress.js";
import { recordAt } from "../../engine/records.js";
import { spansWithin } from "../../engine/spans.js";
import { messageOf } from "../../ledger/errors.js";
import type { Range } from "../../ledger/ranges.js";
import type { RawRecord } from "../../storage/log.js";
import { Fenced, type RunChange, type StoredOwnership } from "../../storage/state.js";
import { isTombstone, type Marker, parseKey, parseMarker, parseStub } from "./format.js";
import type { PublisherSetup } from "./publisher.js";

const RUNS_AT_ONCE = 2000;

const reachOf = (spans: Range[] = []): number => spans.at(-1)?.[1] ?? -1;

/** By token, the markers that together cover the log from its start, each reaching further than the last. */
async function readChain(
  { backend: { log }, snapshots, partition }: PublisherSetup,
  tombstones: Map<string | null, number>,
): Promise<Map<string, Marker>> {
  const latest = new Map<string, RawRecord>();
  for await (const records of snapshots.read(partition))
    for (const record of records) {
      const { token, tag } = parseKey(record);
      if (tag === undefined) latest.set(token, { ...record, bytes: Buffer.from(record.bytes) });
      else if (isTombstone(record)) tombstones.set(record.key, record.offset);
    }
  const markers = [...latest].map(([token, record]) => [token, parseMarker(record)] as const);
  const end = markers.length > 0 ? await log.end(partition) : 0;
  const chain = new Map<string, Marker>();
  let reach = 0;
  for (const [token, marker] of markers.sort(([, a], [, b]) => a.from - b.from || b.to - a.to)) {
    const { ledger, from, to, last } = marker;
    if (ledger !== log.created.ledger || from > reach || to <= reach || to > end || last.offset >= end)
      continue;
    const record = await recordAt(log, partition, last.offset);
    if (record?.state !== "erased" && record?.loggedAt !== last.loggedAt) continue;
    chain.set(token, marker);
    reach = to;
  }
  return chain;
}

/** Of a run's stubs, the one that reaches furthest stands. */
async function storeStubs(stored: StoredOwnership, changes: RunChange[]): Promise<void> {
  const known = await stored.stubs(changes.map(({ run }) => run));
  const furthest = new Map<string, RunChange>();
  for (const [index, change] of changes.entries()) {
    const rival = furthest.get(change.run) ?? known[index];
    if (reachOf(change.spans) >= reachOf(rival?.spans)) furthest.set(change.run, change);
  }
  await stored.commit({
    offset: 0,
    ready: false,
    snapshot: undefined,
    runs: [...furthest.values()],
    handoffs: [],
  });
  for (const { run, pendingFrom } of furthest.values()) {
    if (pendingFrom === undefined) stored.pending.delete(run);
    else stored.pending.set(run, pendingFrom);
  }
}

async function restoreFrom(setup: PublisherSetup, stored: StoredOwnership): Promise<void> {
  const { snapshots, partition, logger } = setup;
  const tombstones = new Map<string | null, number>();
  const chain = await readChain(setup, tombstones);
  const newest = [...chain.values()].at(-1);
  if (!newest) return;
  const { to: offset } = newest;
  const position = await snapshots.end(partition);
  for await (const records of snapshots.read(partition)) {
    const changes = records.flatMap((record): RunChange[] => {
      const { token, tag } = parseKey(record);
      const isErased = isTombstone(record) || record.offset < (tombstones.get(record.key) ?? -1);
      if (tag === undefined || !chain.has(token) || isErased) return [];
      const { run, ...stub } = parseStub(record);
      const spans = spansWithin(stub.spans, 0, offset);
      const pendingFrom = stub.open ? 0 : undefined;
      return spans.length > 0 ? [{ run, spans, activeAt: undefined, pendingFrom, journal: [] }] : [];
    });
    while (changes.length > 0) await storeStubs(stored, changes.splice(0, RUNS_AT_ONCE));
  }
  const saved: ProjectorSaved = { ...savedIn(newest.snapshot), published: { offset, position } };
  const snapshot = JSON.stringify({ ...parseSnapshot(newest.snapshot), saved });
  await stored.commit({ offset, ready: false, snapshot, runs: [], handoffs: [] });
  Object.assign(stored, { offset, snapshot });
  logger.info({ partition, offset, openRuns: stored.pending.size }, "restored from a snapshot");
}

/** Leaves the store empty if there is no whole snapshot. The worker then reads the log from its start. */
export async function restore(setup: PublisherSetup, stored: StoredOwnership): Promise<void> {
  if (stored.offset > 0) return;
  // An earlier attempt may have been cut short.
  await stored.startOver();
  try {
    await restoreFrom(setup, stored);
  } catch (error) {
    if (error instanceof Fenced) throw error;
    const fields = { partition: setup.partition, cause: messageOf(error) };
    setup.logger.warn(fields, "cannot restore from a snapshot; reading the log from its start");
    await stored.startOver();
  }
}
