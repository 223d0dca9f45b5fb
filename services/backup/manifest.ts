// A backup is an archive of the whole log, with this file and the two feeds beside it. See docs/format.md.
import { z } from "zod";
import { count, name, text, time } from "../ledger/fields.js";

export const MANIFEST = "backup.json";
export const FEEDS = ["checkpoints", "violations"] as const;

export const feedSchema = z.array(z.object({ key: text, text }));

export const manifestSchema = z.object({
  backup: z.literal(1),
  takenAt: time,
  created: z.object({
    type: z.literal("ledger.created"),
    ledger: name,
    format: count,
    partitions: z.int().min(1).max(1000),
  }),
  /** Whether it was upgraded, so that release 1 must refuse it. */
  isLockedOut: z.boolean(),
  /** What its ids are keyed with. No checkpoint covers it, and a damaged one would make imports log all again. */
  secret: z.object({ value: text, sha256: text }).optional(),
  /** By partition. Its root is in hex. */
  partitions: z.array(z.object({ end: count, size: count, root: text })),
  /** The SHA-256 of each feed's file. */
  feeds: z.record(z.enum(FEEDS), text),
});

export type Manifest = z.infer<typeof manifestSchema>;
