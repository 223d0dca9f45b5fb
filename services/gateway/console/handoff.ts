import { deliveryOf } from "../../analysis/explain/deliveries.js";
import type { Mention } from "../../analysis/explain/explanation.js";
import type { HandoffDetail, Proof } from "../../console/answers.js";
import { keysOf } from "../../ledger/control.js";
import { envelopeDigest } from "../../ledger/envelope.js";
import { type Handoff, sealOf } from "../../ledger/handoffs.js";
import { LEDGER_ACTOR } from "../../ledger/names.js";
import { firstOf } from "../../ledger/work.js";
import { acceptanceOf, handoffIn, statusOf } from "../../queries/lookups.js";
import { lineOf } from "./lines.js";
import { workOf } from "./open-work.js";
import type { Proofs } from "./proofs.js";
import { flagOf } from "./published.js";
import { standingIn } from "./standing.js";
import type { Story } from "./stories.js";
import { arrowOf } from "./summaries.js";
import { handoffNamedBy } from "./timeline.js";

async function proofOf(story: Story, handoff: Handoff, proofs: Proofs): Promise<Proof | undefined> {
  const { run, flags, entries } = story;
  if (!handoff.outcome) return undefined;
  const seal = sealOf(handoff);
  const stated = acceptanceOf(run, handoff)?.digest;
  const concerning = flags.filter(({ flag }) => {
    const entry = flag.seq === null ? undefined : entries[flag.seq - 1];
    return entry?.type.startsWith("handoff.") && handoffNamedBy(entry) === handoff.id;
  });
  // The page also shows who settled it, and what was redacted or retracted since.
  const lastShown = Math.max(handoff.outcome.entry.seq, handoff.settlement?.seq ?? 0, story.lastAmendment);
  return {
    digest: seal?.digest,
    digestMatches: seal && envelopeDigest(run, handoff, seal) === seal.digest,
    charges: concerning.map(({ flag }) => flagOf(flag)).filter(({ family }) => family !== "advisory"),
    judged: handoff.index < run.handoffs.decidedCount,
    confirmed: stated === undefined ? undefined : stated === seal?.digest,
    signed: keysOf(handoff.inForce.policy, LEDGER_ACTOR).length > 0,
    checkpoint: await proofs.of(run.id, story.proof, entries[lastShown - 1]?.position ?? Infinity),
  };
}

export async function handoffOf(story: Story, id: string, proofs: Proofs): Promise<HandoffDetail> {
  const { run, entries } = story;
  const handoff = handoffIn(run, id);
  const { request, inForce, index, settlement } = handoff;
  const seal = sealOf(handoff);
  const delivery = seal && deliveryOf(run, { handoff, seal }, run.seq, []);
  const notes = new Map([
    ...(delivery?.altered ?? []).flatMap(({ how, ids }) => ids.map((item) => [item, how] as const)),
    ...(delivery?.omitted ?? []).map((item) => [item, "not sent to the model"] as const),
  ]);
  const weighed = <Item extends Mention>(item: Item) => {
    const entry = entries[item.seq - 1];
    return {
      ...item,
      ...(entry && lineOf(entry)),
      tokens: entry?.tokens(seal?.estimator) ?? 0,
      ...(entry?.type === "finding" && { provenance: entry.outline.provenance }),
    };
  };
  return {
    arrow: arrowOf(run, handoff),
    imported: run.start?.event.imported !== undefined,
    objective: delivery?.envelope.objective ?? request.objective,
    done: firstOf(handoff).request.done ?? [],
    nextAction: firstOf(handoff).request.nextAction,
    note: firstOf(handoff).note,
    settlement,
    work: workOf(run, handoff),
    end: handoff.outcome && statusOf(run, handoff, handoff.outcome.event).end,
    previous: run.handoffs.all[index - 1]?.id,
    next: run.handoffs.all[index + 1]?.id,
    policy: { digest: inForce.digest, rules: inForce.policy.rules, chosen: seal?.rule },
    budget: seal?.budget,
    advice: seal?.advice ?? [],
    standing: standingIn(inForce.policy).filter(({ id }) => seal?.standing.includes(id)),
    delivered: delivery?.delivered.map((item) => ({ ...weighed(item), note: notes.get(item.id) })) ?? [],
    withheld: delivery?.withheld.map(weighed) ?? [],
    proof: await proofOf(story, handoff, proofs),
  };
}
