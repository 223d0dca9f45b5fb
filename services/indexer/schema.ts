// The index's tables. A row's `data` is its JSON, and its other columns only help to find it.
import { sha256Hex } from "../ledger/format/canonical.js";
import { MEASURES } from "./rows.js";
import type { Dialect } from "./sql/sql.js";

/** Raise it when the tables or their rows change. An older index is then built again. */
export const VERSION = 2;

const PARTITION_SPAN = 2 ** 40;
/** PostgreSQL indexes no longer value than about 2,700 bytes. */
export const LONGEST_KEY = 300;

/** A record's place as one number. A run has that of its first record. */
export const idOf = (partition: number, offset: number): number => partition * PARTITION_SPAN + offset;
export const offsetIn = (id: number): number => id % PARTITION_SPAN;
export const partitionIn = (id: number): number => Math.floor(id / PARTITION_SPAN);
export const idsOf = (partition: number): [number, number] => [idOf(partition, 0), idOf(partition + 1, -1)];

// biome-ignore lint/suspicious/noControlCharactersInRegex: Neither database takes a NUL.
const LOWEST = /[\0\x01]/g;

/** Any text as a column's value. It keeps the order and the prefixes of all but very long texts. */
export function keyOf(text: string): string {
  const key = text.replace(LOWEST, (it) => (it === "\0" ? "\x01\x01" : "\x01\x02"));
  return key.length > LONGEST_KEY ? key.slice(0, LONGEST_KEY).toWellFormed() + sha256Hex(text) : key;
}

export const MEASURE_COLUMNS = MEASURES.map((name) => name.replace(/[A-Z]/g, "_$&").toLowerCase());

/** By name, each table's definition and then its indexes. */
export function tablesIn({ integer: n, key, clustered }: Dialect): Record<string, string[]> {
  return {
    about: [`(ledger text, version ${n}, erasures ${n}, wiped ${n}, generation text)`],
    members: [`(member ${key} PRIMARY KEY, standby ${n}, seen_at ${n})`],
    progress: [`(part ${n} PRIMARY KEY, owner text, next ${n}, snapshot text, trouble text)`],
    runs: [
      `(id ${n} PRIMARY KEY, name ${key} UNIQUE, run text, spans text, pending_from ${n}, due_at ${n}, fault text,
        at ${n}, live_at ${n}, long_until ${n}, data text)`,
      "(at, id)",
      "(id, pending_from) WHERE pending_from IS NOT NULL",
      "(due_at) WHERE due_at IS NOT NULL",
      "(id, fault) WHERE fault IS NOT NULL",
      "(live_at) WHERE live_at IS NOT NULL",
      "(long_until, at) WHERE long_until IS NOT NULL",
    ],
    terms: [`(term ${key}, at ${n}, id ${n}, PRIMARY KEY (term, at, id)) ${clustered}`],
    events: [
      `(at ${n}, id ${n}, run ${n}, type ${key}, action ${key}, resource ${key}, data text, PRIMARY KEY (at, id)) ${clustered}`,
      "(run, at, id)",
      ...["type", "action", "resource"].map((column) => `(${column}, at, id) WHERE ${column} IS NOT NULL`),
    ],
    redactions: [`(run ${n}, event ${key}, PRIMARY KEY (run, event)) ${clustered}`],
    flags: [
      `(at ${n}, id ${n}, code ${key}, run ${n}, state ${key}, resource ${key}, data text, PRIMARY KEY (id, code))`,
      "(at, id, code)",
      "(code, at, id)",
      ...["run", "state", "resource"].map((column) => `(${column}, at, id, code)`),
    ],
    counts: [`(topic ${key}, key ${key}, name text, n ${n}, PRIMARY KEY (topic, key))`, "(topic, n)"],
    costs: [
      `(label ${key}, day ${n}, key ${key}, data text, ${MEASURE_COLUMNS.map((it) => `${it} ${n}`)},
        PRIMARY KEY (label, day, key)) ${clustered}`,
    ],
    alerts: [
      `(alert ${key} PRIMARY KEY, id ${n}, run ${n}, type text, at ${n}, raised_at ${n}, data text)`,
      "(raised_at)",
      "(run)",
      "(id)",
    ],
    endpoints: [`(endpoint ${key} PRIMARY KEY, since ${n})`],
    deliveries: [
      `(endpoint ${key}, alert ${key}, attempts ${n}, due_at ${n}, PRIMARY KEY (endpoint, alert))`,
      "(endpoint, due_at) WHERE due_at IS NOT NULL",
    ],
  };
}
