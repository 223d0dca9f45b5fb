// Real Chromium, from PATH or HANDOFF_TEST_BROWSER.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
/** Without these it calls its makers at every start. */
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)));
const executablePath = process.env.HANDOFF_TEST_BROWSER || onPath.find((path) => existsSync(path));

export const hasBrowser = executablePath !== undefined;

if (!hasBrowser) {
  const absent = "no Chromium is on PATH or named by HANDOFF_TEST_BROWSER";
  if (process.env.CI) throw new Error(`CI must run the browser tests, and ${absent}`);
  console.warn(`What needs a browser is skipped: ${absent}`);
}

export const launchBrowser = () => chromium.launch({ executablePath, args: FLAGS });
