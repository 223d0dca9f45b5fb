// Lets `npm start` and `npm test` work in a fresh clone. Plain JavaScript, since nothing is installed yet.
// With --to-run it leaves out what only tests and checks need, which is most of a full install.
import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

const BUILD_TOOLS = ["esbuild", "preact"];
const STAGE = ".installing";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function node(args, cwd = ".") {
  const { status } = spawnSync(process.execPath, args, { cwd, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 2);
}

function install(cwd) {
  console.error("Installing the dependencies first.");
  const quietly = ["--no-audit", "--no-fund", "--loglevel=error"];
  node(
    [process.env.npm_execpath, "ci", "--include=dev", "--ignore-scripts", "--prefer-offline", ...quietly],
    cwd,
  );
}

/** npm cannot install only some devDependencies, so it is shown a manifest with no others. The lock file still holds. */
function installToRun() {
  const { name, dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const tools = Object.fromEntries(BUILD_TOOLS.map((tool) => [tool, devDependencies[tool]]));
  mkdirSync(STAGE, { recursive: true });
  writeFileSync(join(STAGE, "package.json"), JSON.stringify({ name, dependencies, devDependencies: tools }));
  for (const file of ["package-lock.json", ".npmrc"].filter(existsSync))
    copyFileSync(file, join(STAGE, file));
  install(STAGE);
  rmSync("node_modules", { recursive: true, force: true });
  renameSync(join(STAGE, "node_modules"), "node_modules");
  rmSync(STAGE, { recursive: true });
}

const isStale = changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json");
const isWhole = existsSync("node_modules/vitest");
if (process.argv.includes("--to-run") && !isWhole) {
  if (isStale) installToRun();
} else if (isStale || !isWhole) {
  install(".");
}

const sources = readdirSync("services", { recursive: true }).map((file) => changedAt(join("services", file)));
if (Math.max(...sources) > changedAt("dist/services/cli/main.js")) node(["infra/build.mjs"]);
