// The files of an evidence bundle, which `export` writes and `verify` reads. See docs/evidence.md.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { Adoption } from "../ledger/control.js";
import { count, digest, text, time } from "../ledger/fields.js";
import { sha256Hex } from "../ledger/format/canonical.js";

export const BUNDLE = {
  events: "events.jsonl",
  proofs: "proofs.jsonl",
  manifest: "manifest.json",
  signature: "manifest.sig",
  policies: "policies",
  checkpoints: "checkpoints",
} as const;

export const toBase64 = (hex: string): string => Buffer.from(hex, "hex").toString("base64");

/** Base64 in a bundle, as other tools for these trees write it. */
const treeHash = z
  .string()
  .regex(/^[A-Za-z0-9+/]{43}=$/, "must be a SHA-256 hash in base64")
  .transform((base64) => Buffer.from(base64, "base64").toString("hex"));

/** The line of `proofs.jsonl` that goes with the same line of `events.jsonl`. */
export const proofSchema = z.object({
  partition: count,
  offset: count,
  index: count,
  leaf: treeHash,
  /** Only in a bundle of some runs. A whole one is its own proof. */
  path: z.array(treeHash).optional(),
});

export const manifestSchema = z.object({
  /** 2 if it has a `selection`, which release 1 would take for the whole ledger. */
  bundle: z.literal([1, 2]),
  ledger: text,
  run: text.optional(),
  selection: z.object({ label: text.optional(), since: time.optional(), until: time.optional() }).optional(),
  exportedAt: time,
  signer: text,
  partitions: z.array(
    z.object({
      partition: count,
      size: count,
      root: treeHash,
      /** Only in a bundle of some runs: a consistency proof from each size that had a checkpoint at the export. */
      earlier: z.array(z.object({ size: count, path: z.array(treeHash) })).optional(),
    }),
  ),
  events: digest,
  proofs: digest,
});

export type Proof = z.output<typeof proofSchema>;
export type Manifest = z.output<typeof manifestSchema>;

/** What `manifest.sig` signs. Its first line is no ledger's origin, so it cannot pass for a checkpoint. */
export function manifestStatement(manifest: string): string {
  return `handoff-ledger bundle\nsha256:${sha256Hex(manifest)}\n`;
}

export function policyFile({ epoch, digest: policyDigest, policy }: Adoption): [name: string, text: string] {
  return [`epoch-${epoch}-${policyDigest.slice(7, 19)}.json`, `${JSON.stringify(policy, null, 2)}\n`];
}

/** Equals the file's own SHA-256 as it was written, and survives a change of line endings. */
export class LinesDigest {
  private readonly hash = createHash("sha256");

  add(line: string): void {
    this.hash.update(line).update("\n");
  }

  finish(): string {
    return `sha256:${this.hash.digest("hex")}`;
  }
}
