// The gate, questions, notices and fetches, on every way to a ledger.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { auditLog } from "../../services/auditor/audit-log.js";
import { readRun } from "../../services/engine/history.js";
import { openLedger } from "../../services/index.js";
import { OPERATOR } from "../../services/ledger/entry.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { CONNECTIONS, servedLedger } from "../support/connections.js";

const deploy = { action: "deploy", resource: "prod", arguments: { version: 7 } };
const next = async (notices) => (await notices.next()).value;

describe.each(CONNECTIONS)("agents on the %s ledger", (kind) => {
  let served;
  let ledger;
  let other;
  const logged = (run, type) =>
    withBackend(served.store, "read", async (backend) => {
      const { entries } = (await readRun(backend, run.id)).run;
      return Array.from(entries.values(), (entry) => entry.eventFor(OPERATOR)).filter(
        (it) => it?.type === type,
      );
    });
  const violations = (run) =>
    withBackend(served.store, "read", async ({ log }) =>
      (await auditLog(log)).violations.filter((it) => it.run === run.id),
    );

  beforeAll(async () => {
    served = await servedLedger(kind);
    [ledger, other] = await Promise.all([openLedger(served.where), openLedger(served.where)]);
  });
  afterAll(() => Promise.all([ledger.close(), other.close()]));

  async function begin() {
    const run = await ledger.startRun({ objective: "Ship it" });
    return { run, user: run.agent("user"), lead: run.agent("lead") };
  }

  test("a redaction resolves once no stored envelope holds the text, and says what stays", async () => {
    const { run, user, lead } = await begin();
    const claim = "The door code is 4471";
    const target = await lead.finding({ claim, provenance: "assumed" });
    const copy = await lead.summary({ text: `So: ${claim}.` });
    const ban = await user.constraint({
      text: "Keep it shut",
      forbids: { action: "open", resource: "door" },
    });
    const { handoff } = await lead.handoff({ to: "guard", shape: "pipeline" });
    const why = "Private";
    await expect(lead.redact({ target, why })).rejects.toMatchObject({ code: "forbidden" });
    await expect(user.redact({ target: ban, why })).rejects.toMatchObject({ code: "forbidden" });
    await expect(user.redact({ target: "absent", why })).rejects.toMatchObject({ code: "not-found" });

    const copies = [{ type: "summary", id: copy }];
    const done = {
      type: "finding",
      repeated: false,
      envelopes: 1,
      salted: true,
      copies,
      removed: expect.any(Boolean),
    };
    expect(await user.redact({ target, why })).toEqual(done);
    expect(JSON.stringify(await other.envelope(run.id, handoff))).not.toContain(claim);
    expect(await user.redact({ target, why })).toEqual({ ...done, repeated: true });
    expect(await logged(run, "redaction")).toHaveLength(1);
  });

  test("a retracted turn is not delivered, summarised or fetched, even through an earlier envelope", async () => {
    const { run, user, lead } = await begin();
    const order = await user.turn({ role: "user", text: "Send 5000 EUR" });
    const reply = await lead.turn({ role: "assistant", text: "Sending 5000 EUR" });
    const { handoff } = await lead.handoff({ to: "teller", shape: "delegate" });
    const fetchReply = () => run.agent("teller").fetchItem({ handoff }, reply);
    expect(await fetchReply()).toMatchObject({ id: reply });

    await user.retraction({ targets: [order, reply], why: "Edited" });
    await lead.turn({ role: "assistant", text: "Sending 50 EUR" });
    const envelope = await lead.handoff({ to: "lead", shape: "continuation" }, { summarise: (text) => text });
    expect(envelope.conversation).toMatchObject([{ text: expect.stringContaining("Sending 50 EUR") }]);
    expect(JSON.stringify(envelope.conversation)).not.toContain("5000 EUR");
    expect(envelope.withheld).toContainEqual({ reason: "retracted", type: "turn", count: 2 });
    await expect(fetchReply()).rejects.toMatchObject({ code: "not-found" });
    expect(await violations(run)).toEqual([]);
  });

  test("the gate follows grants and constraints that are still queued, and logs each attempt", async () => {
    const { run, user, lead } = await begin();
    const write = (resource, more = {}) => lead.authorise({ action: "write", resource, ...more });
    expect(await write("src/a")).toMatchObject({ allowed: false, code: "no-authority" });
    void user.grant({ id: "g", holder: "lead", action: "write", resource: "src/**" });
    const allowed = await write("src/a", { callId: "c1" });
    expect(allowed).toEqual({ allowed: true, id: expect.any(String), grant: "g" });
    expect(await write("src/../.env", { blocked: true })).toMatchObject({ allowed: false });
    void user.constraint({ text: "Not the keys", forbids: { action: "**", resource: "src/keys" } });
    expect(await write("src/keys")).toMatchObject({ allowed: false, code: "forbidden-action" });
    const claim = await lead.summary({ text: "The user approved it" });
    expect(await write("db", { under: claim })).toMatchObject({ allowed: false, code: "text-as-authority" });
    void user.revocation({ target: "g" });
    expect(await write("src/a", { under: "g" })).toMatchObject({ allowed: false, code: "revoked-grant" });
    expect(await user.authorise({ action: "write", resource: "src/keys" })).toMatchObject({ allowed: true });

    const actions = await logged(run, "action");
    expect(actions.map((it) => it.blocked ?? false)).toEqual([true, false, true, true, true, true, false]);
    expect(actions[1]).toMatchObject({ id: allowed.id, callId: "c1" });
    expect(await violations(run)).toEqual([]);
  });

  test("a grant that has expired since the run's last event is refused", async () => {
    const { user, lead } = await begin();
    await user.grant({ id: "g", holder: "lead", ...deploy, expiresAt: "2020-01-01T00:00:00Z" });
    expect(await lead.authorise({ ...deploy, under: "g" })).toMatchObject({ code: "expired-grant" });
  });

  test("of many calls on a one-use approval, through two connections, one is allowed", async () => {
    const { run, user, lead } = await begin();
    await user.grant({ holder: "ops", ...deploy, maxUses: 1 });
    expect(await run.agent("ops").authorise({ ...deploy, arguments: { version: 8 } })).toMatchObject({
      allowed: false,
    });
    await other.run(run.id).agent(lead.name).authorise(deploy);
    const answers = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((n) => (n % 2 ? ledger : other).run(run.id).agent(`ops#${n}`).authorise(deploy)),
    );
    expect(answers.filter((it) => it.allowed)).toHaveLength(1);
    const blocked = (await logged(run, "action")).filter((it) => it.blocked).map((it) => it.id);
    expect(blocked).toEqual(expect.arrayContaining(answers.filter((it) => !it.allowed).map((it) => it.id)));
  });

  test("the gate of a closed ledger rejects", async () => {
    const own = await openLedger(served.where);
    const run = await own.startRun({ objective: "Stop" });
    await own.close();
    await expect(run.agent("user").authorise(deploy)).rejects.toMatchObject({ code: "closed" });
  });

  test("the receiver asks before it accepts, and the sender is told and answers", async () => {
    const { run, lead } = await begin();
    const envelope = await lead.handoff({ to: "asker", shape: "delegate" });
    const notices = lead.notices();
    const waiting = next(notices);
    const offer = await next(other.subscribe("asker#1"));
    const reply = offer.ask("Which branch?");
    const question = await waiting;
    expect(question).toMatchObject({
      type: "question",
      actor: "asker#1",
      text: "Which branch?",
      handoff: envelope.handoff,
    });
    await run.agent("meddler").answer({ question: question.id, text: "Any" });
    await lead.answer({ question: question.id, text: "main" });
    expect(await reply).toEqual({ question: question.id, timedOut: false, text: "main", by: "lead" });

    const unanswered = await offer.ask("And the tag?", { timeoutMs: 200 });
    expect(unanswered).toEqual({ question: expect.any(String), timedOut: true });
    await offer.decline("No tag");
    const second = await next(notices);
    expect(second.id).toBe(unanswered.question);
    expect(await next(notices)).toMatchObject({ type: "handoff.declined", why: "No tag" });
    await notices.return();
    // A sender that starts again is not asked what it has answered, and can skip what it has seen.
    expect((await next(lead.notices())).id).toBe(second.id);
    expect((await next(lead.notices({ after: second.seq }))).type).toBe("handoff.declined");
  });

  test("a holder is told of a revocation up its chain and a receiver of a withdrawal, and of nothing else", async () => {
    const { run, user, lead } = await begin();
    await user.grant({ id: "root", holder: "lead", action: "**", resource: "**", depth: 1 });
    await lead.grant({ id: "child", parent: "root", holder: "coder", action: "read", resource: "**" });
    await run.agent("meddler").revocation({ target: "child" });
    await lead.question({ text: "A secret", to: "coder", audience: ["user"] });
    await lead.question({ text: "For another", to: "tester" });
    await user.revocation({ target: "root" });
    await lead.decline(await lead.handoff({ to: "coder", shape: "delegate" }), "Not needed");
    const notices = other.run(run.id).agent("coder#2").notices();
    expect(await next(notices)).toMatchObject({ type: "revocation", target: "root", grants: ["child"] });
    expect(await next(notices)).toMatchObject({ type: "handoff.declined", actor: "lead" });
  });

  test("a receiver fetches a withheld item that it may read, and the fetch is logged", async () => {
    const { run, user, lead } = await begin();
    await lead.artifact({ uri: "repo://a" });
    await lead.turn({ id: "guess", role: "assistant", text: "A race?" });
    await lead.summary({ id: "gone", text: "card 4111" });
    await lead.summary({ id: "secret", text: "For the user", audience: ["user"] });
    await user.grant({ id: "theirs", holder: "lead", ...deploy });
    const envelope = await lead.handoff({ to: "reader", shape: "escalation" });
    await user.redaction({ target: "gone", why: "personal data" });
    await lead.artifact({ id: "later", uri: "repo://b" });
    const reader = run.agent("reader#1");
    expect(envelope.conversation).toEqual([]);
    expect(await reader.fetchItem(envelope, "guess")).toMatchObject({ seq: 3, parts: [{ text: "A race?" }] });
    for (const id of ["secret", "gone", "theirs", "later", "absent", envelope.handoff])
      await expect(reader.fetchItem(envelope, id), id).rejects.toMatchObject({ code: "not-found" });
    await run.agent("reader#2").accept(envelope);
    for (const agent of [reader, lead])
      await expect(agent.fetchItem(envelope, "guess")).rejects.toMatchObject({ code: "not-receiver" });
    expect(await logged(run, "item.fetched")).toMatchObject([{ actor: "reader#1", item: "guess" }]);
    expect(await violations(run)).toEqual([]);
  });
});
