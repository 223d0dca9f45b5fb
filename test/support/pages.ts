// One tab of Chromium on the console, for all the tests of a file.
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchBrowser } from "./browser.js";

const WIDE = { width: 1280, height: 720 };
/** No view rests longer between two requests. */
const LONGEST_REST_MS = 15_000;

export function useTab() {
  let browser;
  const trouble = [];
  const tab = {
    page: undefined,
    trouble,
    /** The test then also fails on a script's error, a breach of the content policy or a request to elsewhere. */
    async open({ url }, path, size = WIDE) {
      await tab.page.setViewportSize(size);
      await tab.page.goto(`${url}/console/${path}`);
      onTestFinished(() => expect(trouble.splice(0)).toEqual([]));
    },
    textOf: (selector) =>
      expect.poll(() => tab.page.locator(selector).allTextContents().then(String), {
        timeout: 20_000,
        interval: 25,
      }),
    async press(...keys) {
      for (const key of keys) await tab.page.keyboard.press(key);
    },
    async tabTo(selector) {
      await tab.page.waitForSelector(selector);
      for (let tabs = 0; tabs < 40; tabs += 1) {
        await tab.press("Tab");
        if (await tab.page.evaluate((it) => document.activeElement.matches(it), selector)) return;
      }
      throw new Error(`Tab does not reach ${selector}`);
    },
    /** Moves the page's clock past its next refresh, so that no test sits through one. */
    later: () => tab.page.clock.fastForward(LONGEST_REST_MS),
  };
  beforeAll(async () => {
    browser = await launchBrowser();
    const page = await browser.newPage();
    tab.page = page;
    page.setDefaultTimeout(20_000);
    await page.clock.install();
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("console", (it) => {
      if (["error", "warning"].includes(it.type()) && !it.text().startsWith("Failed to load"))
        trouble.push(it.text());
    });
    page.on("request", (it) => it.url().startsWith("http://127.0.0.1:") || trouble.push(it.url()));
  });
  afterAll(() => browser?.close());
  return tab;
}
