// Compiles services/ into dist/, file by file; with --declarations, their types too. It checks no types.
// It builds a copy of the sources aside and then swaps, so a failure leaves the old dist/ whole,
// and a success leaves nothing of it.
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
} from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

/** Inside the checkout, so that packages resolve and the swap stays on one file system. Git ignores it. */
const STAGES = resolve(".installing");

async function compile(folder) {
  const sources = readdirSync(join(folder, "services"), { recursive: true });
  await build({
    absWorkingDir: folder,
    entryPoints: sources.filter((file) => file.endsWith(".ts")).map((file) => join("services", file)),
    outbase: ".",
    outdir: "dist",
    format: "esm",
    platform: "node",
    target: "node20",
    logLevel: "warning",
  });
  chmodSync(join(folder, "dist/services/cli/main.js"), 0o755);
  await import(pathToFileURL(join(folder, "services/console/build.mjs")));
}

function emitDeclarations(folder) {
  const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [compiler, "--emitDeclarationOnly", "--noCheck"], {
    cwd: folder,
    stdio: ["ignore", 2, 2],
  });
}

mkdirSync(STAGES, { recursive: true });
const stage = mkdtempSync(join(STAGES, "build-"));
try {
  for (const path of ["services", "package.json", "tsconfig.json"])
    cpSync(path, join(stage, path), { recursive: true });
  await compile(stage);
  if (process.argv.includes("--declarations")) emitDeclarations(stage);
  if (existsSync("dist")) renameSync("dist", join(stage, "replaced"));
  renameSync(join(stage, "dist"), "dist");
} finally {
  rmSync(stage, { recursive: true });
  if (readdirSync(STAGES).length === 0) rmdirSync(STAGES);
}
