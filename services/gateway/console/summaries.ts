// A run's handoffs, in the few words that lists and pictures need.

import type { Arrow, Tokens } from "../../console/answers.js";
import type { Seal } from "../../ledger/events.js";
import { type Handoff, ownerOf, sealOf } from "../../ledger/handoffs.js";
import type { Run } from "../../ledger/run.js";
import { sourceOf, statusOf } from "../../queries/lookups.js";
import { tokensOf } from "../../queries/sealed-tokens.js";

/** A seal never changes, and a run that is watched is asked for all of them every few seconds. */
const weighed = new WeakMap<Seal, Tokens>();

export function arrowOf(run: Run, handoff: Handoff): Arrow {
  const { id, seq, from, request, fromModel, toModel } = handoff;
  const outcome = handoff.outcome?.event;
  const seal = sealOf(handoff);
  const tokens = seal && (weighed.get(seal) ?? tokensOf(run, handoff, seal));
  if (seal && tokens) weighed.set(seal, tokens);
  return {
    id,
    seq,
    from,
    to: request.to,
    shape: request.shape,
    state: seal && sourceOf(run) ? "imported" : outcome ? statusOf(run, handoff, outcome).state : "requested",
    owner: ownerOf(handoff, Infinity),
    fromModel,
    toModel,
    seal: seal && tokens && { ...tokens, direction: seal.direction, interface: seal.interface },
    refusal:
      outcome?.type === "handoff.refused" ? { code: outcome.code, message: outcome.message } : undefined,
  };
}
