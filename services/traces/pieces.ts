// A piece is the spans of one trace that came in one request. It is stored gzipped, in as many records as that takes.
// A record is a line of JSON, the `Header`, and then its share of the bytes.
import { randomUUID } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { Span } from "../importers/formats/otel/spans.js";
import { unpacked } from "../message-formats/json.js";
import type { Outgoing } from "../storage/log.js";

/** Half of the least that a broker takes by default. */
const RECORD_BYTES = 500 * 1024;

const header = z.object({
  piece: z.string(),
  part: z.int().min(0),
  parts: z.int().min(1).max(1000),
  /** When a gateway took it. The record's own time changes whenever a sweep copies it. */
  receivedAt: z.number(),
  /** Of its JSON, in bytes. */
  size: z.int().min(1),
  /** When the trace's root span ended, if that is among its spans. */
  rootEndedAt: z.number().optional(),
});

export type Header = z.infer<typeof header>;

export function recordsOf(run: string, spans: Span[], receivedAt: number): Outgoing[] {
  const json = Buffer.from(JSON.stringify(spans));
  const packed = gzipSync(json, { level: 1 });
  const root = spans.find(({ parent }) => parent === "");
  const [piece, parts] = [randomUUID(), Math.ceil(packed.length / RECORD_BYTES)];
  return Array.from({ length: parts }, (_, part) => {
    const line: Header = {
      piece,
      part,
      parts,
      receivedAt,
      size: json.length,
      rootEndedAt: root && root.end / 1000,
    };
    const share = packed.subarray(part * RECORD_BYTES, (part + 1) * RECORD_BYTES);
    return { key: run, bytes: Buffer.concat([Buffer.from(`${JSON.stringify(line)}\n`), share]) };
  });
}

/** Undefined for a record that no gateway wrote. */
export function partIn({ key, bytes }: Outgoing): { run: string; header: Header; share: Buffer } | undefined {
  const end = bytes.indexOf("\n");
  const { data } = header.safeParse(unpacked(bytes.toString("utf8", 0, Math.max(0, end))));
  if (!key || !data || data.part >= data.parts) return undefined;
  return { run: key, header: data, share: bytes.subarray(end + 1) };
}

export const spansIn = ({ size }: Header, shares: Buffer[]): Span[] =>
  JSON.parse(gunzipSync(Buffer.concat(shares), { maxOutputLength: size }).toString());
