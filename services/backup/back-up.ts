// Writes a backup. The ledger is only read, and may be in use.
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { copyOn } from "../archiver/copy.js";
import { authenticate, collectFeed } from "../evidence/checkpoint-store.js";
import { PartitionTree } from "../evidence/partition-tree.js";
import { unwarranted } from "../evidence/unwarranted.js";
import type { Progress } from "../evidence/verify-log.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { sha256Hex } from "../ledger/format/canonical.js";
import { Archive } from "../storage/archive/archive.js";
import { FolderStore } from "../storage/archive/folder-store.js";
import type { Backend } from "../storage/backend.js";
import { MANIFEST, type Manifest } from "./manifest.js";

async function write(backend: Backend, store: FolderStore, progress: Progress): Promise<Manifest> {
  const { log } = backend;
  const { type, ledger, format, partitions: count } = log.created;
  const archive = new Archive(store, ledger);
  // First, since a checkpoint that is signed after the log's end was read would look like a truncation.
  const signed = await log.published("checkpoints");
  const { checkpoints } = authenticate([collectFeed(signed)]);
  const ends = await Promise.all(Array.from({ length: count }, (_, partition) => log.end(partition)));
  const violations = await log.published("violations");
  const total = ends.reduce((sum, end) => sum + end, 0);
  const partitions: Manifest["partitions"] = [];
  let done = 0;
  for (const [partition, end] of ends.entries()) {
    const tree = new PartitionTree({ ledger, partition }, checkpoints);
    const head = await archive.head(partition);
    const segments = await copyOn({
      log,
      archive,
      head,
      tree,
      end,
      reached: (offset) => progress(done + offset, total),
    });
    const fault = tree.shortfall ?? tree.contradiction ?? (await unwarranted(log, tree));
    if (fault)
      throw new LedgerError("halted", `nothing was backed up; run "handoff verify". ${fault.message}`);
    if (await unwarranted(log, tree, end))
      throw new LedgerError(
        "unavailable",
        "records were erased while they were copied, so nothing was backed up; try again",
      );
    await archive.catalog(partition).commit(head, segments, undefined);
    partitions.push({ end, size: tree.size, root: tree.head.root });
    done += end;
  }
  const putFeed = async (feed: string, entries: Map<string, string>): Promise<string> => {
    const bytes = Buffer.from(JSON.stringify(Array.from(entries, ([key, text]) => ({ key, text }))));
    await store.put(`${feed}.json`, bytes);
    return sha256Hex(bytes);
  };
  const secret = await log.secret();
  const manifest: Manifest = {
    backup: 1,
    takenAt: new Date().toISOString(),
    created: { type, ledger, format, partitions: count },
    isLockedOut: backend.isRelease1LockedOut(),
    secret: secret === undefined ? undefined : { value: secret, sha256: sha256Hex(secret) },
    partitions,
    feeds: {
      checkpoints: await putFeed("checkpoints", signed),
      violations: await putFeed("violations", violations),
    },
  };
  // Last, so that a folder without it is no backup.
  await store.put(MANIFEST, Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`));
  return manifest;
}

/** A failure leaves nothing behind. */
export async function backUp(backend: Backend, out: string, progress: Progress): Promise<Manifest> {
  const refuse = (error: unknown) =>
    Promise.reject(new LedgerError("invalid-input", `${out}: cannot be written: ${messageOf(error)}`));
  const made = await mkdir(out, { recursive: true, mode: 0o700 }).catch(refuse);
  if ((await readdir(out).catch(refuse)).length > 0)
    throw new LedgerError("invalid-input", `${out}: the folder is not empty`);
  try {
    return await write(backend, new FolderStore(out, "backup"), progress);
  } catch (error) {
    const written = made ? [made] : (await readdir(out)).map((name) => join(out, name));
    for (const path of written) await rm(path, { recursive: true, force: true }).catch(() => {});
    throw error;
  }
}
