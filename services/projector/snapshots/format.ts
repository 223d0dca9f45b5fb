// What the snapshots topic holds. Each owner of a partition writes under a token of its own, so that one which has
// been fenced cannot overwrite a later stub with an earlier one.
import { z } from "zod";
import { runTag } from "../../ledger/custody.js";
import type { Outgoing, RawRecord } from "../../storage/log.js";

const offset = z.int().nonnegative();

/** Says that the stubs under its token are those of every run with a record from `from` up to `to`. */
const marker = z.object({
  ledger: z.string(),
  from: offset,
  to: offset,
  /** The last record that those stubs name. A log that was restored from a backup has another there. */
  last: z.object({ offset, loggedAt: z.number() }),
  /** What the state store held beside its offset. */
  snapshot: z.string(),
});

/** `open` is true of the run as it stood after the last of its spans, or later. */
const stub = z.object({ run: z.string(), spans: z.array(z.tuple([offset, offset])), open: z.boolean() });

export type Marker = z.infer<typeof marker>;
export type PublishedStub = z.infer<typeof stub>;

const record = (key: string, value: object): Outgoing => ({ key, bytes: Buffer.from(JSON.stringify(value)) });

export const markerRecord = (token: string, value: Marker): Outgoing => record(token, value);
/** Its key has the run's tag for a name, since the key outlasts the value when the run is erased. */
export const stubRecord = (token: string, ledger: string, value: PublishedStub): Outgoing =>
  record(`${token}:${runTag(ledger, value.run)}`, value);

export const isTombstone = ({ bytes }: RawRecord): boolean => bytes.length === 0;

/** A marker has no tag. */
export function parseKey({ key }: RawRecord): { token: string; tag?: string } {
  const colon = key?.indexOf(":") ?? -1;
  return key && colon >= 0 ? { token: key.slice(0, colon), tag: key.slice(colon + 1) } : { token: key ?? "" };
}

export const parseMarker = ({ bytes }: RawRecord): Marker => marker.parse(JSON.parse(`${bytes}`));
export const parseStub = ({ bytes }: RawRecord): PublishedStub => stub.parse(JSON.parse(`${bytes}`));
