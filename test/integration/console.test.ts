// What the console is told, on both back ends.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { declarationOf } from "../../services/analysis/qualify/declaration.js";
import { checkPlan } from "../../services/analysis/qualify/plan.js";
import { tellOtherStories } from "../../services/cli/demo-fleet.js";
import { tellStory } from "../../services/cli/demo-story.js";
import { render } from "../../services/client/render/index.js";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { scratch } from "../support/cli.js";
import { serveHere } from "../support/console.js";
import { appendRaw, BACKENDS, eventually, freshLedger } from "../support/ledgers.js";

const ids = (items) => items.map(({ id }) => id);

describe.each(BACKENDS)("on %s", (kind) => {
  const where = { ...freshLedger(kind), keys: scratch() };
  let [service, ledger, up] = [];
  const ask = (...request) => service.ask(...request);
  const runsFor = async (query) => (await ask("fleet", query)).found.rows.map(({ run }) => run).sort();
  const violation = async (code) => {
    await eventually(async () => (await ask("violations", { code })).found.rows.length).toBe(1);
    return ask("violation", { key: (await ask("violations", { code })).found.rows[0].key });
  };

  beforeAll(async () => {
    service = await serveHere(where);
    ledger = await openLedger(where);
    [[up]] = await Promise.all([tellStory(ledger), tellOtherStories(ledger)]);
  });
  afterAll(async () => {
    await ledger.close();
    await service.stop();
  });

  test("the fleet counts runs, handoffs, tokens and violations, and the lag falls to nothing", async () => {
    await eventually(() => ask("fleet")).toMatchObject({
      runs: { total: 4, live: 2 },
      refused: 1,
      violations: { total: 3, open: 3, runs: 3 },
      lag: { projector: 0, auditor: 0 },
    });
    const { routes } = await ask("fleet");
    const { withheld } = await ask("handoff", { run: up.run, handoff: "up" });
    const held = withheld.reduce((sum, { tokens }) => sum + tokens, up.tokens);
    expect(held).toBeGreaterThan(up.tokens);
    expect(routes.filter((it) => it.interface === "observed")).toEqual([
      { direction: "escalation", interface: "observed", count: 1, delivered: up.tokens, held },
    ]);
  });

  test.each([
    [{ q: "CHECKOUT twice" }, ["double-charge"]],
    [{ q: "team=platform" }, ["orders-migration"]],
    [{ q: "triage" }, ["ticket-5521"]],
    [{ q: "checkout triage" }, []],
    [{ q: "team=plat" }, []],
    [{ q: "ticket-55" }, []],
    [{ q: "ticket-55*" }, ["ticket-5521"]],
    [{ label: "team=plat*" }, ["orders-migration"]],
    [{ show: "live" }, ["orders-migration", "ticket-5521"]],
    [{ direction: "downshift", interface: "raw" }, ["double-charge"]],
  ])("the search %j finds %j", async (query, runs) => {
    expect(await runsFor(query)).toEqual(runs);
  });

  test("a handoff shows each item's fate, the model's text and a checkpoint over its seal", async () => {
    const name = { run: up.run, handoff: "up" };
    const { delivered, withheld, policy } = await ask("handoff", name);
    expect(ids(delivered)).toEqual(["report", "keep-api", "button", "first-test", "gap", "give-up"]);
    expect(withheld.map(({ id, reason }) => `${id} ${reason}`)).toEqual([
      "may-edit not-for-receiver",
      "hunch interface",
      "second-hunch interface",
      "blame-bank interface",
    ]);
    expect(policy.chosen).toBe("escalation");
    const text = render(up, { format: "markdown" }).body;
    expect(await ask("model-text", name)).toMatchObject({ matches: true, text });
    expect(await ask("model-text", { ...name, format: "openai" })).toMatchObject({ matches: false });
    await eventually(async () => (await ask("handoff", name)).proof).toMatchObject({
      digestMatches: true,
      confirmed: true,
      charges: [],
      checkpoint: { state: "proven" },
    });
  });

  test("a violation has its chain from the principal down, or the text that stood in for one", async () => {
    const exceeded = await violation("exceeded-grant");
    expect(exceeded.authority.chain.map(({ issuer, holder }) => [issuer, holder])).toEqual([
      ["user", "lead"],
      ["lead", "planner"],
      ["planner", "ops"],
    ]);
    expect(exceeded).toMatchObject({ subject: { id: "go-live" }, handoff: "execute" });
    expect((await violation("text-as-authority")).authority).toMatchObject({
      chain: [],
      cited: { id: "recap" },
    });
  });

  test("a draft's flagged sentences are located in its text, and a redacted finding backs none", async () => {
    const run = "onboarding-report";
    const flagged = async (draft) => {
      const { text, sentences } = await ask("draft", { run, draft });
      return sentences.filter(({ flags }) => flags.length > 0).map(({ span }) => text.slice(...span));
    };
    expect(ids((await ask("drafts")).found.rows)).toEqual(["second-draft", "first-draft"]);
    expect(await flagged("first-draft")).toContain("Support tickets from pilot accounts fell by 21%.");
    expect(await flagged("second-draft")).toEqual([]);
    const text =
      "> 😀 Revenue doubled in Spain\r\n> after the   launch.\n\n- Revenue doubled in Spain after the launch.";
    await ledger.append([
      { type: "draft", run, id: "quoted", actor: "writer", text },
      { type: "redaction", run, actor: "user", target: "tickets", why: "private" },
    ]);
    expect(await flagged("quoted")).toEqual([
      text.slice(2, text.indexOf("\n\n")),
      text.slice(text.indexOf("- ") + 2),
    ]);
    expect(await flagged("second-draft")).toEqual(["Support tickets from pilot accounts fell by 12%."]);
    expect(JSON.stringify(await ask("draft", { run, draft: "first-draft" }))).not.toContain("12%");
  });

  test("a repeated seal is counted once, and a conflict is marked where it happened", async () => {
    const before = await ask("fleet");
    const { event } = await ask("event", { run: up.run, event: "ledger:up" });
    const { seq: _seq, loggedAt: _loggedAt, ...seal } = event;
    await appendRaw(where, [
      seal,
      { type: "summary", run: up.run, id: "recap", actor: "fixer", text: "other" },
    ]);
    const { events, flags } = await ask("run", { run: up.run });
    expect(flags.at(-1)).toMatchObject({ code: "conflicting-event", seq: null, near: events.length });
    expect((await ask("fleet")).routes).toEqual(before.routes);
  });

  test("a redaction takes the text from every answer, and from a page that already has it", async () => {
    const { run } = up;
    const secret = "30 seconds after the first";
    const everything = async () =>
      [
        await ask("run", { run }),
        await ask("event", { run, event: "gap" }),
        await ask("handoff", { run, handoff: "up" }),
        await ask("model-text", { run, handoff: "up" }),
      ].map((answer) => answer.http === 200 && JSON.stringify(answer).includes(secret));
    expect(await everything()).toEqual([true, true, true, true]);
    const after = (await ask("run", { run })).events.length;
    expect(await ask("run", { run, after })).toMatchObject({ after, events: [] });

    await ledger.append([{ type: "redaction", run, actor: "user", target: "gap", why: "private" }]);
    expect(await everything()).toEqual([false, false, false, false]);
    expect(await ask("run", { run, after })).toMatchObject({ after: 0 });
    expect((await ask("event", { run, event: "gap" })).event).not.toHaveProperty("salt");
    expect(await ask("model-text", { run, handoff: "up" })).toMatchObject({ matches: false });
    expect((await ask("handoff", { run, handoff: "up" })).proof.digestMatches).toBe(true);
  });

  test("an unreadable record has a page, which does not show its bytes", async () => {
    await withBackend(where, "write", ({ log }) =>
      log.append(log.partitionOf("junk"), [{ key: "junk", bytes: Buffer.from("door code 4471") }]),
    );
    const detail = await violation("unreadable-event");
    expect(detail).toMatchObject({ http: 200, flag: { family: "suppression" } });
    expect(JSON.stringify(detail)).not.toContain("door code");
  });

  test("pages hold every run once, a name comes first, and a long label is found", async () => {
    const names = Array.from({ length: 60 }, (_, index) => `paged-${index}`);
    const labels = (run) => ({ long: `${"a ".repeat(200)}${run}` });
    await ledger.append(
      names.map((run) => ({
        type: "run.started",
        run,
        actor: "user",
        objective: "After paged-1",
        labels: labels(run),
      })),
    );
    await eventually(async () => (await ask("fleet")).runs.total).toBe(64);
    const pages = [(await ask("fleet", { q: "paged-1" })).found];
    while (pages.at(-1).next)
      pages.push((await ask("fleet", { q: "paged-1", after: pages.at(-1).next })).found);
    const found = pages.flatMap(({ rows }) => rows.map(({ run }) => run));
    expect([found[0], found.toSorted()]).toEqual(["paged-1", names.sort()]);
    expect(await runsFor({ label: `long=${labels("paged-7").long}` })).toEqual(["paged-7"]);
  });

  test("an experiment is listed by its runs, and gets a report once its plan is declared", async () => {
    await ledger.append(
      Object.entries({ cheap: "failure", strong: "success", raw: "failure", typed: "success" }).flatMap(
        ([arm, outcome]) => [
          {
            type: "run.started",
            run: arm,
            actor: "user",
            objective: "x",
            labels: { experiment: "e", arm, task: "1" },
          },
          { type: "run.finished", run: arm, actor: "user", outcome },
        ],
      ),
    );
    await eventually(() => ask("experiments")).toMatchObject({
      rows: [{ experiment: "e", runs: 4, verdict: null }],
    });
    const plan = {
      experiment: "e",
      baselines: { cheap: "cheap", strong: "strong" },
      control: "raw",
      arms: ["typed"],
      seed: 1,
    };
    await ledger.append(declarationOf(checkPlan(plan)));
    await eventually(async () => (await ask("experiment", { name: "e" })).report?.verdicts).toMatchObject([
      { arm: "typed", verdict: "inconclusive" },
    ]);
  });

  test.each([
    ["experiment", { name: "absent" }, 404, 'no experiment "absent"'],
    ["draft", { run: "double-charge", draft: "recap" }, 404, 'no draft "recap"'],
    ["run", { run: "absent" }, 404, 'no run "absent"'],
    ["event", { run: "double-charge", event: "x" }, 404, 'no event "x"'],
    ["handoff", { run: "double-charge", handoff: "x" }, 404, 'no handoff "x"'],
    ["violation", { key: "0-1-no-authority" }, 404, "no violation"],
    ["violation", { key: "99-999999-no-authority" }, 404, "no violation"],
    ["fleet", { after: "0" }, 400, "after"],
  ])("%s %j is answered %i", async (topic, query, http, words) => {
    expect(await ask(topic, query)).toMatchObject({ http, message: expect.stringContaining(words) });
  });
});
