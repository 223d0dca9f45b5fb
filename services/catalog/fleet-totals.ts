// A line for each run, and totals over all of them. It sees events after the fold, so repeats and forgeries do not count.
import { DECLARES } from "../analysis/qualify/declaration.js";
import type { DraftRow, Fleet, RunRow } from "../console/answers.js";
import type { Step } from "../engine/service.js";
import { DIRECTIONS, type Direction, INTERFACES, type Interface } from "../ledger/fields.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import { sourceOf } from "../queries/lookups.js";
import { tokensOf } from "../queries/sealed-tokens.js";

const MOST_AGENTS = 12;
const MOST_CHARACTERS = 300;

export interface RunLine extends Omit<RunRow, "status" | "violations"> {
  outcome: RunRow["status"] | undefined;
  imported: boolean;
  origin: string | undefined;
  /** The `routeBit` of each of its seals. */
  routes: number;
  /** What a search looks in. */
  words: string;
}

export function routeBit(direction: Direction, style: Interface): number {
  return 1 << (DIRECTIONS.indexOf(direction) * INTERFACES.length + INTERFACES.indexOf(style));
}

/** A copy, since a slice would keep the whole of a long text in memory. */
function clipped(text: string): string {
  return text.length > MOST_CHARACTERS ? `${Buffer.from(text.slice(0, MOST_CHARACTERS))}…` : text;
}

export class FleetTotals {
  readonly routes = new Map<number, Fleet["routes"][number]>();
  drafts: DraftRow[] = [];
  /** The runs that belong to an experiment or declare one, and how many events they have had. */
  readonly experiments = { runs: new Set<string>(), events: 0 };
  refused = 0;
  private readonly byName = new Map<string, RunLine>();
  private lines: RunLine[] = [];
  private sorted = true;

  /** The most recently active first. */
  get runs(): readonly RunLine[] {
    if (!this.sorted) this.lines.sort((a, b) => b.lastAt - a.lastAt || (a.run < b.run ? -1 : 1));
    this.sorted = true;
    return this.lines;
  }

  add({ run, event, applied }: Step): void {
    if (applied.status !== "taken") return;
    const line = this.byName.get(run.id) ?? this.open(run.id);
    const { actor } = event;
    const { handoff } = applied.effect;
    this.sorted = false;
    line.events = run.seq;
    line.lastAt = run.time ?? 0;
    if (actor !== LEDGER_ACTOR && line.agents.length < MOST_AGENTS && !line.agents.includes(actor)) {
      line.agents.push(actor);
      line.words += `\n${actor.toLowerCase()}`;
    }
    const { labels = {} } = run.start?.event ?? {};
    if (labels.experiment !== undefined || labels[DECLARES] !== undefined) {
      this.experiments.runs.add(run.id);
      this.experiments.events += 1;
    }
    if (event.type === "run.started" && run.start?.seq === run.seq) {
      const pairs = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
      line.imported = event.imported !== undefined;
      const source = sourceOf(run);
      line.origin = source && clipped([source.source, source.name ?? source.file].filter(Boolean).join(" "));
      line.objective = clipped(event.objective);
      line.words += `\n${line.objective}\n${line.origin ?? ""}\n${clipped(pairs.join(" "))}`.toLowerCase();
    } else if (event.type === "run.finished" && run.finishedAt === run.seq) {
      line.outcome = event.outcome;
    } else if (event.type === "draft") {
      this.drafts.push({ run: run.id, id: event.id, actor, at: line.lastAt });
    } else if (event.type === "handoff.requested") {
      line.handoffs += 1;
    } else if (event.type === "handoff.refused") {
      this.refused += 1;
    } else if (event.type === "handoff.sealed" && handoff) {
      const { direction, interface: style } = event;
      const bit = routeBit(direction, style);
      const route = this.routes.get(bit) ?? { direction, interface: style, count: 0, delivered: 0, held: 0 };
      const { delivered, held } = tokensOf(run, handoff, event);
      this.routes.set(bit, route);
      route.count += 1;
      line.routes |= bit;
      for (const sum of [route, line]) {
        sum.delivered += delivered;
        sum.held += held;
      }
    }
  }

  /** The sums over all runs keep their share. */
  forget(runs: ReadonlySet<string>): void {
    this.lines = this.lines.filter(({ run }) => !runs.has(run));
    this.drafts = this.drafts.filter(({ run }) => !runs.has(run));
    for (const run of runs) {
      this.byName.delete(run);
      if (this.experiments.runs.delete(run)) this.experiments.events += 1;
    }
  }

  private open(run: string): RunLine {
    const line: RunLine = {
      run,
      objective: "",
      agents: [],
      events: 0,
      handoffs: 0,
      delivered: 0,
      held: 0,
      lastAt: 0,
      outcome: undefined,
      imported: false,
      origin: undefined,
      routes: 0,
      words: run.toLowerCase(),
    };
    this.byName.set(run, line);
    this.lines.push(line);
    return line;
  }
}
