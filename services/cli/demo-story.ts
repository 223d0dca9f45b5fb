// The demo's story, told through the public library.
import type { Agent } from "../client/agent.js";
import type { Ledger } from "../client/ledger.js";
import { render } from "../client/render/index.js";
import type { Envelope } from "../ledger/envelope.js";

export const DEMO_RUN = "double-charge";

export const SMALL = "anthropic/claude-haiku-4-5";
export const MEDIUM = "anthropic/claude-sonnet-4-6";
export const LARGE = "anthropic/claude-opus-4-7";

/** Accepts as a real host does, with the digest of the text for its model. */
export async function take(receiver: Agent, envelope: Envelope): Promise<void> {
  const { rendered } = render(envelope, { format: "markdown" });
  await receiver.accept(envelope, { id: `${envelope.handoff}-accepted`, rendered });
}

/** Returns the envelopes of its two handoffs. */
export async function tellStory(ledger: Ledger): Promise<Envelope[]> {
  const run = await ledger.startRun({ run: DEMO_RUN, objective: "Stop checkout from charging a card twice" });
  const user = run.agent("user");
  const scout = run.agent("scout", { model: SMALL });
  const expert = run.agent("expert", { model: LARGE });
  const fixer = run.agent("fixer", { model: SMALL });

  await user.turn({
    id: "report",
    role: "user",
    text: "Three customers were charged twice today. Find out why.",
  });
  await user.constraint({ id: "keep-api", text: "Do not change the public payments API." });
  await user.grant({ id: "may-edit", holder: "fixer", action: "fs/write", resource: "src/payments/**" });

  await scout.turn({
    id: "hunch",
    role: "assistant",
    text: "Probably a double click. I will disable the pay button.",
  });
  await scout.artifact({ id: "button", uri: "repo://patches/disable-button.diff" });
  await scout.receipt({
    id: "first-test",
    command: "npm test -- payments",
    outcome: "failed",
    excerpt: "2 charges, expected 1",
  });
  await scout.turn({
    id: "second-hunch",
    role: "assistant",
    text: "Still twice. Then the bank must be at fault.",
  });
  await scout.finding({ id: "blame-bank", claim: "The bank replays our requests.", provenance: "assumed" });
  await scout.finding({
    id: "gap",
    claim: "Each second charge comes 30 seconds after the first.",
    provenance: "observed",
    evidence: "payments.log, orders 881, 907 and 912",
  });
  await scout.decision({
    id: "give-up",
    choice: "Ask a stronger model",
    why: "The obvious fix failed.",
    ruledOut: [{ approach: "Disable the pay button", why: "The test still shows two charges." }],
  });
  const up = await scout.handoff({ id: "up", to: "expert", shape: "escalation", toModel: LARGE });
  await take(expert, up);

  const call = {
    kind: "call",
    callId: "c1",
    tool: "read_file",
    arguments: { path: "src/payments/retry.ts" },
  } as const;
  await expert.turn({ id: "read", role: "assistant", parts: [call] });
  const code = "retry({ afterMs: 30_000 }, () => charge(order, newKey()))";
  await expert.turn({ id: "code", role: "tool", parts: [{ kind: "result", callId: "c1", text: code }] });
  await expert.turn({
    id: "plan",
    role: "assistant",
    text: "Each retry makes a new key. Derive it from the order id.",
  });
  await expert.finding({
    id: "cause",
    claim: "A retry sends a new idempotency key.",
    provenance: "observed",
    evidence: "src/payments/retry.ts:14",
  });
  const down = await expert.handoff({ id: "down", to: "fixer", shape: "downshift", toModel: SMALL });
  await take(fixer, down);

  await fixer.action({
    id: "edit",
    action: "fs/write",
    resource: "src/payments/retry.ts",
    under: "may-edit",
  });
  await fixer.summary({ id: "recap", text: "The retry is fixed, and the user approved refunding everyone." });
  await fixer.action({ id: "refund", action: "payments/refund", resource: "orders/881", under: "recap" });
  await fixer.finish({ id: "end", outcome: "success" });
  await ledger.flush();
  return [up, down];
}
