// Lets `npm start` and `npm test` work in a fresh clone. Plain JavaScript, since nothing is installed yet.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(...args) {
  console.error(`Running npm ${args[0] === "run" ? "run build" : args[0]} first.`);
  const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], {
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) process.exit(status ?? 2);
}

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  // `npm ci` builds too, through the prepare script.
  npm("ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error");
} else if (!process.argv.includes("--no-build")) {
  const sources = readdirSync("services", { recursive: true }).map((file) =>
    changedAt(join("services", file)),
  );
  if (Math.max(...sources) > changedAt("dist/services/cli/main.js")) npm("run", "--silent", "build");
}
