// The console's pages in Chromium, on both back ends.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runExperiment } from "../../services/cli/demo-experiment.js";
import { tellOtherStories } from "../../services/cli/demo-fleet.js";
import { LARGE, SMALL, tellStory } from "../../services/cli/demo-story.js";
import { leaveWaiting } from "../../services/cli/demo-waiting.js";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { hasBrowser } from "../support/browser.js";
import { scratch } from "../support/cli.js";
import { serveHere } from "../support/console.js";
import { appendRaw, BACKENDS, eventually, freshLedger } from "../support/ledgers.js";
import { useTab } from "../support/pages.js";

const tab = hasBrowser ? useTab() : {};
const { textOf, press, tabTo, later } = tab;

describe.skipIf(!hasBrowser).each(BACKENDS)("on %s", (kind) => {
  const where = { ...freshLedger(kind), keys: scratch() };
  let [service, ledger, page] = [];
  const open = (path) => tab.open(service, path);
  const log = (run, ...events) => ledger.append(events.map((event) => ({ run, actor: "a", ...event })));

  beforeAll(async () => {
    ({ page } = tab);
    service = await serveHere(where);
    ledger = await openLedger(where);
    await withBackend(where, "write", (backend) => runExperiment(ledger, backend, 6));
    await Promise.all([tellStory(ledger), tellOtherStories(ledger), leaveWaiting(ledger)]);
  });
  afterAll(async () => {
    await page?.goto("about:blank");
    await ledger?.close();
    await service?.stop();
  });

  test("the keyboard alone leads from a search to a handoff and a violation, and back", async () => {
    await open("");
    await textOf(".subject a").toContain("orders-migration");
    await press("/");
    await page.keyboard.type("checkout");
    await textOf(".subject a").toBe("double-charge");
    await tabTo(".subject a");
    await press("Enter");
    await textOf(".names span").toBe("user,scout,expert,fixer");
    await press("h", "Enter");
    await textOf(".withheld").toMatch(/interface.*The bank replays our requests/);
    await textOf(".delivered").toMatch(/^(?!.*The bank).*Each second charge/);
    await textOf(".model-text").toContain("Do not change the public payments API.");
    await eventually(
      async () =>
        (await service.ask("handoff", { run: "double-charge", handoff: "up" })).proof.checkpoint.state,
    ).toBe("proven");
    await later();
    await textOf(".tile").toContain("Verified");
    await tabTo(".item summary");
    await press("Enter");
    await textOf(".item[open] .text").toContain("Find out why.");
    await press("/");
    await page.keyboard.type("payments.log");
    await textOf(".item .id").toBe("gap");

    await page.goBack();
    await textOf("[aria-selected=true]").toContain("scout → expert");
    await press("End", "V", "Enter");
    await textOf("h1").toBe("text-as-authority");
    await page.reload();
    await textOf(".node").toMatch(/No principal.*summary recap.*action refund/);
  });

  test("an arrow runs from its sender's lane to its receiver's, and a violation sits on its actor's", async () => {
    await open("runs/orders-migration?event=go-live");
    const box = (selector) => page.locator(selector).first().boundingBox();
    const middle = ({ x, width }) => x + width / 2;
    const lane = async (name) => middle(await box(`.names span[title="${name}"]`));
    const arrow = await box(".flight.left");
    expect([arrow.x, arrow.x + arrow.width]).toEqual([await lane("planner"), await lane("ops#1")]);
    expect(middle(await box(".event.bad .mark"))).toBe(await lane("ops#1"));
  });

  test("a draft's verdict is kept fresh and its flagged sentences marked, and an experiment a point for each arm", async () => {
    await open("drafts");
    const verdict = "tr:has-text('second-draft') .badge";
    await textOf(verdict).toBe("pass");
    await log("onboarding-report", { type: "redaction", actor: "user", target: "size", why: "private" });
    await later();
    await textOf(verdict).toBe("review");
    await page.getByRole("link", { name: "first-draft" }).click();
    await textOf("mark").toMatch(
      /^The pilot .*,Support tickets .* 21%\.,Finishing .* causes .*,Enterprise .* version\.$/,
    );
    await textOf(".entry .badge.bad").toBe("signal-corruption, blocks");
    await page.getByRole("link", { name: "Experiments" }).click();
    await page.getByRole("link", { name: "made-up-example" }).click();
    await textOf(".point title").toBe("cheap,strong,raw (control),compact-pre,observed");
    await page.getByRole("link", { name: "Show its 30 runs" }).click();
    await page.getByRole("link", { name: "Next" }).click();
    await textOf(".pager span").toBe("That is all");
    expect(await page.locator(".subject").count()).toBe(5);
  });

  test("a person finds who allowed an action, sees what handoffs cost, and triages a group", async () => {
    await log(
      "crawl",
      ...["one", "two"].map((id) => ({ type: "action", id, action: "net/get", resource: "a*" })),
    );
    await open("events");
    await page.getByLabel("Since").fill("lately");
    await press("Enter");
    await textOf("[role=alert]").toContain('The filter "since" must be a date');
    await page.getByLabel("Since").fill("7d");
    await page.getByLabel("Action", { exact: true }).fill("net/*");
    await press("Enter");
    await textOf("tbody .badge").toBe("nobody,nobody");
    await open("costs");
    await textOf("tbody tr").toMatch(/claude-haiku-4-5 → claude-opus-4-7observednot qualified/);

    await open("violations?actor=a");
    const group = page.locator(".group", { hasText: "2 × no-authority by a on a*" });
    await group.getByRole("button", { name: "Assign…" }).click();
    await group.getByLabel("To", { exact: true }).fill("dana");
    await group.getByLabel("Why").fill("Hers to judge");
    await press("Enter");
    await textOf(".choices a").toMatch(/^Open 0,Acknowledged 2,/);
    await page.getByRole("link", { name: "Acknowledged" }).click();
    await page.locator("tbody a.badge").first().click();
    await textOf("main").toMatch(/Marked by user.*assigned to dana: Hers to judge/);
    await page.getByRole("button", { name: "Dismiss…" }).click();
    await page.getByLabel("Why").fill("It is public");
    await press("Enter");
    await textOf(".title .badge").toContain("false positive");
    expect((await service.ask("violations", { run: "crawl" })).states).toMatchObject({
      acknowledged: 1,
      "false-positive": 1,
    });
  });

  test("a person approves, denies and cancels, and the agents that wait are told", async () => {
    const run = ledger.run("refund-customers");
    const refund = (order, amount) =>
      run
        .agent("clerk")
        .authorise(
          { action: "payments/refund", resource: `orders/${order}`, arguments: { amount, currency: "EUR" } },
          { ask: { id: `again-${order}` } },
        );
    const answers = Promise.all([refund(907, 84.5), refund(912, 1290)]);
    const act = async (row, verb, why) => {
      await page.getByRole("article", { name: row }).getByRole("button", { name: verb }).click();
      if (why) await page.getByLabel("Why").fill(why);
      await page.getByRole("button", { name: "Confirm" }).click();
    };
    await open("approvals");
    await textOf(".waiting-row").toMatch(/orders\/907.*84\.5.*orders\/912.*1290/s);
    await act("refund-907", "Approve");
    await textOf(".outcome").toContain("Approved payments/refund on orders/907");
    await act("refund-912", "Deny", "Charged only once");
    await textOf("main").toContain("No request is waiting");
    expect(await answers).toMatchObject([
      { allowed: true },
      { code: "denied", reason: '"user" denied it: "Charged only once"' },
    ]);

    await page.getByRole("link", { name: "Open work" }).click();
    await textOf(".waiting-row").toMatch(/searcher#1.*1 of 2.*The result within.*on offer to writer/);
    await act("search", "Cancel", "Found by hand");
    await textOf(".waiting-row h3").toBe("clerk → writer offered");
    await expect(run.agent("searcher#1").handoff({ to: "clerk", shape: "return" })).rejects.toThrow(
      "had been cancelled",
    );
    await open("runs/refund-customers/handoffs/search");
    await textOf(".facts").toMatch(/accepted bysearcher#1.*cancelled by user: Found by hand/);
  });

  test("results that come out of order read under their own calls, beside the files that changed", async () => {
    const call = (callId, path) => ({ kind: "call", callId, tool: "write", arguments: { path } });
    const result = (callId, text, isError) => ({ kind: "result", callId, text, isError });
    const lines = Array.from({ length: 200 }, (_, index) => `line ${index}`).join("\n");
    const said = { kind: "text", text: "I will think first. ".repeat(20) };
    await log(
      "parallel",
      { type: "turn", role: "assistant", parts: [said, call("1", "cart.ts"), call("2", "locked.ts")] },
      { type: "turn", role: "tool", parts: [result("2", "Permission denied", true)] },
      { type: "turn", role: "tool", parts: [result("1", lines)] },
      { type: "artifact", uri: "cart.ts", change: "added", callId: "1", derived: true },
    );
    await open("runs/parallel?q=locked.ts");
    await textOf("[role=option]").toMatch(
      /^1call.*write locked\.ts.*,2resulterrorwrite locked\.ts→ Permission denied[^,]*$/,
    );
    await press("c");
    await textOf(".file").toMatch(/^addedcart\.ts/);
    await textOf(".part.call").toMatch(
      /cart\.tsresultline 0(?!.*line 199).*artifactcart\.ts,.*locked\.tserrorPermission denied$/s,
    );
    await page.getByRole("button", { name: "Show all 200 lines" }).click();
    const text = page.locator("pre", { hasText: "line 199" });
    const [width, hidden] = await text.evaluate((it) => [it.clientWidth, it.scrollHeight - it.clientHeight]);
    expect([width > 1000, hidden]).toEqual([true, 0]);
  });

  test("a run shows the sealed direction, its events' own times, and which acceptance lost", async () => {
    const request = { id: "h", to: "pool", shape: "escalation", fromModel: LARGE, toModel: SMALL };
    await log("facts", { type: "run.started", objective: "x", time: "2026-03-02T09:00:00Z" });
    await ledger
      .run("facts")
      .agent("a")
      .handoff({ ...request, time: "2026-03-02T09:10:00Z" });
    await appendRaw(
      where,
      [1, 2].map((it) => ({
        type: "handoff.accepted",
        run: "facts",
        id: `${it}`,
        actor: `pool#${it}`,
        handoff: "h",
      })),
    );
    await open("runs/facts");
    await textOf(".event.request .badge").toBe("downshift,asked as escalation,raw");
    await textOf(".totals").toContain("Duration10.0 min");
    await textOf(".event.moot").toMatch(/^5acceptedno effectpool#1 had accepted it first$/);
  });

  test("a violation shows a long chain's two ends with the revocation, and both sides of a conflict", async () => {
    const terms = { action: "deploy", resource: "prod" };
    const link = (_, at) => ({
      ...{ type: "grant", id: `g${at}`, holder: `a${at}`, depth: 30 - at, ...terms },
      ...(at === 0 ? { actor: "user" } : { actor: `a${at - 1}`, parent: `g${at - 1}` }),
    });
    await log(
      "evidence",
      ...Array.from({ length: 30 }, link),
      { type: "revocation", id: "stop", actor: "a3", target: "g10" },
      { type: "action", id: "late", actor: "a29", under: "g29", ...terms },
    );
    await appendRaw(where, [{ type: "revocation", run: "evidence", id: "stop", actor: "a3", target: "g11" }]);
    await open("runs/evidence");
    await page.locator(".panel a", { hasText: "revoked-grant" }).click();
    await textOf(".node").toMatch(
      /^Principaluser,Grant g0.*live,Grant g10.*by a3, in revocation.*,Grant g29.*,action late/,
    );
    await textOf("[aria-label=Events] a.line").toContain("revocationstopg10a3");
    expect(await page.locator(".chain").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    await page.goBack();
    await page.locator(".panel a", { hasText: "conflicting-event" }).click();
    await textOf(".sides tr:has(.badge)").toBe("target differsg10g11");
  });

  test("a long run draws only the rows in sight, and follows new events and redactions", async () => {
    const turn = (index) => ({
      type: "turn",
      run: "long",
      id: `t${index}`,
      actor: "a",
      role: "assistant",
      text: `step ${index}`,
    });
    await ledger.append(Array.from({ length: 2000 }, (_, index) => turn(index)));
    await open("runs/long?event=t1998");
    await textOf("[aria-selected=true]").toContain("step 1998");
    expect(await page.getByRole("option").count()).toBeLessThan(80);
    await ledger.append([{ type: "retraction", run: "long", actor: "a", targets: ["t1998"], why: "edited" }]);
    await later();
    await textOf("main").toMatch(/step 1998\s*retracted.*Retracted by/);
    await ledger.append([{ type: "redaction", run: "long", actor: "user", target: "t1998", why: "private" }]);
    await later();
    await textOf("main").toMatch(/^(?!.*step 1998).*2,002.*Redacted.*redacted its text/);
  });
});
