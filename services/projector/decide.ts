// One request in, its outcome out. The same run always gives the same outcome, so a repeated seal is harmless.

import { adviceFor } from "../ledger/advice-rules.js";
import type { Entry } from "../ledger/entry.js";
import type { EntryMap } from "../ledger/entry-map.js";
import { envelopeDigest, sealedMarks } from "../ledger/envelope.js";
import type { Outcome, Seal } from "../ledger/events.js";
import { REASONS, type Reason } from "../ledger/fields.js";
import { formatOf } from "../ledger/format/versions.js";
import type { Handoff } from "../ledger/handoffs.js";
import { LEDGER_ACTOR, LEDGER_ID_PREFIX } from "../ledger/names.js";
import { type Range, within } from "../ledger/ranges.js";
import { routeOf } from "../ledger/routing.js";
import type { Run } from "../ledger/run.js";
import { Situation } from "../ledger/situation.js";
import { fit } from "./budget.js";
import { limitsFor } from "./limits.js";
import { type Refusal, refusalOf, unmetRequirements } from "./refusal.js";
import { select } from "./selection.js";

function account(items: Entry[], withheld: EntryMap<Reason>): Pick<Seal, "included" | "withheld"> {
  const lists = new Map<Reason | undefined, Range[]>();
  let open: { reason: Reason | undefined; range: Range } | undefined;
  for (const item of items) {
    const reason = withheld.get(item);
    if (open && open.reason === reason) {
      open.range[1] = item.seq;
      continue;
    }
    open = { reason, range: [item.seq, item.seq] };
    const list = lists.get(reason) ?? [];
    list.push(open.range);
    lists.set(reason, list);
  }
  return {
    included: lists.get(undefined) ?? [],
    withheld: REASONS.flatMap((reason) => {
      const seqs = lists.get(reason);
      return seqs ? [{ reason, seqs }] : [];
    }),
  };
}

/** Reading the text of this many items takes a millisecond or two. */
const ITEMS_AT_ONCE = 128;

function* inSlices(items: Entry[], work: (item: Entry) => unknown): Generator<void, void> {
  let done = 0;
  for (const item of items) {
    work(item);
    if (++done % ITEMS_AT_ONCE === 0) yield;
  }
}

/**
 * Yields between its passes over the run, which may grow meanwhile, since all is decided as of the request.
 * Every earlier request of the run must have its outcome. `prepare` is called on each item that is delivered.
 */
export function* deciding(
  run: Run,
  handoff: Handoff,
  prepare: (item: Entry) => unknown = (item) => item.hash,
): Generator<void, Outcome> {
  const common = { run: run.id, id: LEDGER_ID_PREFIX + handoff.id, actor: LEDGER_ACTOR, handoff: handoff.id };
  const situation = new Situation(run, handoff);
  const { versions } = situation;
  // Under format 1 an outcome must equal release 1's, whose projector may decide the same request.
  const named = formatOf(handoff.inForce.policy) >= 2 ? versions : {};
  const refuse = (refusal: Refusal): Outcome => ({
    type: "handoff.refused",
    ...common,
    ...refusal,
    ...named,
  });
  const refusal = refusalOf(situation);
  if (refusal) return refuse(refusal);
  const route = routeOf(run, handoff);
  const { rule, direction, budget } = route;
  if (!rule.interface) return refuse({ code: "policy-refused", message: rule.refuse ?? rule.name });
  const unmet = unmetRequirements(situation, route);
  if (unmet) return refuse(unmet);
  const least = situation.headerTokens() + situation.tokensOf(situation.protectedItems());
  if (least > budget) {
    const message = `The objective and protected items take about ${least} tokens, and the budget is ${budget}.`;
    return refuse({ code: "over-budget", message });
  }

  const selection = select(situation, rule.interface);
  yield;
  const unmeasured = situation.items.filter((item) => !item.isMeasured);
  yield* inSlices(unmeasured, (item) => item.tokens());
  const tokens = fit(situation, selection, budget);
  yield;
  const advice = adviceFor(situation, { style: rule.interface, direction, selection, tokens });
  yield;
  const limits = limitsFor(handoff, rule);

  const seal = {
    type: "handoff.sealed" as const,
    ...common,
    policy: handoff.inForce.digest,
    rule: rule.name,
    direction,
    interface: rule.interface,
    budget,
    tokens,
    estimator: versions.estimator,
    ...named,
    advice,
    ...account(situation.items, selection.withheld),
    standing: situation.standingIds(),
    objectiveFrom: situation.objectiveFrom(),
    ...(limits && { limits }),
  };
  yield* inSlices(within(run.items, seal.included), prepare);
  const marks = formatOf(handoff.inForce.policy) >= 2 && sealedMarks(run, handoff, seal);
  return { ...seal, digest: envelopeDigest(run, handoff, seal), ...(marks && { marks }) };
}

export function decide(run: Run, handoff: Handoff): Outcome {
  const steps = deciding(run, handoff);
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
