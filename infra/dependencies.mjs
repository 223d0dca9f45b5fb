// Installs a clone's dependencies from the lock file. Plain JavaScript, since nothing is installed yet.
import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

const BUILD_TOOLS = ["esbuild", "preact"];
const STAGE = ".installing";

export const hasBuildTools = () => BUILD_TOOLS.every((tool) => existsSync(join("node_modules", tool)));

/** Only a full install brings the test runner. */
export const hasEverything = () => existsSync("node_modules/vitest");

/** Ends this process if the other fails. Its output goes to standard error, since `npm pack` prints a result. */
export function runNode(args, cwd = ".") {
  const { status } = spawnSync(process.execPath, args, { cwd, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 2);
}

function install(cwd) {
  console.error("Installing the dependencies first.");
  // An inner npm inherits the flags of the outer one, such as that of `npm pack --dry-run`.
  const flags = ["--include=dev", "--ignore-scripts", "--prefer-offline", "--no-dry-run"];
  const quietly = ["--no-audit", "--no-fund", "--loglevel=error"];
  runNode([process.env.npm_execpath, "ci", ...flags, ...quietly], cwd);
}

export const installEverything = () => install(".");

/** npm cannot install only some devDependencies, so it is shown a manifest with no others. The lock file still holds. */
export function installToRun() {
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
