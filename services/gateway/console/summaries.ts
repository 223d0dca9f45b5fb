// A run's status and its handoffs, in the few words that lists and pictures need.
import type { Arrow, RunStatus, Tokens } from "../../console/answers.js";
import type { Seal } from "../../ledger/events.js";
import { type Handoff, ownerOf, sealOf } from "../../ledger/handoffs.js";
import { coverage } from "../../ledger/ranges.js";
import type { Run } from "../../ledger/run.js";
import { statusOf } from "../../queries/lookups.js";

/** A run that has not finished counts as live for this long after its last event. */
const LIVE_MS = 3_600_000;

export interface Vitals {
  outcome: RunStatus | undefined;
  imported: boolean;
  lastAt: number;
}

export function runStatus({ outcome, imported, lastAt }: Vitals, now: number): RunStatus {
  if (outcome || imported) return outcome ?? "imported";
  return now - lastAt < LIVE_MS ? "live" : "idle";
}

export function tokensOf(run: Run, handoff: Handoff, seal: Seal): Tokens {
  const withheld = coverage(seal.withheld.flatMap(({ seqs }) => seqs));
  let held = seal.tokens;
  for (const { seq, tokens } of run.items) {
    if (seq >= handoff.seq) break;
    if (withheld(seq) > 0) held += tokens;
  }
  return { delivered: seal.tokens, held };
}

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
    state: outcome ? statusOf(run, handoff, outcome).state : "requested",
    owner: ownerOf(handoff, Infinity),
    fromModel,
    toModel,
    seal: seal && tokens && { ...tokens, direction: seal.direction, interface: seal.interface },
    refusal:
      outcome?.type === "handoff.refused" ? { code: outcome.code, message: outcome.message } : undefined,
  };
}
