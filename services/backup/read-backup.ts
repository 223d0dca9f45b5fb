// Opens a backup, and proves it whole before anything is restored from it.
import { join } from "node:path";
import { RECORDS_AT_ONCE, type Reader, readRecords, slices } from "../engine/records.js";
import { authenticate, collectFeed } from "../evidence/checkpoint-store.js";
import { PartitionTree } from "../evidence/partition-tree.js";
import { readText } from "../io/text-file.js";
import { requireKnownFormat } from "../ledger/control.js";
import { hasCode, LedgerError } from "../ledger/errors.js";
import { digestOf, sha256Hex } from "../ledger/format/canonical.js";
import { describeProblem, problemsIn } from "../ledger/problems.js";
import { Archive } from "../storage/archive/archive.js";
import { FolderStore } from "../storage/archive/folder-store.js";
import type { Restorable } from "../storage/backend.js";
import { homeOf } from "../storage/partitioner.js";
import { decodeRow } from "../storage/rows.js";
import { FEEDS, feedSchema, MANIFEST, type Manifest, manifestSchema } from "./manifest.js";

async function readManifest(folder: string): Promise<Manifest> {
  const file = join(folder, MANIFEST);
  const text = await readText(file).catch((error) => {
    throw new LedgerError("invalid-input", `${error.message}; "handoff backup" writes that file last`);
  });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new LedgerError("invalid-input", `${file}:1: not JSON`);
  }
  const [problem] = problemsIn(manifestSchema, value, "keep");
  if (problem) throw new LedgerError("invalid-input", `${file}:1: ${describeProblem(problem)}`);
  const manifest = manifestSchema.parse(value);
  requireKnownFormat(manifest.created.format);
  if (manifest.secret && sha256Hex(manifest.secret.value) !== manifest.secret.sha256)
    throw new LedgerError("invalid-input", `${file}:1: field "secret" does not match its hash`);
  if (manifest.partitions.length === manifest.created.partitions) return manifest;
  throw new LedgerError(
    "invalid-input",
    `${file}:1: field "partitions" does not have one entry for each partition`,
  );
}

async function open(folder: string): Promise<Restorable & { records: number }> {
  const manifest = await readManifest(folder);
  const { created, partitions, isLockedOut, secret } = manifest;
  const archive = new Archive(new FolderStore(folder, "backup"), created.ledger);
  const feeds: Restorable["feeds"] = new Map();
  for (const feed of FEEDS)
    feeds.set(feed, await archive.catalog(0).readJson(`${feed}.json`, feedSchema, manifest.feeds[feed]));
  const { checkpoints } = authenticate([
    collectFeed(new Map(feeds.get("checkpoints")?.map(({ key, text }) => [key, text]))),
  ]);
  const reader: Reader = {
    created,
    partitionOf: (run) => homeOf(run, created.partitions),
    decode: async (partition, records) => records.map((record) => decodeRow(partition, record)),
  };
  const read: Restorable["read"] = (partition, from) =>
    archive.read({ partition, from, to: partitions[partition]?.end ?? 0 });
  let isPlain = true;
  for (const [partition, { size, root }] of partitions.entries()) {
    const tree = new PartitionTree({ ledger: created.ledger, partition }, checkpoints);
    for await (const { records } of read(partition, 0))
      for (const slice of slices(records, () => RECORDS_AT_ONCE))
        for (const record of await readRecords(reader, partition, slice)) {
          tree.add(record);
          isPlain &&= record.state === "whole";
        }
    const fault = tree.shortfall ?? tree.contradiction;
    const isItsOwn = digestOf({ ...created, partition }) === digestOf(tree.control.state.created ?? {});
    if (fault || tree.size !== size || tree.head.root !== root || !isItsOwn)
      throw new LedgerError(
        "halted",
        fault?.message ?? `partition ${partition} is not what ${join(folder, MANIFEST)} says`,
      );
  }
  const records = partitions.reduce((sum, { size }) => sum + size, 0);
  const ends = partitions.map(({ end }) => end);
  return {
    id: digestOf({ created, partitions }),
    created,
    ends,
    isLockedOut,
    secret: secret?.value,
    isPlain,
    feeds,
    read,
    records,
  };
}

export function readBackup(folder: string): Promise<Restorable & { records: number }> {
  return open(folder).catch((error) => {
    if (!hasCode(error, "halted")) throw error;
    throw new LedgerError(
      "invalid-input",
      `the backup is damaged, and nothing was restored: ${error.message}`,
    );
  });
}
