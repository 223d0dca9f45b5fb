// Places, releases and lists holds. One on a label is logged in every partition, under one id.

import { type Label, labelledRuns } from "../engine/labels.js";
import { recordAt } from "../engine/records.js";
import { logForRun } from "../engine/run-records.js";
import { type Hold, labelTag, runTag } from "../ledger/custody.js";
import { LedgerError } from "../ledger/errors.js";
import type { Order } from "../ledger/events.js";
import type { Keyring } from "../ledger/format/signature.js";
import { erasedRun } from "../ledger/run-size.js";
import { isoTime } from "../ledger/scope.js";
import { noSuchRun } from "../queries/lookups.js";
import type { Backend } from "../storage/backend.js";
import { type Choice, controlOf } from "./erase.js";
import { logSigned, newId } from "./orders.js";

export interface HoldOrder {
  by: string;
  why: string;
  keys: Keyring;
}

export interface ListedHold {
  id: string;
  /** One of these two. A label is null while no run has it, since the log holds only its tag. */
  run?: string | null;
  label?: string | null;
  by: string;
  why: string;
  since: string | undefined;
  /** How many runs it covers now. */
  runs: number;
  /** The partitions that an interrupted command has not reached. */
  missing?: number[];
}

function subjectOf({ log }: Backend, { run, label }: Choice): string {
  return label ? labelTag(log.created.ledger, ...label) : runTag(log.created.ledger, run);
}

function partitionsOf({ log }: Backend, choice?: Choice): number[] {
  if (choice?.run !== undefined) return [log.partitionOf(choice.run)];
  return Array.from({ length: log.created.partitions }, (_, partition) => partition);
}

async function holdsIn(backend: Backend, choice?: Choice): Promise<Map<number, Hold[]>> {
  const subject = choice && subjectOf(backend, choice);
  const holds = new Map<number, Hold[]>();
  for (const partition of partitionsOf(backend, choice)) {
    const { control } = await controlOf(backend, partition);
    holds.set(
      partition,
      control.custody.holdsAt().filter((it) => it.subject === (subject ?? it.subject)),
    );
  }
  return holds;
}

async function logOrders(backend: Backend, partition: number, keys: Keyring, orders: Order[]): Promise<void> {
  const { control } = await controlOf(backend, partition);
  await logSigned({ log: backend.log, partition, control, keys }, orders);
}

async function firstOffsetOf(backend: Backend, run: string): Promise<number> {
  const partition = backend.log.partitionOf(run);
  const { control, end } = await controlOf(backend, partition);
  if (control.custody.isErased(run)) throw erasedRun(run);
  for await (const { records } of (await logForRun(backend, { run })).read(partition, 0, end, new Set([run])))
    if (records[0]) return records[0].offset;
  throw noSuchRun(run);
}

const HAD_NO_EFFECT = 'the order had no effect; "handoff audit" says why';

/** The same subject for the same reason is one hold, so a command that was interrupted can be repeated. */
export async function placeHold(
  backend: Backend,
  choice: Choice,
  { by, why, keys }: HoldOrder,
): Promise<{ id: string; repeated: boolean }> {
  const at = choice.run === undefined ? undefined : await firstOffsetOf(backend, choice.run);
  const holds = await holdsIn(backend, choice);
  const id = [...holds.values()].flat().find((it) => it.why === why)?.id ?? newId();
  const lacking = (all: Map<number, Hold[]>): number[] =>
    [...all].flatMap(([partition, own]) => (own.some((it) => it.id === id) ? [] : partition));
  const fields = {
    id,
    by,
    why,
    of: choice.label ? "label" : "run",
    subject: subjectOf(backend, choice),
    ...(at !== undefined && { at }),
  } as const;
  for (const partition of lacking(holds))
    await logOrders(backend, partition, keys, [{ type: "hold.placed", partition, ...fields }]);
  if (lacking(await holdsIn(backend, choice)).length > 0) throw new LedgerError("forbidden", HAD_NO_EFFECT);
  return { id, repeated: lacking(holds).length === 0 };
}

/** Resolves with the ids of the holds that it released. */
export async function releaseHolds(
  backend: Backend,
  choice: Choice | undefined,
  only: string | undefined,
  { by, why, keys }: HoldOrder,
): Promise<string[]> {
  const chosen = async (): Promise<[number, Hold][]> =>
    [...(await holdsIn(backend, choice))].flatMap(([partition, own]) =>
      own.filter(({ id }) => id === (only ?? id)).map((it): [number, Hold] => [partition, it]),
    );
  const holds = await chosen();
  for (const [partition, { id: hold }] of holds)
    await logOrders(backend, partition, keys, [
      { type: "hold.released", id: newId(), partition, by, why, hold },
    ]);
  const ids = new Set(holds.map(([, { id }]) => id));
  if ((await chosen()).some(([, { id }]) => ids.has(id))) throw new LedgerError("forbidden", HAD_NO_EFFECT);
  return [...ids];
}

/** By tag. It reads every run's start. */
async function labelsInUse(
  { log }: Backend,
  tags: Set<string>,
): Promise<Map<string, { label: Label; runs: Set<string> }>> {
  const found = new Map<string, { label: Label; runs: Set<string> }>();
  for (let partition = 0; partition < log.created.partitions && tags.size > 0; partition += 1)
    for await (const [run, labels] of labelledRuns(log, partition, await log.end(partition)))
      for (const label of Object.entries(labels)) {
        const tag = labelTag(log.created.ledger, ...label);
        if (tags.has(tag))
          found.set(tag, { label, runs: (found.get(tag)?.runs ?? new Set<string>()).add(run) });
      }
  return found;
}

export async function listHolds(backend: Backend, choice?: Choice): Promise<ListedHold[]> {
  const { log } = backend;
  const holds = await holdsIn(backend, choice);
  const labels = await labelsInUse(
    backend,
    new Set([...holds.values()].flat().flatMap((it) => (it.of === "label" ? it.subject : []))),
  );
  const listed = new Map<string, ListedHold>();
  for (const [partition, own] of holds)
    for (const { id, of, subject, by, why, at, position } of own.filter((it) => !listed.has(it.id))) {
      const common = { by, why, since: isoTime((await recordAt(log, partition, position))?.loggedAt) };
      if (of === "run") {
        const key = at === undefined ? undefined : (await recordAt(log, partition, at))?.key;
        const run = key && runTag(log.created.ledger, key) === subject ? key : null;
        listed.set(id, { id, run, ...common, runs: run === null ? 0 : 1 });
        continue;
      }
      const { label = choice?.label, runs } = labels.get(subject) ?? {};
      const missing = [...holds].flatMap(([other, theirs]) =>
        theirs.some((it) => it.id === id) ? [] : other,
      );
      listed.set(id, {
        id,
        label: label?.join("=") ?? null,
        ...common,
        runs: runs?.size ?? 0,
        ...(missing.length > 0 && { missing }),
      });
    }
  return [...listed.values()];
}
