// How large each interface's envelope would be, had a transcript been handed over part of the way through.

import { defaultPolicy } from "../../io/bundled.js";
import type { PolicyInForce } from "../../ledger/control.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { INTERFACES, type Interface } from "../../ledger/fields.js";
import { readable } from "../../ledger/reading.js";
import { Run } from "../../ledger/run.js";
import { decide } from "../../projector/decide.js";
import { quantile } from "./statistics.js";

const PERCENTILES = [5, 10, 15, 20, 25, 30, 35, 40, 45, 50];
const UNLIMITED = Number.MAX_SAFE_INTEGER;

export interface Sizes {
  transcripts: number;
  /** Those that have no step to cut after. */
  passedOver: number;
  /** Those with a summary before their last cut. In the rest, `compact-*` carries the turns. */
  withSummary: number;
  /** Medians over the transcripts. */
  cuts: { percentile: number; steps: number; tokens: Record<Interface, number> }[];
}

interface Cut {
  steps: number;
  tokens: Record<Interface, number>;
  hasSummary: boolean;
}

const isStep = (event: RunEvent): boolean => event.type === "turn" && event.role === "assistant";

function byInterface(read: (style: Interface) => number): Record<Interface, number> {
  return Object.fromEntries(INTERFACES.map((style) => [style, read(style)])) as Record<Interface, number>;
}

/** With no budget, so that the figure is the interface's own. */
function inForceUnder(style: Interface): PolicyInForce {
  const limits = { depth: UNLIMITED, handoffs: UNLIMITED, repeats: UNLIMITED };
  const rules = [{ name: style, interface: style, budget: UNLIMITED }];
  return { ledger: "", digest: "", policy: { ...defaultPolicy(), limits, rules } };
}

function tokensIfHandedOver(run: Run, sender: string, style: Interface): number {
  const request: EventOf<"handoff.requested"> = {
    type: "handoff.requested",
    run: run.id,
    id: "cut",
    actor: sender,
    to: "successor",
    shape: "pipeline",
  };
  const inForce = inForceUnder(style);
  const outcome = decide(run, run.foresee(request, run.now(inForce.policy), inForce));
  return outcome.type === "handoff.sealed" ? outcome.tokens : Number.NaN;
}

/** A cut falls just before the next step, so a call keeps its result. */
function cutsOf(events: RunEvent[]): Cut[] {
  const work = events.filter(({ type }) => type !== "run.finished");
  const steps = work.flatMap((event, index) => (isStep(event) ? [{ index, actor: event.actor }] : []));
  const [first] = work;
  if (!first || steps.length === 0) return [];
  const run = new Run(first.run, "keep-text");
  const inForce = inForceUnder("raw");
  const apply = (event: RunEvent): void => {
    run.apply(event, readable(event), { position: run.seq, loggedAt: undefined, inForce });
    const request = event.type === "handoff.requested" && run.handoffs.firstUndecided;
    if (request) apply(decide(run, request));
  };
  let applied = 0;
  return PERCENTILES.map((percentile) => {
    const taken = Math.ceil((percentile * steps.length) / 100);
    const end = steps[taken]?.index ?? work.length;
    work.slice(applied, end).forEach(apply);
    applied = end;
    const sender = steps[taken - 1]?.actor ?? first.actor;
    const tokens = byInterface((style) => tokensIfHandedOver(run, sender, style));
    return { steps: taken, tokens, hasSummary: run.items.some(({ type }) => type === "summary") };
  });
}

export function sizesOf(transcripts: RunEvent[][]): Sizes {
  const isWhole = (cuts: Cut[]): boolean => cuts.length > 0 && cuts.every(({ tokens }) => tokens.raw >= 0);
  const measured = transcripts.map(cutsOf).filter(isWhole);
  const median = (index: number, read: (cut: Cut) => number): number =>
    Math.round(quantile(Float64Array.from(measured, (cuts) => read(cuts[index] as Cut)).sort(), 0.5));
  return {
    transcripts: measured.length,
    passedOver: transcripts.length - measured.length,
    withSummary: measured.filter((cuts) => cuts.at(-1)?.hasSummary).length,
    cuts: PERCENTILES.map((percentile, index) => ({
      percentile,
      steps: median(index, ({ steps }) => steps),
      tokens: byInterface((style) => median(index, ({ tokens }) => tokens[style])),
    })),
  };
}
