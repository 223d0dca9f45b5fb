// Where checkpoints are kept: the ledger's feed, and a folder that can live elsewhere.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { readText } from "../io/text-file.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { sha256Hex } from "../ledger/format/canonical.js";
import {
  checkpointText,
  type Origin,
  originOf,
  parseCheckpoint,
  parseOrigin,
} from "../ledger/format/checkpoint.js";
import { parseNote, signerOf, signNote } from "../ledger/format/note.js";
import { parseVerifierKey, type Signer } from "../ledger/format/signature.js";
import { quote } from "../ledger/names.js";
import type { Log } from "../storage/log.js";

const SLOTS_PER_DOUBLING = 8;

export interface Head extends Origin {
  size: number;
  root: string;
}

export interface Checkpoint extends Head {
  /** The verifier key under which it was signed. */
  signer: string;
}

/** Notes as they were found, and the keys that came with them. Nothing here has been checked. */
export interface Collected {
  notes: { where: string; text: string }[];
  keys: string[];
}

export interface Authenticated {
  checkpoints: Checkpoint[];
  faults: { where: string; why: string }[];
}

/** A checkpoint replaces the one before it in its slot, so their number grows with the logarithm of the log. */
function slotOf(size: number): number {
  let step = 1;
  while (size >= step * SLOTS_PER_DOUBLING * 2) step *= 2;
  return size - (size % step);
}

function signCheckpoint(head: Head, signer: Signer): string {
  return signNote(checkpointText({ ...head, origin: originOf(head) }), signer);
}

export function publishCheckpoint(log: Log, head: Head, signer: Signer): Promise<void> {
  const key = `${originOf(head)} ${slotOf(head.size)} ${signer.verifierKey}`;
  return log.publish("checkpoints", [{ key, text: signCheckpoint(head, signer) }]);
}

async function replaceFile(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  await writeFile(draft, text, { flush: true });
  await rename(draft, path);
}

export async function fileSignerKey(folder: string, { id, verifierKey }: Signer): Promise<void> {
  await mkdir(folder, { recursive: true });
  await replaceFile(join(folder, `signer-${id}.pub`), `${verifierKey}\n`);
}

export async function fileCheckpoint(folder: string, head: Head, signer: Signer): Promise<void> {
  // The key goes with each one, since the folder may have been moved away since the last.
  await fileSignerKey(folder, signer);
  const series = sha256Hex(`${head.ledger}\n${signer.verifierKey}`).slice(0, 8);
  const name = `partition-${head.partition}-${String(slotOf(head.size)).padStart(12, "0")}-${series}`;
  await replaceFile(join(folder, `${name}.checkpoint`), signCheckpoint(head, signer));
}

export function collectFeed(feed: Map<string, string>): Collected {
  return {
    notes: [...feed].map(([key, text]) => ({ where: `<published checkpoint ${quote(key)}>`, text })),
    keys: [...feed.keys()].flatMap((key) => key.split(" ")[2] ?? []),
  };
}

export async function collectFolder(folder: string): Promise<Collected> {
  const names = await readdir(folder).catch((error) => {
    const cause = error.code === "ENOENT" ? "no such folder" : messageOf(error);
    throw new LedgerError("invalid-input", `${folder}: cannot be read: ${cause}`);
  });
  const collected: Collected = { notes: [], keys: [] };
  for (const name of names.sort().filter((it) => /^[^.].*\.(checkpoint|pub)$/.test(it))) {
    const where = join(folder, name);
    // What cannot be read is reported as no checkpoint, and does not hide what the others prove.
    const text = await readText(where).catch(() => "");
    if (name.endsWith(".pub")) collected.keys.push(text.trim());
    else collected.notes.push({ where, text });
  }
  return collected;
}

/** Without `pinned`, it trusts the keys that came with the notes. */
export function authenticate(sources: Collected[], pinned?: readonly string[]): Authenticated {
  const keys = pinned ?? [...new Set(sources.flatMap((it) => it.keys))].filter(parseVerifierKey);
  const checkpoints: Checkpoint[] = [];
  const faults: Authenticated["faults"] = [];
  const seen = new Set<string>();
  for (const { where, text } of sources.flatMap((it) => it.notes)) {
    if (seen.has(text)) continue;
    seen.add(text);
    const note = parseNote(text);
    const head = note && parseCheckpoint(note.text);
    const origin = head && parseOrigin(head.origin);
    const signer = note && signerOf(note, keys);
    if (!head || !origin) faults.push({ where, why: "is not a ledger's checkpoint" });
    else if (signer) checkpoints.push({ ...origin, size: head.size, root: head.root, signer });
    else faults.push({ where, why: `has no good signature under a ${pinned ? "pinned" : "known"} key` });
  }
  return { checkpoints, faults };
}
