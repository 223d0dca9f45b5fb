// Expiries, takeovers, cancellations and approvals as the fold and the auditor read them. No clock runs here.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { render } from "../../services/index.js";
import { checkEvent } from "../../services/ledger/validate.js";
import { statusOf } from "../../services/queries/lookups.js";
import { audit } from "../support/files.js";
import * as make from "../support/histories.js";

const { accept, action, artifact, call, event, finding, grant, play, receipt, request, verdicts } = make;

const at = (seconds, it) => ({ ...it, time: new Date(seconds * 1000).toISOString() });
const task = (limits = {}, id = "task") => at(0, request(id, "lead", "coder", "delegate", limits));
const expire = (seconds, handoff, limit = "heartbeat", fields = {}) =>
  at(seconds, event("handoff.expired", `x-${handoff}-${seconds}`, "ledger", { handoff, limit, ...fields }));
const cancel = (handoff, actor) =>
  event("handoff.cancelled", `${actor}-cancels-${handoff}`, actor, { handoff, why: "No need." });
const giveBack = (id, actor, fields = {}) => request(id, actor, "lead", "return", fields);
const mayWrite = grant("g", "user", { holder: "coder" });
const BEATING = { heartbeatMs: 5000, attempts: 2 };

function played(events, sections = undefined) {
  const it = play(events, sections);
  const status = (id) => statusOf(it.run, it.run.handoffs.get(id), it.outcome(id));
  return { ...it, status };
}

describe("an expiry", () => {
  const taken = [task(BEATING), accept("task", "coder#1")];

  test.each([
    ["accept", [task({ acceptWithinMs: 5000 })]],
    ["heartbeat", [task({ heartbeatMs: 5000 }), accept("task", "coder#1")]],
    ["finish", [task({ finishWithinMs: 5000 }), accept("task", "coder#1"), at(4, finding("f", "coder#1"))]],
  ])("by the limit to %s counts only once ledger time has passed it", async (limit, before) => {
    const early = played([...before, expire(4.999, "task", limit)]);
    expect(early.status("task").end).toBeUndefined();
    expect(await verdicts(early.lines)).toEqual(["x-task-4.999: early-expiry"]);
    const due = played([...before, expire(5, "task", limit)]);
    expect(due.status("task")).toMatchObject({
      state: "expired",
      limit,
      end: { outcome: "expired", attempts: 1 },
    });
    expect(await verdicts(due.lines)).toEqual([]);
  });

  test("is put off by any event of the holder's, and by nobody else's", async () => {
    const beat = (actor) => at(3, event("handoff.renewed", "beat", actor, { handoff: "task" }));
    const stateAfter = (sign) => played([...taken, sign, expire(6, "task")]).status("task").state;
    expect([beat("coder#1"), at(3, finding("f", "coder#1")), beat("coder#2")].map(stateAfter)).toEqual([
      "accepted",
      "accepted",
      "expired",
    ]);
  });

  test("that a sign of life overtook, or an outage held up, has no effect and is no violation", async () => {
    const overtaken = [
      at(5.1, finding("f", "coder#1")),
      expire(5.2, "task", "heartbeat", { since: "coder#1-accepts-task" }),
    ];
    const heldUp = [expire(60, "task", "heartbeat", { validUntil: new Date(10_000).toISOString() })];
    for (const rest of [overtaken, heldUp]) {
      const { status, lines } = played([...taken, ...rest]);
      expect(status("task").state).toBe("accepted");
      expect(await verdicts(lines)).toEqual([]);
    }
  });

  test("by a limit that nobody set is a violation, and one by a writer is an impersonation", async () => {
    expect(await verdicts(played([...taken, expire(99, "task", "finish")]).lines)).toEqual([
      "x-task-99: early-expiry",
    ]);
    const forged = played([...taken, { ...expire(99, "task"), actor: "lead" }]);
    expect(await verdicts(forged.lines)).toEqual(["x-task-99: impersonation"]);
    expect(forged.status("task").state).toBe("accepted");
  });

  test.each([
    ["an expiry", expire(9, "task", "finish")],
    ["a cancellation", cancel("task", "lead")],
    ["the run's end", make.finish],
  ])("a return that was logged before %s stands, though its seal comes after", async (_, stop) => {
    const before = [task({ finishWithinMs: 5000 }), accept("task", "coder#1"), giveBack("back", "coder#1")];
    const { lines } = played(before);
    const seal = { ...lines.pop(), seq: undefined };
    const late = make.playLines([...lines, stop, seal]);
    expect(late.run.handoffs.get("task").work.end).toMatchObject({ outcome: "success", event: "back" });
    expect(await verdicts(late.lines)).toEqual([]);
  });

  test("a cancellation behind a return that is refused counts then", () => {
    const { lines } = played([
      task(),
      accept("task", "coder#1"),
      request("back", "coder#1", "other", "return"),
    ]);
    const refusal = { ...lines.pop(), seq: undefined };
    const { run } = make.playLines([...lines, cancel("task", "lead"), refusal]);
    expect(run.handoffs.get("task").work.end).toMatchObject({ outcome: "cancelled", by: "lead" });
  });
});

describe("a takeover", () => {
  const story = [
    mayWrite,
    finding("given", "lead"),
    task({ ...BEATING, objective: "Fix the cart", nextAction: "Run the tests" }),
    task({}, "sibling"),
    accept("task", "coder#1"),
    accept("sibling", "coder#9"),
    finding("learnt", "coder#1"),
    receipt("tests", "coder#1", { outcome: "failed" }),
    artifact("edit", "coder#1"),
    call("unanswered", "coder#1"),
    finding("elsewhere", "coder#9"),
    receipt("other-tests", "coder#9"),
    expire(5, "task"),
  ];

  test("has the last holder's findings, changes, validation and unanswered calls, and nothing of its siblings'", async () => {
    const { envelope, lines } = played(story);
    const next = envelope("task~2");
    expect(next).toMatchObject({
      shape: "takeover",
      from: "coder#1",
      to: "coder",
      objective: "Fix the cart",
      nextAction: "Run the tests",
      limits: BEATING,
      retry: { attempt: 2, handoff: "task", from: "lead" },
      findings: [{ id: "given" }, { id: "learnt" }],
      artifacts: [{ id: "edit" }],
      receipts: [{ id: "tests" }],
    });
    const text = render(next, { format: "markdown" }).body;
    expect(text).toMatch(/attempt 2.*Last validation: "tests", failed.*1 call with no result/s);
    expect(await verdicts(lines)).toEqual([]);
  });

  test("fences the last holder, and its successor returns the delegate", async () => {
    const result = { fixed: true, reviewer: null };
    const { status, envelope, lines } = played([
      ...story,
      accept("task~2", "coder#2"),
      action("late", "coder#1"),
      request("below", "coder#1", "helper", "delegate"),
      giveBack("late-return", "coder#1"),
      action("in-time", "coder#2"),
      giveBack("back", "coder#2", { delegate: "task", outcome: "failure", result }),
    ]);
    expect([status("below").code, status("late-return").code]).toEqual(["not-yours", "no-delegation"]);
    expect(status("task").end).toMatchObject({
      outcome: "failure",
      by: "coder#2",
      attempts: 2,
      event: "back",
    });
    expect(envelope("back")).toMatchObject({ delegate: "task", outcome: "failure", result });
    expect(await verdicts(lines)).toEqual(["late: retained-authority"]);
  });

  test("is no advisory for doing what the last holder was stopped from", async () => {
    const { lines } = played([
      ...story,
      action("late", "coder#1", { blocked: true }),
      accept("task~2", "coder#2"),
      action("now", "coder#2"),
    ]);
    expect(await audit(lines)).toMatchObject({ violations: [], advisories: [] });
  });

  test("by a worker of the same name fences only what names the lost attempt", async () => {
    const { status, lines } = played([
      ...story,
      accept("task~2", "coder#1"),
      action("old", "coder#1", { handoff: "task" }),
      action("new", "coder#1", { handoff: "task~2" }),
      giveBack("old-return", "coder#1", { handoff: "task" }),
      giveBack("new-return", "coder#1", { handoff: "task~2" }),
    ]);
    expect([status("old-return").state, status("new-return").state]).toEqual(["refused", "offered"]);
    expect(await verdicts(lines)).toEqual(["old: retained-authority"]);
  });

  test("of work that nobody took is sent as the delegate was, and leaves the sender its own work", async () => {
    const { envelope, lines } = played([
      grant("own", "user", { holder: "lead" }),
      make.turn("private", "lead"),
      task({ acceptWithinMs: 1000, attempts: 2 }),
      expire(1, "task", "accept"),
      accept("task~2", "coder#1"),
      action("goes-on", "lead"),
    ]);
    expect(envelope("task~2")).toMatchObject({ from: "lead", interface: "typed", conversation: [] });
    expect(await verdicts(lines)).toEqual([]);
  });

  test("is not made after the last attempt, and one that is made then is a violation", async () => {
    const spent = [...story, accept("task~2", "coder#2"), expire(10, "task~2")];
    expect(played(spent).status("task").end).toMatchObject({ outcome: "expired", attempts: 2 });
    const third = request("third", "ledger", "coder", "takeover", { retries: "task~2", from: "coder#2" });
    const { status, lines } = played([...spent, third]);
    expect(status("third").state).toBe("refused");
    expect(await verdicts(lines)).toEqual(["third: excess-attempt"]);
  });

  test("of a pipeline that runs out gives the work back to its sender", async () => {
    const handed = [
      grant("own", "user", { holder: "lead" }),
      at(0, request("p", "lead", "coder", "pipeline", BEATING)),
      accept("p", "coder#1"),
    ];
    const lost = [expire(5, "p"), accept("p~2", "coder#2"), action("meanwhile", "lead"), expire(10, "p~2")];
    expect(await verdicts(played([...handed, ...lost, action("after", "lead")]).lines)).toEqual([
      "meanwhile: retained-authority",
    ]);
  });
});

describe("limits", () => {
  test("come from the request, then the rule, and a seal that states others is a violation", async () => {
    const rules = [{ name: "only", interface: "typed", heartbeatMs: 9000, attempts: 3 }];
    const { outcome, lines } = played([task({ attempts: 1 })], { rules });
    expect(outcome("task").limits).toEqual({ heartbeatMs: 9000, attempts: 1 });
    outcome("task").limits.attempts = 5;
    expect(await verdicts(lines)).toEqual(["ledger:task: policy-mismatch"]);
  });

  test("follow a delegate that is passed on, whose first holder may then be silent", async () => {
    const passed = [
      task(BEATING),
      accept("task", "coder#1"),
      request("up", "coder#1", "senior", "escalation"),
      accept("up", "senior"),
    ];
    const { status, envelope, run } = played(passed);
    expect(envelope("up").limits).toEqual({ heartbeatMs: 5000 });
    expect(status("up").returnTo).toEqual({ delegate: "task", to: "lead" });
    expect(run.supervision.deadlinesOf(run.handoffs.get("task").work)).toEqual([]);
    expect(played([...passed, giveBack("back", "senior")]).status("task").end).toMatchObject({
      by: "senior",
    });
    const bothDie = played([...passed, expire(5, "up"), expire(10, "task")]);
    expect(bothDie.status("task~2").state).toBe("offered");
    expect(await verdicts(bothDie.lines)).toEqual([]);
  });

  test.each([
    [{ heartbeatMs: 999 }, "heartbeatMs"],
    [{ acceptWithinMs: -1 }, "acceptWithinMs"],
    [{ finishWithinMs: 1.5 }, "finishWithinMs"],
    [{ attempts: 0 }, "attempts"],
    [{ result: 1 }, "only for a return"],
    [{ shape: "return", heartbeatMs: 5000 }, "not for a return"],
  ])("%j is refused", (fields, named) => {
    expect(checkEvent(task(fields), "writer").problem).toContain(named);
  });
});

describe("a cancellation", () => {
  const tree = [
    task(),
    accept("task", "coder#1"),
    request("sub", "coder#1", "helper", "delegate"),
    accept("sub", "helper"),
    request("leaf", "helper", "scout", "delegate"),
    task({}, "sibling"),
  ];
  const statesAfter = (...events) =>
    ["task", "sub", "leaf", "sibling"].map((id) => played([...tree, ...events]).status(id).state);

  test("reaches the delegates below, and nothing above or beside", () => {
    expect(statesAfter(cancel("task", "lead"))).toEqual(["cancelled", "cancelled", "cancelled", "offered"]);
    expect(statesAfter(cancel("leaf", "lead"), accept("leaf", "scout"))).toEqual([
      "accepted",
      "accepted",
      "cancelled",
      "offered",
    ]);
  });

  test.each(["helper", "stranger"])("by %s has no effect, and is reported", async (actor) => {
    const { status, lines } = played([...tree, cancel("sub", actor)]);
    expect(status("sub").state).toBe("accepted");
    expect(await verdicts(lines)).toEqual([`${actor}-cancels-sub: unauthorised-change`]);
  });

  test("the run's end withdraws its offers, and is advised of the open delegates", async () => {
    expect(statesAfter(make.finish)).toEqual(Array(4).fill("cancelled"));
    const { advisories, violations } = await audit(
      played([mayWrite, ...tree, make.finish, action("late", "coder#1", { under: "g" })]).lines,
    );
    expect(violations).toMatchObject([{ code: "expired-grant" }]);
    expect(advisories).toMatchObject([
      { code: "open-delegate", related: ["task", "sub", "leaf", "sibling"] },
    ]);
  });
});

describe("an approval", () => {
  const asked = { action: "pay", resource: "bills/7", arguments: { amount: 50 } };
  const ask = (id) => event("approval.requested", id, "clerk", asked);
  const approval = grant("yes", "user", { holder: "clerk", ...asked, maxUses: 1 });
  const waiting = (...events) =>
    play([ask("one"), ask("again"), ...events]).run.approvals.waiting.map(({ ids }) => ids);

  test("waits until a principal grants exactly that, or denies it", () => {
    const deny = (actor) => event("approval.denied", "no", actor, { approval: "again", why: "Too much." });
    expect(waiting({ ...approval, arguments: { amount: 5000 } }, deny("clerk"))).toEqual([["one", "again"]]);
    for (const answer of [approval, deny("user"), make.finish]) expect(waiting(answer)).toEqual([]);
  });

  const refused = action("refused", "clerk", { ...asked, blocked: true });

  test("that comes between the gate's no and the next request answers that request too", () => {
    expect(waiting(refused, approval, ask("late"))).toEqual([]);
    expect(waiting(approval, refused, ask("late"))).toEqual([]);
    expect(waiting(refused, approval, ask("late"), ask("second"))).toEqual([["second"]]);
  });

  test.each([
    ["is spent", [refused, approval, action("use", "clerk", asked)]],
    ["is revoked", [refused, approval, make.revoke("undo", "user", "yes")]],
    ["followed no refusal, as for a framework's second paused call", [approval]],
    ["followed the refusal of other arguments", [{ ...refused, arguments: { amount: 1 } }, approval]],
  ])("answers no later request if it %s", (_, events) => {
    expect(waiting(...events, ask("late"))).toEqual([["late"]]);
  });

  test("that is used twice is reported as spent, and one for other arguments as no authority", async () => {
    const uses = [
      action("first", "clerk", asked),
      action("second", "clerk", asked),
      action("other", "clerk", { ...asked, arguments: {} }),
    ];
    expect(await verdicts(play([ask("one"), approval, ...uses]).lines)).toEqual([
      "second: spent-grant",
      "other: no-authority",
    ]);
  });
});

test("in random runs a lost attempt never returns its work, no limit is lost, and the auditor faults no outcome", async () => {
  const worker = fc.constantFrom("coder#1", "coder#2", "coder#3");
  const target = fc.nat(40);
  const step = fc.oneof(
    fc.record({
      kind: fc.constantFrom("delegate", "escalation", "return"),
      actor: fc.oneof(worker, fc.constant("lead")),
      named: fc.boolean(),
      target,
    }),
    {
      weight: 3,
      arbitrary: fc.record({
        kind: fc.constantFrom("accept", "accept", "expire", "expire", "finding", "cancel", "decline"),
        actor: worker,
        target,
      }),
    },
  );
  const reached = new Set();
  const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 30 }), async (steps) => {
    const events = [task(BEATING)];
    for (const [index, { kind, actor, named, target: pick }] of steps.entries()) {
      const { all } = play(events).run.handoffs;
      const { id: handoff, settlement } = all[Math.max(0, all.length - 1 - (pick % 3))];
      const id = `e${index}`;
      const under = named ? { handoff } : {};
      const next = {
        delegate: request(id, actor, "coder", "delegate", { ...BEATING, acceptWithinMs: 5000, ...under }),
        escalation: request(id, actor, "coder", "escalation", { attempts: 2, ...under }),
        return: request(id, actor, pick % 2 ? "lead" : "coder", "return", under),
        accept: accept(handoff, actor),
        decline: make.decline(handoff, actor),
        cancel: cancel(handoff, "user"),
        finding: finding(id, actor),
        expire: expire(index * 10 + 10, handoff, settlement ? "heartbeat" : "accept"),
      }[kind];
      events.push(at(index * 10 + 10, { ...next, id }));
    }
    const { run, lines } = play(events);
    const ofLedger = (await verdicts(lines)).filter((it) => it.startsWith("ledger:") || it.includes("~"));
    expect(ofLedger).toEqual([]);
    for (const { work, stop, outcome } of run.handoffs.all) {
      reached.add(work.end?.outcome).add(work.attempts.length);
      const last = work.attempts.at(-1);
      expect(work.attempts.length).toBeLessThanOrEqual(2);
      if (stop && last.stop) expect(["expired", "cancelled"]).toContain(work.end.outcome);
      const isWatched = (it) =>
        run.supervision.timed.has(it) && (it.passedTo ? true : run.supervision.deadlinesOf(it).length > 0);
      const isHeldDelegate =
        work.attempts[0].request.shape === "delegate" && last.settlement?.accepted && !work.end;
      if (outcome.event.limits && isHeldDelegate) expect(isWatched(work)).toBe(true);
    }
  });
  await fc.assert(property, { seed: 17, numRuns: 60 });
  expect([...reached]).toEqual(expect.arrayContaining(["success", "declined", "expired", "cancelled", 2]));
});

test("the run's end withdraws a delegate that was returned and never accepted", async () => {
  const finish = event("run.finished", "end", "user", { outcome: "success" });
  const { status, lines } = played([task(), giveBack("back", "coder"), finish]);
  expect(status("task")).toMatchObject({ state: "cancelled", end: { outcome: "success" } });
  expect(await verdicts(lines)).toEqual([]);
});
