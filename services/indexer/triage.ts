// Logs a person's triage of the violations that a filter finds. The index only finds them: the state is in the log.
import { z } from "zod";
import { logSigned, newId } from "../archiver/orders.js";
import { readHistory } from "../engine/history.js";
import { keysOf } from "../ledger/control.js";
import { LedgerError } from "../ledger/errors.js";
import type { EventOf, Order, RunEvent } from "../ledger/events.js";
import { name, TRIAGE_STATES } from "../ledger/fields.js";
import type { Keyring } from "../ledger/format/signature.js";
import { UPGRADE_HINT } from "../ledger/later-fields.js";
import { quote } from "../ledger/names.js";
import { isPerson } from "../ledger/policy.js";
import { maskSecrets } from "../ledger/secrets.js";
import { onEvent, onRecord } from "../ledger/triage.js";
import type { Backend } from "../storage/backend.js";
import type { LedgerIndex } from "./ledger-index.js";
import { flagsFor } from "./query/answers.js";
import type { Filter } from "./query/filter.js";
import { forEachRow } from "./query/totals.js";
import type { FlagData } from "./rows.js";
import { idOf } from "./schema.js";
import { ROWS, withRows } from "./sql/sql.js";
import { flagKey } from "./writes.js";

/** More is more likely a forgotten filter than a decision, and each is a record for good. */
const MOST_AT_ONCE = 10_000;

export const triageFields = {
  as: z.enum(TRIAGE_STATES),
  why: z.string().max(2000).regex(/\S/, "must give a reason"),
  by: name,
  assignee: name.optional(),
  dryRun: z.boolean().optional(),
};

export type Triage = z.infer<z.ZodObject<typeof triageFields>>;

export interface TriageResult {
  /** Those that the filter found, and of them those that were not as asked already. */
  matched: number;
  changed: number;
}

async function requirePerson(backend: Backend, keys: Keyring, by: string): Promise<void> {
  // Partition 0 is upgraded last.
  const { control } = await readHistory(backend, 0, []);
  const policy = control.inForce?.policy;
  if (!policy || control.format < 2)
    throw new LedgerError(
      "needs-upgrade",
      `triage needs format 2, and the ledger has format 1; ${UPGRADE_HINT}`,
    );
  if (!isPerson(policy, by))
    throw new LedgerError(
      "forbidden",
      `triage is for a person, and the policy lists ${quote(by)} neither under "principals" nor under "people"`,
    );
  const listed = keysOf(policy, by);
  if (listed.length > 0 && !keys.among(listed))
    throw new LedgerError(
      "forbidden",
      `${quote(by)} must sign, so use "handoff triage" on the log itself, with the key in --keys`,
    );
}

/** Those that are in no run, whatever run they name. */
async function withoutRun({ store }: LedgerIndex, flags: FlagData[]): Promise<Set<string>> {
  const sql = `SELECT data FROM ${ROWS} CROSS JOIN flags WHERE id = column1 AND code = column2 AND run IS NULL`;
  const places = flags.map(({ partition, offset, code }) => [idOf(partition, offset), code]);
  return new Set(
    (await store.read<[string]>(withRows(sql, "nt", places))).map(([data]) => flagKey(JSON.parse(data))),
  );
}

async function findDue(index: LedgerIndex, filter: Filter, { as, assignee }: Triage) {
  const due: FlagData[] = [];
  let matched = 0;
  await forEachRow(
    (paging) => flagsFor(index, "violations", filter, paging),
    {},
    (flag) => {
      // A token for some runs is shown a rewritten history, and has no say over it.
      if (flag.state === "erased" || (filter.under && flag.run === null)) return;
      matched += 1;
      if (flag.state !== as || flag.assignee !== (assignee ?? flag.assignee)) due.push(flag);
      if (due.length > MOST_AT_ONCE)
        throw new LedgerError(
          "too-large",
          `nothing was triaged: over ${MOST_AT_ONCE} violations would change; narrow the filter, such as by "until"`,
        );
    },
  );
  return { matched, due, loose: await withoutRun(index, due) };
}

export async function triage(
  backend: Backend,
  index: LedgerIndex,
  keys: Keyring,
  filter: Filter,
  asked: Triage,
  signal?: AbortSignal,
): Promise<TriageResult> {
  const { as, assignee, by, why, dryRun } = asked;
  await requirePerson(backend, keys, by);
  const { matched, due, loose } = await index.whenCurrent(() => findDue(index, filter, asked), { signal });
  if (dryRun || due.length === 0) return { matched, changed: due.length };

  const template: EventOf<"violation.triaged"> = {
    type: "violation.triaged",
    run: "-",
    id: "-",
    actor: by,
    violation: "-",
    as,
    why,
  };
  const terms = {
    as,
    why: (maskSecrets(template).event as typeof template).why,
    ...(assignee !== undefined && { assignee }),
  };
  const recordFor = ({ run, event, code, partition, offset }: FlagData): Order | RunEvent =>
    run === null || event === null || loose.has(flagKey({ partition, offset, code }))
      ? { type: "record.triaged", id: newId(), partition, by, violation: onRecord(code, offset), ...terms }
      : {
          type: "violation.triaged",
          run,
          id: `triage-${newId()}`,
          actor: by,
          violation: onEvent(code, event),
          ...terms,
        };
  for (const partition of new Set(due.map((it) => it.partition))) {
    const { control } = await readHistory(backend, partition, []);
    await logSigned(
      { log: backend.log, partition, control, keys },
      due.filter((it) => it.partition === partition).map(recordFor),
    );
  }
  return { matched, changed: due.length };
}
