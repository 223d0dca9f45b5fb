// What one run's handoffs cost, summed by route.
import { type Debt, debtsOf } from "../analysis/debt.js";
import type { Seal } from "../ledger/events.js";
import { type Handoff, sealOf } from "../ledger/handoffs.js";
import { namesFor } from "../ledger/names.js";
import { costOfReading } from "../ledger/prices.js";
import type { Run } from "../ledger/run.js";
import { isDelegate } from "../ledger/work.js";
import { tokensOf } from "../queries/sealed-tokens.js";
import { type EventData, MEASURES, type Measures, type Route, type RunData } from "./rows.js";

/** Debt is worked out over the whole run, so a busy one waits this many times as long as that took. */
const REST = 50;
const SHORTEST_REST_MS = 500;

type Spending = Pick<
  Measures,
  "deliveredTokens" | "heldTokens" | "inputTokens" | "outputTokens" | "unpriced"
> & { spentUsd: number; toModel: string | undefined };

const micros = (dollars: number): number => Math.round(dollars * 1e6);

/** A writer may state any number, and the index's sums must stay exact. */
const bounded = (value: number): number => Math.min(1e12, Math.max(0, Math.round(value) || 0));

/** A delegate has an outcome of its own. Other work is as good as its run. */
function endOf({ settlement, stop, work }: Handoff, outcome: RunData["outcome"]): string | undefined {
  if (settlement?.accepted === false || (stop && stop.cause.type !== "run.finished")) return "lost";
  const end = isDelegate(work) ? (work.end?.outcome ?? outcome) : outcome;
  return end === undefined || end === "success" || end === "failure" ? end : "lost";
}

export class HandoffCosts {
  private readonly spending = new Map<Handoff, Spending>();
  /** By actor or pool, the handoff to which its turns are charged. */
  private readonly held = new Map<string, Handoff>();
  private debts: ReadonlyMap<string, Debt> | undefined;
  private isDebtStale = false;
  private restUntil = 0;

  constructor(private readonly run: Run) {}

  /** When the debt is to be worked out again, if it is behind. */
  get dueAt(): number | undefined {
    return this.isDebtStale ? this.restUntil : undefined;
  }

  sealed(handoff: Handoff, seal: Seal): void {
    const { delivered, held } = tokensOf(this.run, handoff, seal);
    this.spending.set(handoff, {
      deliveredTokens: delivered,
      heldTokens: held,
      inputTokens: 0,
      outputTokens: 0,
      spentUsd: 0,
      unpriced: 0,
      toModel: handoff.toModel,
    });
    this.held.set(handoff.request.to, handoff);
  }

  accepted(handoff: Handoff, actor: string): void {
    this.held.set(actor, handoff);
  }

  turn({ actor, model, inputTokens = 0, outputTokens = 0, costUsd }: EventData, hasResult: boolean): void {
    const handoff = this.held.get(namesFor(actor).find((name) => this.held.has(name)) ?? "");
    const spending = handoff?.settlement?.accepted !== false && handoff && this.spending.get(handoff);
    if (!spending) return;
    this.isDebtStale ||= hasResult;
    // A fresh subagent's model is known only from its first reply.
    spending.toModel ??= model;
    spending.inputTokens += inputTokens;
    spending.outputTokens += outputTokens;
    spending.spentUsd += costUsd ?? 0;
    if (costUsd === undefined && inputTokens + outputTokens > 0) spending.unpriced = 1;
  }

  /** An action, an artifact or a redaction changes how earlier calls count. */
  reconsider(): void {
    this.isDebtStale ||= this.debts !== undefined;
  }

  byRoute(outcome: RunData["outcome"]): RunData["routes"] {
    if (this.isDebtStale && (outcome || Date.now() >= this.restUntil)) this.workOutDebt();
    const routes = new Map<string, [Route, number[]]>();
    for (const [handoff, spending] of this.spending) {
      const { direction, interface: style } = sealOf(handoff) as Seal;
      const { deliveredTokens, heldTokens, inputTokens, outputTokens, toModel } = spending;
      const { fromModel = null } = handoff;
      const route: Route = { fromModel, toModel: toModel ?? null, direction, interface: style };
      const price = costOfReading(handoff.inForce.policy, toModel, deliveredTokens);
      const [end, debt] = [endOf(handoff, outcome), this.debts?.get(handoff.id)];
      const measures: Measures = {
        handoffs: 1,
        deliveredTokens,
        heldTokens,
        inputTokens,
        outputTokens,
        envelopeMicros: micros(price ?? 0),
        spentMicros: micros(spending.spentUsd),
        unpriced: price === undefined ? 1 : spending.unpriced,
        debtCalls: debt?.calls ?? 0,
        debtTokens: debt?.tokens ?? 0,
        succeeded: Number(end === "success"),
        failed: Number(end === "failure"),
        lost: Number(end === "lost"),
      };
      const key = JSON.stringify(route);
      const before = routes.get(key)?.[1];
      routes.set(key, [route, MEASURES.map((name, at) => bounded((before?.[at] ?? 0) + measures[name]))]);
    }
    return [...routes.values()];
  }

  private workOutDebt(): void {
    const started = Date.now();
    this.debts = debtsOf(this.run);
    this.isDebtStale = false;
    this.restUntil = Date.now() + Math.max(SHORTEST_REST_MS, REST * (Date.now() - started));
  }
}
