// Signs and logs what the ledger or a principal orders about records.
import { randomBytes } from "node:crypto";
import { retrying } from "../io/waiting.js";
import { type Control, keysOf } from "../ledger/control.js";
import type { WarrantedRun } from "../ledger/custody.js";
import { LedgerError } from "../ledger/errors.js";
import type { EventOf, Order, RunEvent } from "../ledger/events.js";
import { hashEvent } from "../ledger/format/hash.js";
import { type Keyring, signEvent } from "../ledger/format/signature.js";
import { LEDGER_ACTOR, LEDGER_ID_PREFIX, quote } from "../ledger/names.js";
import type { Log } from "../storage/log.js";

const PATIENCE_MS = 9000;
const BATCH_BYTES = 512 * 1024;
/** As JSON. A warrant takes no further run from this size on, and one run's entry is at most three times as much. */
const WARRANT_BYTES = 200 * 1024;

/** Short, since a person types it to release a hold. */
export const newId = (): string => randomBytes(7).toString("hex");

export interface Author {
  log: Log;
  partition: number;
  control: Control;
  keys: Keyring;
}

export function requireKey({ control, keys }: Pick<Author, "control" | "keys">, actor: string) {
  const listed = control.inForce ? keysOf(control.inForce.policy, actor) : [];
  const signer = keys.among(listed);
  if (signer || listed.length === 0) return signer;
  throw new LedgerError("invalid-setting", `--keys holds no key that the policy lists for ${quote(actor)}`);
}

export async function logSigned(author: Author, records: (Order | RunEvent)[]): Promise<void> {
  const { log, partition } = author;
  const outgoing = records.map((record) => {
    const [key, actor] = "run" in record ? [record.run, record.actor] : [null, record.by];
    const signer = requireKey(author, actor);
    const signature =
      signer && signEvent(signer, { ledger: log.created.ledger, hash: hashEvent(record).hash });
    return { key, bytes: log.encode(signature ? { ...record, signature } : record) };
  });
  for (let start = 0, end = 0; start < outgoing.length; start = end) {
    for (let bytes = 0; end < outgoing.length && bytes < BATCH_BYTES; end += 1)
      bytes += outgoing[end]?.bytes.length ?? 0;
    await retrying(Date.now() + PATIENCE_MS, () => log.append(partition, outgoing.slice(start, end)));
  }
}

type Terms = Pick<EventOf<"erasure.ordered">, "partition" | "by" | "why" | "seen" | "label">;

/** As few as hold them. */
export function warrantsFor(
  { label, ...terms }: Terms,
  entries: WarrantedRun[],
): EventOf<"erasure.ordered">[] {
  const groups: WarrantedRun[][] = [];
  let bytes = WARRANT_BYTES;
  for (const entry of entries) {
    if (bytes >= WARRANT_BYTES) bytes = 0;
    if (bytes === 0) groups.push([]);
    groups.at(-1)?.push(entry);
    bytes += JSON.stringify(entry).length;
  }
  return groups.map((runs) => ({
    type: "erasure.ordered",
    id: newId(),
    ...terms,
    ...(label && { label }),
    runs,
  }));
}

/** Its id is random, since a writer could take one that can be foreseen, through the outcome of a handoff so named. */
export function ledgerRedaction(
  run: string,
  fields: Pick<EventOf<"redaction">, "target" | "why" | "through" | "found">,
): EventOf<"redaction"> {
  return {
    type: "redaction",
    run,
    id: `${LEDGER_ID_PREFIX}redaction:${newId()}`,
    actor: LEDGER_ACTOR,
    ...fields,
  };
}
