import { z } from "zod";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

const period = z
  .string()
  .regex(/^[1-9]\d{0,5}[smhd]$/, "must be a whole number and s, m, h or d, like 180d")
  .optional();

export const retentionSchema = z.strictObject({
  /** How long Kafka keeps its copy of what is archived. */
  log: period,
  /** After this an item shrinks to its outline. */
  text: period,
  /** A run is erased once it has had no event for this long. */
  runs: period,
});

export type Retention = z.infer<typeof retentionSchema>;

/** Infinity where the policy keeps it for ever. */
export function keptMs({ retention }: { retention?: Retention | undefined }, what: keyof Retention): number {
  const text = retention?.[what];
  return text === undefined ? Infinity : Number.parseInt(text, 10) * (UNIT_MS[text.slice(-1)] ?? Infinity);
}
