// The draft check through the library, on every way to a ledger.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { fileWith, handoff } from "../support/cli.js";
import { CONNECTIONS, servedLedger } from "../support/connections.js";

const LATENCY = "Checkout latency fell 12% after the cache was added.";
const INVENTED = "Shoppers praised the redesign.";
const observed = (id, claim, more = {}) => ({
  id,
  claim,
  provenance: "observed",
  evidence: "Dashboard",
  ...more,
});

describe.each(CONNECTIONS)("drafts on the %s ledger", (kind) => {
  let ledger;
  beforeAll(async () => {
    const { store, where } = await servedLedger(kind);
    const policy = fileWith("publication: { check: review, fields: [evidence] }", "policy.yaml");
    expect(await handoff(["policy", "apply", policy], { where: store })).toMatchObject({ status: 0 });
    ledger = await openLedger(where);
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

  test("a draft is published only as it was checked, and a waiver lasts until its sentence or finding changes", async () => {
    const { run, scout, user } = await begin();
    const [writer, editor] = [run.agent("writer"), run.agent("editor")];
    const refused = (fields, why) =>
      expect(editor.publication(fields)).rejects.toMatchObject({
        code: "unchecked-publication",
        message: expect.stringContaining(why),
      });
    const logged = async (text) => run.check({ id: await writer.draft({ text }) }, { log: true });
    const wrong = LATENCY.replace("12", "21");
    const draft = await writer.draft({ text: wrong });
    await refused({ draft }, "no logged check");
    const { id: flag } = (await run.check(wrong, { log: true })).sentences[0].flags[0];
    await refused({ draft }, flag);
    await expect(editor.waive({ flag, why: "Trust me." })).rejects.toMatchObject({ code: "forbidden" });
    await expect(user.waive({ flag: "other", why: "Typo." })).rejects.toMatchObject({ code: "not-found" });
    await user.waive({ flag, why: "Remeasured." });
    await refused({ draft, text: `${wrong} ${INVENTED}` }, "other text");
    const published = { id: "out", draft, text: `${wrong}\r\n` };
    expect(await editor.publication(published)).toBe("out");

    expect(await logged(`# Speed\n\n${wrong}`)).toMatchObject({
      verdict: "pass",
      sentences: [{ flags: [], waived: [{ id: flag, by: "user", why: "Remeasured." }] }],
    });
    expect((await logged(wrong.replace("21", "22"))).verdict).toBe("block");
    await scout.finding(observed("f2", LATENCY, { supersedes: "f1", evidence: undefined }));
    await refused({ draft }, "since been superseded");
    expect(await editor.publication(published)).toBe("out");
    expect((await logged(wrong)).verdict).toBe("block");
    const bare = await logged(LATENCY);
    expect(bare).toMatchObject({ verdict: "pass", incomplete: [{ finding: "f2", lacks: ["evidence"] }] });
    await refused({ draft: bare.draft }, 'lacks "evidence"');
    await expect(run.check(INVENTED, { log: true })).rejects.toMatchObject({ code: "not-found" });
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
