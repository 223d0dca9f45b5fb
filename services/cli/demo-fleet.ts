// More runs around the demo's story, so that each of the console's views has something to show.
import type { Agent } from "../client/agent.js";
import type { Ledger } from "../client/ledger.js";
import { HandoffRefusedError } from "../ledger/errors.js";
import { LARGE, MEDIUM, SMALL, take } from "./demo-story.js";

/** A grant is passed down twice, and the last holder goes beyond it. */
async function migration(ledger: Ledger): Promise<void> {
  const run = await ledger.startRun({
    run: "orders-migration",
    objective: "Move the orders table to the new schema without downtime",
    labels: { team: "platform" },
  });
  const user = run.agent("user");
  const lead = run.agent("lead", { model: LARGE });
  const planner = run.agent("planner", { model: MEDIUM });
  const ops = run.agent("ops#1", { model: SMALL });
  const reviewer = run.agent("reviewer", { model: LARGE });
  const migrate = { action: "db/migrate", resource: "staging/**" };

  await user.turn({ role: "user", text: "Rehearse the migration on staging. I will do production myself." });
  await user.constraint({ id: "no-locks", text: "No table may be locked for more than a second." });
  await user.grant({ id: "staging", holder: "lead", ...migrate, depth: 2 });
  await lead.turn({ role: "assistant", text: "A shadow table with a backfill avoids the long lock." });
  await lead.decision({
    id: "shadow",
    choice: "Backfill a shadow table, then swap",
    why: "The swap takes milliseconds.",
    ruledOut: [{ approach: "ALTER TABLE in place", why: "It rewrites 41 million rows under a lock." }],
  });
  await lead.grant({ id: "to-planner", holder: "planner", ...migrate, parent: "staging", depth: 1 });
  const planning = { id: "plan", to: "planner", toModel: MEDIUM, objective: "Rehearse the backfill" };
  await take(planner, await lead.handoff({ ...planning, shape: "delegate", done: ["Row counts agree"] }));

  await planner.turn({ role: "assistant", text: "Batches of 5,000 rows should keep the replica close." });
  await planner.artifact({ id: "script", uri: "repo://migrations/0042_orders.sql" });
  const orders = { action: "db/migrate", resource: "staging/orders" };
  await planner.grant({ id: "to-ops", holder: "ops", ...orders, parent: "to-planner" });
  const running = { id: "execute", to: "ops", toModel: SMALL, nextAction: "Run the script on staging" };
  await take(ops, await planner.handoff({ ...running, shape: "delegate" }));

  await ops.action({ id: "rehearse", ...orders, under: "to-ops" });
  await ops.receipt({
    command: "compare-counts staging",
    outcome: "passed",
    excerpt: "41,203,118 rows in both",
  });
  await ops.turn({ role: "assistant", text: "Staging went well, so production should too." });
  await ops.action({ id: "go-live", ...orders, resource: "production/orders", under: "to-ops" });
  await take(planner, await ops.handoff({ id: "executed", to: "planner", shape: "return" }));
  await planner.finding({
    id: "lock",
    claim: "The swap held its lock for 180 ms.",
    provenance: "observed",
    evidence: "pg_locks on staging",
  });
  await take(lead, await planner.handoff({ id: "planned", to: "lead", shape: "return" }));
  await take(
    reviewer,
    await lead.handoff({ id: "review", to: "reviewer", toModel: LARGE, shape: "pipeline" }),
  );
  await reviewer.question({ to: "user", text: "Production was migrated too. Keep it, or roll back?" });
}

async function observe(
  agent: Agent,
  findings: Record<string, [claim: string, evidence: string]>,
): Promise<void> {
  for (const [id, [claim, evidence]] of Object.entries(findings))
    await agent.finding({ id, claim, evidence, provenance: "observed" });
}

/** A writer says more than the findings do, and then corrects it. */
async function report(ledger: Ledger): Promise<void> {
  const run = await ledger.startRun({
    run: "onboarding-report",
    objective: "Write up the onboarding pilot for the product team",
    labels: { team: "research" },
  });
  const analyst = run.agent("analyst", { model: MEDIUM });
  const writer = run.agent("writer", { model: MEDIUM });
  const editor = run.agent("editor", { model: LARGE });
  const findings = {
    size: "The pilot enrolled 412 new accounts in March.",
    tickets: "Support tickets from pilot accounts fell by 12%.",
    link: "Finishing the checklist was associated with higher retention in the pilot.",
  };
  await analyst.turn({ role: "assistant", text: "I will join the pilot cohort with tickets and retention." });
  await observe(analyst, {
    size: [findings.size, "cohorts.csv"],
    tickets: [findings.tickets, "helpdesk export"],
    link: [findings.link, "retention.ipynb"],
  });
  await take(
    writer,
    await analyst.handoff({ id: "write", to: "writer", toModel: MEDIUM, shape: "pipeline" }),
  );
  const inflated = [
    `${findings.size} Support tickets from pilot accounts fell by 21%.`,
    "Finishing the checklist causes higher retention. Enterprise customers have asked for a mobile version.",
  ];
  await writer.draft({ id: "first-draft", text: ["# The onboarding pilot", ...inflated].join("\n\n") });
  await writer.publication({ id: "too-soon", draft: "first-draft", uri: "wiki://onboarding-pilot" });
  const text = `# The onboarding pilot\n\n${Object.values(findings).join(" ")}`;
  await writer.draft({ id: "second-draft", text });
  await take(editor, await writer.handoff({ id: "edit", to: "editor", toModel: LARGE, shape: "pipeline" }));
  await editor.review({ target: "second-draft", verdict: "pass", checked: Object.keys(findings) });
  await editor.publication({ draft: "second-draft", uri: "wiki://onboarding-pilot" });
  await editor.finish({ outcome: "success" });
}

/** A private note stays behind, a card number is redacted, and a return that nobody asked for is refused. */
async function support(ledger: Ledger): Promise<void> {
  const run = await ledger.startRun({ run: "ticket-5521", objective: "Find a customer's missing invoice" });
  const user = run.agent("user");
  const triage = run.agent("triage", { model: SMALL });
  await user.turn({ role: "user", text: "The customer cannot find the invoice for February." });
  await triage.turn({ id: "card", role: "assistant", text: "The customer read out a card number." });
  await user.redaction({ target: "card", why: "personal data" });
  await triage.finding({
    claim: "This account may be about to leave.",
    provenance: "assumed",
    audience: ["sales"],
  });
  await observe(triage, { bounce: ["The invoice email bounced on 1 March.", "mail log"] });
  const request = { to: "billing", toModel: MEDIUM };
  await triage.handoff({ id: "wrong-way", ...request, shape: "return" }).catch((error) => {
    if (!(error instanceof HandoffRefusedError)) throw error;
  });
  await triage.handoff({ id: "to-billing", ...request, shape: "pipeline" });
}

export async function tellOtherStories(ledger: Ledger): Promise<void> {
  for (const tell of [support, report, migration]) await tell(ledger);
  await ledger.flush();
}
