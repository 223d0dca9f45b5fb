// The draft check through the library, on every way to a ledger.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { CONNECTIONS, servedLedger } from "../support/connections.js";

const LATENCY = "Checkout latency fell 12% after the cache was added.";
const INVENTED = "Shoppers praised the redesign.";
const observed = (id, claim, more = {}) => ({ id, claim, provenance: "observed", ...more });

describe.each(CONNECTIONS)("drafts on the %s ledger", (kind) => {
  let ledger;
  beforeAll(async () => {
    ledger = await openLedger((await servedLedger(kind)).where);
  });
  afterAll(() => ledger.close());

  async function begin(more = {}) {
    const run = await ledger.startRun({ objective: "Write it up" });
    const [scout, user] = [run.agent("scout#1"), run.agent("user")];
    await scout.finding(observed("f1", LATENCY, more));
    return { run, scout, user };
  }

  test("a draft is checked against the findings as they stand", async () => {
    const { run, scout, user } = await begin();
    const id = await run.agent("writer").draft({ text: LATENCY });
    expect(await run.check({ id })).toEqual({
      run: run.id,
      draft: id,
      verdict: "pass",
      sentences: [{ text: LATENCY, findings: ["f1"], flags: [] }],
    });
    await user.review({ target: "f1", verdict: "reject" });
    expect((await run.check({ id })).verdict).toBe("review");
    await scout.finding(observed("f2", LATENCY.replace("12", "7"), { supersedes: "f1" }));
    expect((await run.check({ id })).sentences[0].flags).toEqual([
      { code: "unsupported", message: expect.stringMatching(/superseded; finding "f2" says .*7%/) },
    ]);
    await expect(run.check({ id: "other" })).rejects.toMatchObject({ code: "not-found" });
    await expect(ledger.run("absent").check(LATENCY)).rejects.toMatchObject({ code: "not-found" });
  });

  test("a finding that is restricted or redacted backs nothing, and is not quoted", async () => {
    const { run, user } = await begin({ audience: ["analyst"] });
    const wrong = LATENCY.replace("12", "30");
    expect(JSON.stringify(await run.check(wrong, { actor: "analyst" }))).toContain("12%");
    expect(JSON.stringify(await run.check(wrong, { actor: "writer" }))).not.toContain("12%");
    await user.redaction({ target: "f1", why: "private" });
    expect(JSON.stringify(await run.check(wrong))).not.toContain("12%");
  });

  test("flags go to research once, and to a person if that settles nothing", async () => {
    const { run, scout, user } = await begin({ requiresReview: true });
    const route = async () => (await run.check(`${LATENCY} ${INVENTED}`, { route: true })).questions;
    const first = await route();
    expect(first).toMatchObject([
      { to: "user", text: expect.stringContaining("requiresReview") },
      { to: "scout", text: expect.stringContaining(INVENTED) },
    ]);
    expect(await route()).toEqual(first);
    const envelope = await scout.handoff({ to: "editor", shape: "pipeline" });
    expect(envelope.questions.map(({ id }) => id)).toEqual(first.map(({ id }) => id));

    await user.review({ target: "f1", verdict: "approve" });
    await scout.answer({ question: first[1].id, text: "I found nothing." });
    expect(await route()).toMatchObject([{ to: "user", text: expect.stringContaining(INVENTED) }]);
    await scout.finding(observed("f2", INVENTED));
    expect(await run.check(`${LATENCY} ${INVENTED}`, { route: true })).toMatchObject({
      verdict: "pass",
      questions: [],
    });
  });
});
