// Runs the built command, as a user would.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseLines } from "./scenarios.js";

export const root = fileURLToPath(new URL("../../", import.meta.url));

const children = new Set();
const folders = [];
export function cleanUp() {
  for (const child of children) child.kill("SIGKILL");
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}
// Also on exit, since a hook that fails keeps the later ones from running.
process.once("exit", cleanUp);

export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), "handoff-test-")));
  return folders.at(-1);
}

export function fileWith(content, name = "events.jsonl") {
  const path = join(scratch(), name);
  writeFileSync(
    path,
    Array.isArray(content) ? content.map((line) => `${JSON.stringify(line)}\n`).join("") : content,
  );
  return path;
}

/** `where` holds `ledger`, `redis` and `registry`, as for `openLedger`. An `input` of null leaves standard input open. */
export function startNode(args, { where = {}, input = "", env = {}, cwd = undefined } = {}) {
  // Extra certificates cost every start of Node a tenth of a second, and tests stay on loopback.
  const clean = Object.entries(process.env).filter(
    ([name]) => !/^(HANDOFF_(?!HOME$)|NODE_EXTRA_CA_CERTS$)/.test(name),
  );
  const settings = Object.entries(where).map(([name, value]) => [
    `HANDOFF_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`,
    `${value}`,
  ]);
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...Object.fromEntries([...clean, ...settings]), ...env },
  });
  children.add(child);
  const running = {
    child,
    stdout: "",
    stderr: "",
    status: undefined,
    lines: () => parseLines(running.stdout),
  };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      running[stream] += text;
    });
  }
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  const done = new Promise((resolve) => {
    child.on("close", (status) => {
      children.delete(child);
      running.status = status;
      resolve({ ...running });
    });
  });
  return Object.assign(running, { done, stop: (signal = "SIGTERM") => child.kill(signal) && done });
}

/** `release` is the folder of another build than today's. */
export const start = (args, { release = root, flags = [], ...options } = {}) =>
  startNode([...flags, join(release, "dist/services/cli/main.js"), ...args], options);

/** A command that ends within a second never earns back what V8 spends on optimising it. */
const SHORT_LIVED = ["--no-opt", "--min-semi-space-size=16"];

export const handoff = (args, options = {}) => start(args, { flags: SHORT_LIVED, ...options }).done;
