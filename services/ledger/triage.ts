// What people have said of violations. It changes no verdict: an audit reports each one whatever its state.
import { TRIAGE_STATES } from "./fields.js";
import type { Folded } from "./fold.js";
import { isoTime } from "./scope.js";
import type { Place, Subject } from "./violation.js";

export type TriageState = (typeof TRIAGE_STATES)[number];

/** Nothing is left to act on in a run that was erased. */
export const VIOLATION_STATES = [...TRIAGE_STATES, "erased"] as const;
export type ViolationState = (typeof VIOLATION_STATES)[number];

export interface Triaged {
  state: ViolationState;
  assignee?: string | undefined;
  triage?: { by: string; why: string; loggedAt: string | undefined } | undefined;
}

type Found = Pick<Subject, "run" | "event"> & Place & { code: string };

/** What a `violation.triaged` calls a violation in its run, and a `record.triaged` one that is no run's. */
export const onEvent = (code: string, event: string): string => `${code}:${event}`;
export const onRecord = (code: string, offset: number): string => `${code}@${offset}`;

export interface Mark extends Triaged {
  /** The run, or for a `record.triaged` the partition. */
  within: string | number;
  violation: string;
  position: number;
}

/** The step's triage, if it is one that counts. */
export function markIn(step: Folded): Mark | undefined {
  if (step.kind !== "event" && step.kind !== "control") return undefined;
  const { event, record } = step;
  if (event.type !== "violation.triaged" && event.type !== "record.triaged") return undefined;
  const counts =
    step.kind === "control"
      ? step.result.status === "taken"
      : step.applied.status === "taken" && step.applied.entry.format >= 2 && !step.applied.effect.breach;
  if (!counts) return undefined;
  const [within, by] = "run" in event ? [event.run, event.actor] : [event.partition, event.by];
  const { violation, as: state, assignee, why } = event;
  const triage = { by, why, loggedAt: isoTime(record.loggedAt) };
  return { within, violation, position: record.offset, state, assignee, triage };
}

/** An assignee stays until another is named. */
export function marked(before: Partial<Triaged>, { state, assignee, triage }: Mark): Triaged {
  return { state, assignee: assignee ?? before.assignee, triage };
}

export class Marks {
  private readonly byName = new Map<string, Mark[]>();

  add(mark: Mark): void {
    const key = JSON.stringify([mark.within, mark.violation]);
    if (!this.byName.get(key)?.push(mark)) this.byName.set(key, [mark]);
  }

  /** A mark counts only for what was logged before it. An event's bare id names all of its violations. */
  on(found: Found): Triaged | undefined {
    if (this.byName.size === 0) return undefined;
    const { run, event, code } = found;
    const names = [
      ...(run !== null && event !== null ? [onEvent(code, event), event].map((name) => [run, name]) : []),
      ...("offset" in found ? [[found.partition, onRecord(code, found.offset)]] : []),
    ];
    return names
      .flatMap((name) => this.byName.get(JSON.stringify(name)) ?? [])
      .filter(({ position }) => position > ("offset" in found ? found.offset : found.line))
      .sort((a, b) => a.position - b.position)
      .reduce<Triaged | undefined>((before, mark) => marked(before ?? {}, mark), undefined);
  }
}
