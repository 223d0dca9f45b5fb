import type { Seal } from "../ledger/events.js";
import type { Handoff } from "../ledger/handoffs.js";
import { coverage } from "../ledger/ranges.js";
import type { Run } from "../ledger/run.js";

/** `held` is what the envelope would have taken with nothing withheld. */
export function tokensOf(run: Run, handoff: Handoff, seal: Seal): { delivered: number; held: number } {
  const withheld = coverage(seal.withheld.flatMap(({ seqs }) => seqs));
  let held = seal.tokens;
  for (const item of run.items) {
    if (item.seq >= handoff.seq) break;
    if (withheld(item.seq) > 0) held += item.tokens(seal.estimator);
  }
  return { delivered: seal.tokens, held };
}
