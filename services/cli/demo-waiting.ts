// A run that waits for whoever opens the demo's console, and goes on by their answers.
import type { Ledger } from "../client/ledger.js";
import { openLedger } from "../runtime/open-ledger.js";
import type { LedgerSettings } from "../runtime/settings.js";
import { LARGE, SMALL, take } from "./demo-story.js";

const RUN = "refund-customers";
const HOUR_MS = 3_600_000;

const REFUNDS = [
  { order: 907, amount: 84.5, why: "The card was charged twice, 30 seconds apart." },
  { order: 912, amount: 1290, why: "The customer reports two charges, but the log shows only one." },
].map(({ order, amount, why }) => ({
  deed: { action: "payments/refund", resource: `orders/${order}`, arguments: { amount, currency: "EUR" } },
  ask: { id: `refund-${order}`, why },
}));

export async function leaveWaiting(ledger: Ledger): Promise<void> {
  const run = await ledger.startRun({ run: RUN, objective: "Refund the customers who were charged twice" });
  const clerk = run.agent("clerk", { model: LARGE });
  await run.agent("user").turn({ role: "user", text: "Find who paid twice. Ask me before any refund." });
  await clerk.turn({ role: "assistant", text: "Two orders are known. I will have older ones searched." });
  const search = { id: "search", to: "searcher", toModel: SMALL, objective: "Search last year's orders" };
  const envelope = await clerk.handoff({
    ...search,
    shape: "delegate",
    finishWithinMs: 8 * HOUR_MS,
    attempts: 2,
  });
  await take(run.agent("searcher#1", { model: SMALL }), envelope);
  await clerk.handoff({ id: "apology", to: "writer", shape: "delegate", objective: "Draft an apology" });
  await ledger.append(
    REFUNDS.map(({ deed, ask }) => ({
      type: "approval.requested",
      run: RUN,
      actor: "clerk",
      ...deed,
      ...ask,
    })),
  );
}

/** It logs nothing before an answer comes, so that the demo's story stays at the head of the list of runs. */
export async function awaitAnswers(where: LedgerSettings, signal: AbortSignal): Promise<void> {
  const ledger = await openLedger(where);
  const clerk = ledger.run(RUN).agent("clerk", { model: LARGE });
  try {
    for await (const notice of clerk.notices({ signal })) {
      const refund = REFUNDS.find(({ ask }) => "approvals" in notice && notice.approvals?.includes(ask.id));
      if (!refund) continue;
      const { allowed } = await clerk.authorise(refund.deed);
      const text = `I ${allowed ? "refunded" : "did not refund"} ${refund.deed.resource}.`;
      await clerk.turn({ role: "assistant", text });
    }
  } finally {
    await ledger.close();
  }
}
