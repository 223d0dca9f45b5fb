// One run's rows. It is given the run from its first record, also after a reload, so they rest on the log alone.
import { Advisor } from "../auditor/advisories/advisor.js";
import { Judge } from "../auditor/judge.js";
import type { ViolationOrAdvisory } from "../auditor/report.js";
import type { Step } from "../engine/service.js";
import type { Approval } from "../ledger/approvals.js";
import type { Entry } from "../ledger/entry.js";
import { LEDGER_ACTOR, namesFor } from "../ledger/names.js";
import { modelOfAgent } from "../ledger/policy.js";
import type { Effect, Run } from "../ledger/run.js";
import { Marks, markIn } from "../ledger/triage.js";
import { sourceOf } from "../queries/lookups.js";
import { eventDataOf } from "./event-data.js";
import { HandoffCosts } from "./handoff-costs.js";
import type { Alert, EventData, FlagData, RunData } from "./rows.js";
import { idOf } from "./schema.js";
import type { Writes } from "./writes.js";

const LONGEST_OBJECTIVE = 300;
/** It starts the runs that are imported, and does no work in them. */
const IMPORTER = "importer";

const clipped = (text: string): string =>
  text.length > LONGEST_OBJECTIVE ? `${text.slice(0, LONGEST_OBJECTIVE).toWellFormed()}…` : text;

export class IndexedRun {
  private readonly id: number;
  private readonly firstAt: number;
  private readonly judge: Judge;
  private readonly advisor: Advisor;
  private readonly costs: HandoffCosts;
  private readonly sums = { records: 0, refused: 0, lastAt: 0, activeAt: 0, inputTokens: 0, outputTokens: 0 };
  /** Null once a turn has no price, since a partial sum would pass for the whole. */
  private costUsd: number | null | undefined;
  /** By each agent that has replied, whether any of its turns has usage. */
  private readonly isCounted = new Map<string, boolean>();
  private end: { outcome: RunData["outcome"]; costUsd?: number | undefined } | undefined;
  /** Whether each is an agent. */
  private readonly actors = new Map<string, boolean>();
  private readonly modelOf = new Map<string, string>();
  private readonly models = new Set<string>();
  private readonly violations: FlagData[] = [];
  private marks: Marks | undefined;
  /** The rest waits for the next commit. */
  private events: [at: number, offset: number, EventData][] = [];
  private flags: FlagData[] = [];
  private alerts: Alert[] = [];
  private approvals: [Approval, Alert][] = [];
  private redacted: string[] = [];
  private isTriaged = false;
  /** An event may be charged after its actor has changed its model. */
  private readonly modelAt = new WeakMap<Entry, string>();

  constructor(
    private readonly run: Run,
    private readonly partition: number,
    first: Step["record"],
  ) {
    this.id = idOf(partition, first.offset);
    this.firstAt = first.loggedAt;
    const placeOf = (offset: number) => ({ partition, offset });
    const report = (flag: ViolationOrAdvisory): void => this.flag(flag as FlagData);
    this.judge = new Judge(placeOf, report);
    this.advisor = new Advisor(placeOf, report);
    this.costs = new HandoffCosts(run);
  }

  get dueAt(): number | undefined {
    const time = Math.min(this.judge.held.dueAt ?? Infinity, this.costs.dueAt ?? Infinity);
    return time === Infinity ? undefined : time;
  }

  add(step: Step): void {
    const { record, event, applied } = step;
    const { sums } = this;
    sums.records += 1;
    sums.lastAt = Math.max(sums.lastAt, record.loggedAt);
    if (event.type !== "violation.triaged") sums.activeAt = sums.lastAt;
    if (applied.status === "taken") this.take(step, applied);
    this.judge.add(step);
    this.advisor.add(step);
  }

  /** Hands over what has changed. Every record that was logged before `now` has been added. */
  stage(writes: Writes, now: number): void {
    const { id, run, violations, marks } = this;
    this.judge.held.lapse(now);
    const found = this.flags.filter(({ family }) => family !== "advisory");
    for (const flag of found) violations.push(flag);
    for (const flag of this.isTriaged ? violations : found) {
      const before = flag.triage;
      Object.assign(flag, marks?.on(flag) ?? { state: "open" });
      if (flag.triage !== before) writes.putFlag(id, { ...flag });
    }
    for (const flag of this.flags) writes.raise(id, { ...flag });
    for (const [at, offset, data] of this.events) writes.putEvent(id, at, idOf(this.partition, offset), data);
    for (const event of this.redacted) writes.redactions.push([id, event]);
    for (const alert of this.alerts) writes.alerts.push([id, alert]);
    for (const [approval, alert] of this.approvals) if (!approval.answer) writes.alerts.push([id, alert]);
    writes.summaries.set(run.id, { id, data: this.summary() });
    Object.assign(this, { events: [], flags: [], alerts: [], approvals: [], redacted: [], isTriaged: false });
  }

  private take(step: Step, taken: { entry: Entry; effect: Effect }): void {
    const { run, event, record } = step;
    const { entry, effect } = taken;
    const { handoff } = effect;
    const { actor } = event;
    if (actor !== LEDGER_ACTOR && !this.actors.has(actor))
      this.actors.set(actor, !entry.byPerson && !(actor === IMPORTER && run.start?.event.imported));
    if (event.type === "turn") this.noteModel(actor, event.model);
    else if (event.type === "handoff.requested" && handoff) {
      this.noteModel(handoff.from, handoff.fromModel);
      this.noteModel(event.to, handoff.toModel);
    }
    const model = entry.byPerson ? undefined : this.modelFor(actor, step);
    const data = eventDataOf(step, taken, model);
    this.events.push([record.loggedAt, record.offset, data]);
    if (model !== undefined && event.type !== "turn") this.modelAt.set(entry, model);
    for (const { id } of effect.redacted ?? []) this.redacted.push(id);
    if (effect.redacted || event.type === "action" || event.type === "artifact") this.costs.reconsider();

    if (event.type === "turn") this.spend(data, entry);
    else if (event.type === "handoff.sealed" && handoff) this.costs.sealed(handoff, event);
    else if (event.type === "handoff.accepted" && handoff?.settlement?.seq === entry.seq)
      this.costs.accepted(handoff, actor);
    else if (event.type === "handoff.refused") this.sums.refused += 1;
    else if (event.type === "run.finished" && run.finishedAt === entry.seq) this.end = event;
    else if (entry.format >= 2) this.takeSupervision(step, taken);
  }

  private takeSupervision(step: Step, { entry, effect }: { entry: Entry; effect: Effect }): void {
    const { run, event, record } = step;
    const about = { run: run.id, partition: this.partition, offset: record.offset };
    const at = record.loggedAt;
    if (event.type === "approval.requested") {
      const approval = run.approvals.get(event.id);
      const { id, actor, action, resource, to } = event;
      const data = { ...about, approval: id, actor, action, resource, to };
      if (approval?.entry === entry) this.approvals.push([approval, { type: "approval.waiting", at, data }]);
    } else if (event.type === "handoff.expired") {
      const expired = effect.changed?.find(({ id, stop }) => id === event.handoff && stop?.seq === entry.seq);
      if (!expired) return;
      const { id, from, request, stop, work } = expired;
      const { limit } = event;
      const data = {
        ...about,
        handoff: id,
        from,
        to: request.to,
        holder: stop?.holder,
        limit,
        final: !!work.end,
      };
      this.alerts.push({ type: "work.expired", at, data });
    } else {
      const mark = markIn(step);
      if (!mark) return;
      this.marks ??= new Marks();
      this.marks.add(mark);
      this.isTriaged = true;
    }
  }

  private noteModel(actor: string, model: string | undefined): void {
    if (model === undefined) return;
    this.modelOf.set(actor, model);
    this.models.add(model);
  }

  private modelFor(actor: string, { inForce }: Step): string | undefined {
    const known = this.modelOf.get(actor);
    if (known !== undefined || actor === LEDGER_ACTOR) return known;
    const pools = namesFor(actor).map((name) => this.modelOf.get(name));
    const model = pools.find(Boolean) ?? modelOfAgent(inForce.policy, actor);
    if (model !== undefined) this.models.add(model);
    return model;
  }

  private spend(turn: EventData, { hasResult }: Entry): void {
    const { inputTokens = 0, outputTokens = 0, costUsd } = turn;
    if (turn.inputTokens !== undefined || turn.outputTokens !== undefined)
      this.isCounted.set(turn.actor, true);
    else if (turn.role === "assistant" && !this.isCounted.has(turn.actor))
      this.isCounted.set(turn.actor, false);
    this.costs.turn(turn, hasResult);
    this.sums.inputTokens += inputTokens;
    this.sums.outputTokens += outputTokens;
    if (costUsd !== undefined && this.costUsd !== null) this.costUsd = (this.costUsd ?? 0) + costUsd;
    else if (inputTokens + outputTokens > 0) this.costUsd = null;
  }

  /** An imported delegate's or delegator's own log may be absent, and it has cost something too. */
  private lacksUsage(): boolean {
    const { run, isCounted } = this;
    const delegates = sourceOf(run) ? run.handoffs.all.filter((it) => it.request.shape === "delegate") : [];
    const parties = delegates.flatMap(({ from, request }) => [from, request.to]);
    return [...isCounted.keys(), ...parties].some((it) => !isCounted.get(it));
  }

  private flag(flag: FlagData): void {
    const entry = flag.seq === null ? undefined : this.run.entries.get(flag.event ?? "");
    if (!entry) return void this.flags.push(flag);
    const {
      type,
      action,
      resource = entry.type === "artifact" ? entry.outline.uri : undefined,
      model,
    } = entry.outline;
    const asText = (value: unknown) => (typeof value === "string" ? value : undefined);
    const about = {
      action: asText(action),
      resource: asText(resource),
      model: this.modelAt.get(entry) ?? asText(model),
    };
    this.flags.push({ ...flag, type, ...about });
  }

  private summary(): RunData {
    const { run, end, violations } = this;
    const { objective = "", labels = {} } = run.start?.event ?? {};
    const source = sourceOf(run);
    const actors = [...this.actors.keys()];
    const costUsd = end?.costUsd ?? (this.lacksUsage() ? null : this.costUsd) ?? null;
    return {
      run: run.id,
      objective: clipped(objective),
      labels,
      origin: source && clipped([source.source, source.name ?? source.file].filter(Boolean).join(" ")),
      outcome: end?.outcome,
      agents: actors.filter((it) => this.actors.get(it)),
      others: actors.filter((it) => !this.actors.get(it)),
      models: [...this.models],
      events: run.seq,
      handoffs: run.handoffs.all.length,
      violations: violations.length,
      open: violations.filter(({ state }) => state === "open").length,
      firstAt: this.firstAt,
      ...this.sums,
      costUsd: costUsd && Number(costUsd.toFixed(9)),
      routes: this.costs.byRoute(end?.outcome),
    };
  }
}
