// One run under construction. Formats say what happened; this turns it into valid events with stable ids.

import type { EventOf, Part, RunEvent } from "../ledger/events.js";
import type { Shape } from "../ledger/fields.js";
import { canonicalJson, sha256Hex } from "../ledger/format/canonical.js";
import { formatOf } from "../ledger/format/versions.js";
import { isConversation } from "../ledger/item-types.js";
import { append } from "../ledger/lists.js";
import { familyOf } from "../ledger/models.js";
import { LEDGER_ACTOR, names } from "../ledger/names.js";
import { isPerson, type Policy } from "../ledger/policy.js";
import { totalsOf } from "../ledger/usage.js";
import { checkEvent } from "../ledger/validate.js";
import { corrects } from "../message-formats/corrections.js";
import { sameModel, type Usage } from "../message-formats/facts.js";
import { fitParts, splitText } from "../message-formats/fit.js";
import { asName, BrokenLog } from "../message-formats/json.js";
import { textIn } from "../message-formats/parts.js";
import { asNote } from "../message-formats/transfers.js";
import { HandoffGuard } from "./handoff-guard.js";
import { Prompts, shortened } from "./objective.js";
import { folderOf, homeAround, type Workspace } from "./workspace.js";

export const USER = "user";
export const DEFAULT_AGENT = "assistant";

/** Keeps a retraction far below the limit on an event's size. */
const MOST_TARGETS = 2000;

export type Role = EventOf<"turn">["role"];
export interface TurnDetails {
  model?: string | undefined;
  usage?: Usage | undefined;
  time?: string | undefined;
}
type HandoffDetails = Pick<
  EventOf<"handoff.requested">,
  "objective" | "fromModel" | "toModel" | "time" | "note"
>;
type Hints =
  Pick<EventOf<"handoff.requested">, "implicit" | "note" | "objective"> | Pick<EventOf<"turn">, "usage">;
type Draft<Event = RunEvent> = Event extends RunEvent ? Omit<Event, "run" | "id"> : never;

/** What a run's events add to those that are logged. Undefined where their ids settle that. */
export type Remainder = (events: RunEvent[], logged: RunEvent[]) => RunEvent[] | undefined;

export interface Heading {
  format: string;
  /** Starts the run's id, where that is not the format's name. */
  family?: string;
  /** What the file says about which run this is. It must not change as the log grows. */
  identity: unknown;
  /** Whether no other run has that identity. If one may, the opening up to the first reply is added to it. */
  unique?: boolean;
  objective?: string | undefined;
  labels?: Record<string, unknown>;
  /** Set where the harness keeps one shell for all its commands. */
  shell?: Workspace["shell"];
  /** What its source calls the run. By default, the label `session` or `task`. */
  name?: unknown;
  /** Set where release 1 could not read the file, so that there are no earlier ids to keep. */
  isNew?: boolean;
  /** Set where a later piece of the run may repeat its turns under other ids. */
  remainder?: Remainder;
}

export const shortHash = (value: unknown): string => sha256Hex(canonicalJson(value)).slice(0, 20);

export const runName = (family: string, identity: unknown, opening: string[]): string =>
  `${family}-${shortHash([identity ?? null, opening])}`;

export class Transcript {
  readonly passedOver = new Map<string, number>();
  readonly workspace: Workspace;
  /** For each event after the start, the record of the file that gave it. */
  readonly places: (string | number)[] = [];
  private place: string | number = 0;
  private records = 0;
  private cwd: string | undefined;
  private readonly events: RunEvent[] = [];
  private readonly occurrences = new Map<string, number>();
  private readonly models = new Map<string, string>();
  private readonly working = new Set<string>();
  private readonly guard: HandoffGuard;
  private readonly prompts = new Prompts();

  constructor(
    readonly heading: Heading,
    private readonly policy: Policy,
  ) {
    this.guard = new HandoffGuard(policy);
    this.workspace = { shell: heading.shell ?? "fresh" };
  }

  get isEmpty(): boolean {
    return this.events.length === 0;
  }

  get hasContent(): boolean {
    return this.events.some(
      (event) => event.type === "summary" || (event.type === "turn" && event.parts.length > 0),
    );
  }

  /** What follows comes from the file's next record, or from the one with this key. */
  nextRecord(key?: string): void {
    this.place = key ?? ++this.records;
  }

  /** An agent's name from a file, which must not pass for a person's or the ledger's. */
  agent(stated: unknown, otherwise = DEFAULT_AGENT): string {
    const name = asName(stated)?.trim().slice(0, 200).toWellFormed() || otherwise;
    const isTaken = name === USER || names(LEDGER_ACTOR, name) || isPerson(this.policy, name);
    return isTaken ? `agent:${name}` : name;
  }

  subagent(id: string): string {
    return this.agent(`subagent#${id}`);
  }

  /** The run's working folder. The first that is stated stands. */
  beginIn(stated: unknown): void {
    const cwd = this.workspace.cwd ? undefined : folderOf(stated);
    const home = cwd && homeAround(cwd);
    Object.assign(this.workspace, cwd && { cwd }, home && { home });
  }

  /** The working folder of the turns that follow, or none if it is not stated for them. */
  workIn(stated: unknown): void {
    this.cwd = folderOf(stated);
    this.beginIn(stated);
  }

  turn(actor: string, role: Role, parts: Part[], { model, usage, time }: TurnDetails = {}): void {
    if (model) this.useModel(actor, model, time);
    if (actor === USER) this.guard.notePersonSpoke(actor);
    for (const [index, group] of fitParts(parts).entries()) {
      for (const part of group) {
        if (part.kind === "result") this.guard.noteResult(part.text);
        if (part.kind === "text" && role === "assistant") this.guard.noteWords(part.text.trim());
      }
      const totals = index === 0 ? totalsOf(usage) : undefined;
      const id = this.add(
        { type: "turn", actor, role, parts: group, model, time, usage: totals },
        totals && { usage },
      );
      if (index === 0 && (role === "user" || actor === USER))
        this.prompts.add(id, textIn(parts), actor === USER);
      if (this.cwd) this.workspace.cwds = (this.workspace.cwds ?? new Map()).set(id, this.cwd);
    }
  }

  summary(actor: string, text: string, time?: string): void {
    for (const piece of splitText(text)) this.add({ type: "summary", actor, text: piece, time });
  }

  /** The events that `read` adds. */
  eventsFrom(read: () => void): RunEvent[] {
    const { length } = this.events;
    read();
    return this.events.slice(length);
  }

  /** Takes back the turns and summaries among these events, if it can. Each author retracts its own, as any policy allows. */
  retract(events: RunEvent[], time: string | undefined): boolean {
    const byAuthor = new Map<string, string[]>();
    for (const { actor, id } of events.filter(isConversation)) append(byAuthor, actor, id);
    if (byAuthor.size === 0) return false;
    if (formatOf(this.policy) < 2) {
      this.passOver('a rewind, since the ledger has format 1; run "handoff upgrade" and import again');
      return false;
    }
    if (!corrects()) return false;
    for (const [actor, ids] of byAuthor) {
      for (let start = 0; start < ids.length; start += MOST_TARGETS) {
        const targets = ids.slice(start, start + MOST_TARGETS);
        this.add({ type: "retraction", actor, targets, why: "The conversation was rewound.", time });
      }
      this.prompts.retract(ids);
    }
    return true;
  }

  /** The agent goes on in a fresh context, from a summary if the file has it. */
  compaction(actor: string, summary: string | undefined, time?: string): void {
    if (summary) this.summary(actor, summary, time);
    this.handoff(actor, actor, "continuation", { time });
  }

  handoff(from: string, to: string, shape: Shape, { note, ...details }: HandoffDetails = {}): void {
    // A subtask has an objective of its own, which its handoffs inherit.
    const isOfRun = !this.guard.delegatorOf(shape === "return" ? to : from);
    const refusal = this.guard.admit(from, to, shape, this.events.length + 1);
    if (refusal) {
      // A delegate that was left out has been counted, and its return goes with it.
      if (shape !== "return") this.passOver(`a handoff ${refusal}`);
      return;
    }
    const objective = shortened(details.objective ?? "") || undefined;
    const restated = isOfRun && !objective && !this.heading.objective ? this.prompts.replacement : undefined;
    const said = asNote(note ?? "");
    const handoff = this.add(
      { type: "handoff.requested", actor: from, to, shape, ...details, objective },
      {
        implicit: true,
        ...(restated !== undefined && { objective: restated }),
        ...(said && said !== objective && { note: said }),
      },
    );
    this.add({ type: "handoff.accepted", actor: to, handoff, time: details.time });
  }

  /**
   * Opens a subagent's task, unless it is open. The parent's log and the subagent's both tell of it, so neither
   * this nor its return carries a time: imported apart, the two logs then give the same events.
   */
  delegate(from: string, to: string, objective?: string): void {
    if (this.working.has(to)) return;
    this.working.add(to);
    this.handoff(from, to, "delegate", { objective });
  }

  giveBack(holder: string): void {
    const delegator = this.guard.delegatorOf(holder);
    this.working.delete(holder);
    if (delegator) this.handoff(holder, delegator, "return");
  }

  /** Work moves to another agent. */
  transfer(from: string, to: string, time?: string, note?: string): void {
    if (from === to) return;
    this.handoff(from, to, "pipeline", { time, note });
  }

  finish(outcome: "success" | "failure", metrics?: Record<string, number>): void {
    this.add({ type: "run.finished", actor: "importer", outcome, metrics });
  }

  passOver(what: string, count = 1): void {
    this.passedOver.set(what, (this.passedOver.get(what) ?? 0) + count);
  }

  /** Ends the transcript. */
  toEvents(): [EventOf<"run.started">, ...RunEvent[]] {
    const { format, family = format, identity, unique, objective } = this.heading;
    const turns = this.events.filter((event) => event.type === "turn");
    // A greeting before the first request tells no runs apart.
    const asked = turns.findIndex(({ role }) => role === "user");
    const reply = turns.findIndex(({ role }, index) => role === "assistant" && index > asked);
    const opening = unique ? [] : turns.slice(0, reply < 0 ? undefined : reply + 1).map(({ id }) => id);
    const run = runName(family, identity, opening);
    const labels = Object.entries(this.heading.labels ?? {}).flatMap(([key, value]) => {
      const label = asName(value);
      return label ? [[key, shortened(label)]] : [];
    });
    const start = this.checked({
      type: "run.started",
      actor: "importer",
      objective: shortened(objective ?? this.prompts.opening),
      labels: labels.length > 0 ? Object.fromEntries(labels) : undefined,
      imported: format,
      time: this.events[0]?.time,
    });
    const { cwd, home } = this.workspace;
    const { session, task } = this.heading.labels ?? {};
    const name = shortened(asName(this.heading.name ?? session ?? task) ?? "").toWellFormed();
    const hints = { source: format, ...(name && { name }), ...(cwd && { cwd }), ...(home && { home }) };
    return [
      {
        ...(start as EventOf<"run.started">),
        run,
        ...this.hinted({ labels: { ...Object.fromEntries(labels), ...hints } }),
      },
      ...this.events.map((event) => ({ ...event, run })),
    ];
  }

  private useModel(actor: string, toModel: string, time: string | undefined): void {
    const fromModel = this.models.get(actor);
    this.models.set(actor, toModel);
    if (!fromModel || sameModel(fromModel, toModel)) return;
    const tier = (model: string) => familyOf(this.policy, model)?.tier ?? Number.NaN;
    const rise = tier(toModel) - tier(fromModel);
    const shape = rise > 0 ? "escalation" : rise < 0 ? "downshift" : "continuation";
    this.handoff(actor, actor, shape, { fromModel, toModel, time });
  }

  /** What format 2 adds plays no part in an id, so that ids are those that release 1 gave. */
  private hinted<Added>(hints: Added): Added | undefined {
    return formatOf(this.policy) >= 2 ? hints : undefined;
  }

  private add(draft: Draft, hints?: Hints): string {
    const event = { ...this.checked(draft), ...this.hinted(hints) };
    this.events.push(event);
    this.places.push(this.place);
    return event.id;
  }

  /** An id is made of the content, so it cannot come back with other content however the file changes. */
  private checked(draft: Draft): RunEvent {
    const { event, problem } = checkEvent(
      { type: draft.type, run: "-", id: "-", ...(draft as object) },
      "writer",
    );
    if (!event) throw new BrokenLog(`it gives a ${draft.type} event that is not valid: ${problem}`);
    const hash = shortHash(event);
    const occurrence = (this.occurrences.get(hash) ?? 0) + 1;
    this.occurrences.set(hash, occurrence);
    return { ...(event as RunEvent), id: occurrence > 1 ? `${hash}-${occurrence}` : hash };
  }
}
