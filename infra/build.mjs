// Compiles services/ into dist/, file by file. It checks no types: that is `npm run typecheck`.
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const sources = readdirSync("services", { recursive: true }).filter((file) => file.endsWith(".ts"));
await build({
  entryPoints: sources.map((file) => join("services", file)),
  outbase: ".",
  outdir: "dist",
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "warning",
});
chmodSync("dist/services/cli/main.js", 0o755);
await import("../services/console/build.mjs");
