// Checks an evidence bundle with nothing but its files.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { readText } from "../io/text-file.js";
import { hasCode, LedgerError } from "../ledger/errors.js";
import { provesConsistency } from "../ledger/format/merkle-proofs.js";
import { parseNote, signerOf } from "../ledger/format/note.js";
import { type Identity, jointIdentity } from "../ledger/identity.js";
import { quote } from "../ledger/names.js";
import type { Violation } from "../ledger/violation.js";
import { BUNDLE, type Manifest, manifestSchema, manifestStatement } from "./bundle-format.js";
import { BundleFault, BundleRecords } from "./bundle-records.js";
import { type Authenticated, authenticate, type Checkpoint, collectFolder } from "./checkpoint-store.js";
import { rewritten } from "./partition-tree.js";

/** Where there is a violation, the rest is absent: nothing that the bundle says of itself can be relied on. */
export interface BundleVerdict {
  violations: Violation[];
  ledger?: string;
  run?: string | undefined;
  selection?: Manifest["selection"];
  exportedAt?: string;
  records?: number;
  /** How many of them were erased under a warrant. Absent if none was. */
  erased?: number | undefined;
  identity?: Identity;
  /** The bundle's verifier key, then those of the kept checkpoints that agree with it. */
  signers?: string[];
  /** Of the checkpoints kept elsewhere. The others are of a size that the bundle says nothing of. */
  kept?: { agreeing: number; uncompared: number } | undefined;
}

export interface Trust {
  pinned: readonly string[] | undefined;
  kept: Authenticated | undefined;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function readManifest(folder: string, { pinned }: Trust): Promise<Manifest> {
  const [file, signatureFile] = [join(folder, BUNDLE.manifest), join(folder, BUNDLE.signature)];
  const text = await readText(file);
  const note = parseNote(await readText(signatureFile));
  if (!note) throw new BundleFault(signatureFile, "It is not a signed note.");
  if (note.text !== manifestStatement(text))
    throw new BundleFault(file, "It is not the manifest that was signed.");
  const parsed = manifestSchema.safeParse(parseJson(text));
  if (!parsed.success) {
    const field = parsed.error.issues[0]?.path.join(".") || "bundle";
    throw new BundleFault(file, `The field "${field}" is missing, invalid or of a later release.`);
  }
  const { signer } = parsed.data;
  if (!signerOf(note, [signer])) throw new BundleFault(signatureFile, "The signature does not check.");
  if (pinned && !pinned.includes(signer)) {
    throw new BundleFault(
      signatureFile,
      `The bundle was signed by ${quote(signer)}, which is not a pinned key.`,
    );
  }
  return parsed.data;
}

function requireAuthentic({ faults: [fault], checkpoints }: Authenticated): Checkpoint[] {
  if (fault) throw new BundleFault(fault.where, `It ${fault.why}.`);
  return checkpoints;
}

async function checkOwnCheckpoints(folder: string, { ledger, signer, partitions }: Manifest): Promise<void> {
  const found = requireAuthentic(authenticate([await collectFolder(folder)], [signer]));
  const heads = new Set(found.map((it) => `${it.ledger} ${it.partition} ${it.size} ${it.root}`));
  const isThere = (it: Manifest["partitions"][number]) =>
    heads.has(`${ledger} ${it.partition} ${it.size} ${it.root}`);
  if (heads.size !== partitions.length || !partitions.every(isThere)) {
    throw new BundleFault(folder, "These are not the checkpoints that the manifest names.");
  }
}

async function checkPolicies(folder: string, logged: Map<string, string>): Promise<void> {
  const present = (await readdir(folder).catch(() => [])).filter((name) => !name.startsWith("."));
  for (const name of new Set([...logged.keys(), ...present])) {
    const file = join(folder, name);
    if ((await readText(file)) !== logged.get(name))
      throw new BundleFault(file, "It is not a policy as the log holds it.");
  }
}

/** Undefined if the bundle says nothing of a tree of that size. */
function agrees(kept: Checkpoint, manifest: Manifest, { roots }: BundleRecords): boolean | undefined {
  if (kept.ledger !== manifest.ledger) return false;
  const tree = manifest.partitions.find(({ partition }) => partition === kept.partition);
  if (tree?.size === kept.size) return tree.root === kept.root;
  const proof = tree?.earlier?.find(({ size }) => size === kept.size);
  if (tree && proof) return provesConsistency(proof.path, kept, tree);
  const root = roots.get(`${kept.partition}/${kept.size}`);
  return root === undefined ? undefined : root === kept.root;
}

async function check(folder: string, trust: Trust): Promise<BundleVerdict> {
  const manifest = await readManifest(folder, trust);
  const kept = trust.kept ? requireAuthentic(trust.kept) : [];
  await checkOwnCheckpoints(join(folder, BUNDLE.checkpoints), manifest);
  const records = new BundleRecords(folder, manifest);
  for (const { partition, size } of kept) records.roots.set(`${partition}/${size}`, undefined);
  await records.check();
  await checkPolicies(join(folder, BUNDLE.policies), records.policies);

  const contradicted = kept.find((it) => agrees(it, manifest, records) === false);
  if (contradicted) {
    const { size, partition, ledger } = contradicted;
    const what = `${size} records of partition ${partition} of ledger ${quote(ledger)}`;
    throw new BundleFault(
      join(folder, BUNDLE.manifest),
      `The bundle contradicts the kept checkpoint over ${what}.`,
    );
  }
  const agreeing = kept.filter((it) => agrees(it, manifest, records));
  const { ledger, run, selection, exportedAt, signer } = manifest;
  return {
    violations: [],
    ledger,
    run,
    selection,
    exportedAt,
    records: records.count,
    erased: records.gaps || undefined,
    identity: jointIdentity([records.identities.identity]),
    signers: [...new Set([signer, ...agreeing.map((it) => it.signer)])],
    kept: trust.kept && { agreeing: agreeing.length, uncompared: kept.length - agreeing.length },
  };
}

export async function verifyBundle(folder: string, trust: Trust): Promise<BundleVerdict> {
  const { events, proofs, manifest, signature } = BUNDLE;
  if (![events, proofs, manifest, signature].some((name) => existsSync(join(folder, name)))) {
    throw new LedgerError(
      "invalid-input",
      `${folder}: not a bundle's folder; "handoff export" writes one, and --ledger names a ledger`,
    );
  }
  try {
    return await check(folder, trust);
  } catch (error) {
    if (error instanceof BundleFault) {
      return { violations: [rewritten(error.message, { file: error.file, line: error.line })] };
    }
    if (!hasCode(error, "invalid-input")) throw error;
    return {
      violations: [rewritten(`The bundle is not whole: ${error.message}.`, { file: folder, line: 1 })],
    };
  }
}
