// What the pages do in Chromium whichever back end is behind them. integration/console-pages.test.ts has the rest.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { leaveWaiting } from "../../../services/cli/demo-waiting.js";
import { openLedger } from "../../../services/index.js";
import { hasBrowser } from "../../support/browser.js";
import { scratch } from "../../support/cli.js";
import { tokensFile } from "../../support/connections.js";
import { serveHere } from "../../support/console.js";
import { eventually } from "../../support/ledgers.js";
import { useTab } from "../../support/pages.js";

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';

describe.skipIf(!hasBrowser)("in a browser", () => {
  const where = { ledger: scratch() };
  const tab = useTab();
  const { textOf, press, later } = tab;
  let [service, ledger, page] = [];
  const open = (path, size) => tab.open(service, path, size);
  const scrollTop = () => page.evaluate(() => Math.round(scrollY));

  beforeAll(async () => {
    ({ page } = tab);
    service = await serveHere(where);
    ledger = await openLedger(where);
    await leaveWaiting(ledger);
    const run = await ledger.startRun({ run: "long", objective: "Look at everything" });
    const agent = run.agent("a");
    for (let index = 0; index < 150; index += 1)
      await agent.finding({ id: `f${index}`, claim: `Claim ${index}`, provenance: "assumed" });
    await agent.handoff({ id: "h", to: "b", shape: "pipeline" });
  });
  afterAll(async () => {
    await ledger?.close();
    await service?.stop();
  });

  test("a key that comes just before the address follows the last one keeps its selection", async () => {
    await open("runs/long?event=f0");
    await textOf("[aria-selected=true]").toContain("Claim 0");
    await page.evaluate(() => {
      const pressJ = () =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "j", bubbles: true }));
      const { setTimeout } = window;
      // The second key is due at the same moment as the timer of the first, and runs before it.
      window.setTimeout = (work, ms) => {
        if (!(ms > 100 && ms < 200)) return setTimeout(work, ms);
        window.setTimeout = setTimeout;
        setTimeout(pressJ, ms);
        return setTimeout(work, ms);
      };
      pressJ();
    });
    await eventually(() => page.url()).not.toContain("event=f0");
    expect(page.url()).toContain("event=f2");
    await textOf("[aria-selected=true]").toContain("Claim 2");
  });

  test("markup in any name or text stays text, and a name of dots keeps its address", async () => {
    const run = await ledger.startRun({ run: "..", objective: MARKUP, labels: { [MARKUP]: MARKUP } });
    const agent = run.agent(MARKUP);
    await agent.finding({ id: "f", claim: MARKUP, provenance: "assumed" });
    await agent.draft({ id: "d", text: `${MARKUP}\n\nSales rose by 5% in May ${MARKUP}.` });
    await agent.artifact({ uri: "javascript:alert(1)\u202e" });
    await agent.action({ action: MARKUP, resource: MARKUP, under: "f" });
    await agent.handoff({ id: "a/b?c#%", to: "__proto__", shape: "delegate", nextAction: MARKUP });
    const request = { action: "pay", resource: "x", arguments: { message: "a\u200bb\u202e" }, why: MARKUP };
    await ledger.append([{ type: "approval.requested", run: "..", actor: MARKUP, ...request }]);
    const isInert = async () => {
      await textOf("main").toContain(MARKUP);
      expect(await page.locator("main :is(img, script, a:not([href^='/console/']))").count()).toBe(0);
    };
    await open("?q=onerror");
    await isInert();
    for (const [link, arrival] of [
      [".subject a", ".lanes"],
      [".panel a.entry", ".model-text"],
      [".trail a:last-child", ".lanes"],
      [".views a:last-of-type", ".message"],
      [".message a.badge", ".chain"],
      ["text=Open work", ".waiting-row"],
      ["text=Approvals", ".waiting-row pre"],
    ]) {
      await page.click(link);
      await page.waitForSelector(arrival);
      await isInert();
    }
    await textOf(".waiting-row pre").toContain('"a\\u{200b}b\\u{202e}"');
    await page.goto(`${service.url}/console/runs/~../handoffs/${encodeURIComponent("a/b?c#%")}`);
    await textOf(".delivered").toContain("alert(1)\\u202e");
    await isInert();
    await page.goto(`${service.url}/console/runs/~../drafts/d`);
    await isInert();
    const assign = () => {
      document.body.innerHTML = "<b>";
    };
    await expect(page.evaluate(assign)).rejects.toThrow("TrustedHTML");
    await page.goto("about:blank");
    tab.trouble.length = 0;
  });

  test("Back returns to the same place in a page and in a timeline, with the same things unfolded", async () => {
    await open("runs/long/handoffs/h");
    await page.locator(".delivered > .more").click();
    await page.locator(".item summary", { hasText: "Claim 100" }).click();
    const link = page.locator(".item[open] a", { hasText: "Show in the run" });
    await link.scrollIntoViewIfNeeded();
    const top = await scrollTop();
    expect(top).toBeGreaterThan(2000);
    await link.click();
    await textOf("[aria-selected=true]").toContain("Claim 100");
    await page.getByRole("listbox").evaluate((list) => list.scrollTo(0, 900));
    await textOf("[role=option]").toContain("Claim 33");
    await press("?");
    await textOf(".help").toMatch(/envelope.*An advisory.*downshift/);
    await page.goBack();
    await eventually(() => page.getByRole("listbox").evaluate((list) => list.scrollTop)).toBe(900);
    await page.goBack();
    await textOf(".item[open]").toContain("Claim 100");
    await eventually(scrollTop).toBe(top);
  });

  test.each([900, 400])(
    "at %i pixels, an event's panel and its row are both on the screen",
    async (width) => {
      await open("runs/long", { width, height: 700 });
      await page.getByRole("option", { name: /Claim 9$|Claim 9 / }).click();
      for (const selector of [".panel[aria-label='Selected event'] .facts", "[aria-selected=true]"])
        await eventually(async () => {
          const { y, height } = await page.locator(selector).first().boundingBox();
          return y > 0 && y + height < 700;
        }).toBe(true);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    },
  );

  test("a mistyped address gives a page that leads back, and a program still gets JSON", async () => {
    await open("help/me");
    for (const path of ["/console/aprovals", "/consol/x/y", "/console/runs/%zz"]) {
      await textOf("h2").toBe("There is no such page");
      await page.goto(service.url + path);
      expect(await page.locator("a").evaluate((link) => link.href)).toBe(`${service.url}/console/`);
      expect(await (await fetch(service.url + path)).json()).toHaveProperty("code");
    }
  });

  test("it follows the system's theme, until the other is chosen", async () => {
    const isDark = async () =>
      (await page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0])) < 128;
    await open("runs/absent");
    await textOf("[role=alert]").toContain('There is no run "absent".');
    expect(await isDark()).toBe(false);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await isDark()).toBe(true);
    await page.getByRole("button", { name: "Use the light theme" }).click();
    await page.reload();
    await eventually(isDark).toBe(false);
  });

  test("another site's page can neither write through the browser nor frame the console", async () => {
    const site = createServer((_request, response) => response.setHeader("content-type", "text/html").end());
    await once(site.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => site.close().closeAllConnections());
    await page.goto(`http://127.0.0.1:${site.address().port}/`);
    const attempt = async ({ url, id }) => {
      const body = JSON.stringify({ run: "refund-customers", approval: "refund-907", actor: "user" });
      const headers = { "content-type": "application/json", "handoff-ledger": id };
      for (const mode of ["cors", "no-cors"])
        await fetch(`${url}/console/api/approve`, { method: "POST", mode, headers, body }).catch(() => {});
      const frame = Object.assign(document.createElement("iframe"), { src: `${url}/console/approvals` });
      await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
    };
    await page.evaluate(attempt, { url: service.url, id: await service.ledgerId() });
    expect(await page.frames()[1].locator("#app").count()).toBe(0);
    expect(await ledger.approvals({ run: "refund-customers" })).toHaveLength(2);
    await page.goto("about:blank");
    expect(tab.trouble.splice(0).join()).toContain("frame-ancestors");
  });

  test("it asks for a token, and says when that cannot write, or the gateway hangs, is gone or has another ledger", async () => {
    const token = "the-token-of-an-auditor";
    const tokens = tokensFile([{ token, roles: ["audit"] }]);
    const guarded = await serveHere(where, ["gateway"], { tokens });
    onTestFinished(guarded.stop);
    await tab.open(guarded, "approvals");
    for (const [typed, words] of [
      ["wrong", "does not know that token"],
      [token, "orders/907"],
    ]) {
      await page.getByLabel("Token").fill(typed);
      await Promise.all([page.waitForEvent("load"), press("Enter")]);
      await textOf("main").toContain(words);
    }
    await page.getByRole("button", { name: "Approve…" }).first().click();
    await textOf(".act form").toContain("This token can only read");

    await guarded.stop();
    await later();
    await textOf("main").toMatch(/Trying again.*orders\/907/);
    const hung = createServer(() => {});
    await once(hung.listen(guarded.port, "127.0.0.1"), "listening");
    await Promise.all([once(hung, "request"), later()]);
    await later();
    await textOf("main").toMatch(/has not answered for over 5 seconds.*orders\/907/);
    hung.close().closeAllConnections();

    const other = await serveHere({ ledger: scratch() }, ["gateway"], { tokens, port: guarded.port });
    onTestFinished(other.stop);
    await later();
    await textOf("main").toMatch(/^This address now serves another ledger(?!.*orders)/);
    await page.getByRole("button", { name: "Reload" }).click();
    await textOf("main").toContain("No request is waiting");
    await page.getByRole("link", { name: "Fleet" }).click();
    await textOf("main").toContain("No runs yet");
  });
});
