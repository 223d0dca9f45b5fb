// npm's `prepare` step: the package's files, with their declarations and nothing left from an earlier build.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";

// `npx handoff` in a clone runs this step too, and must not pull the files from under a running service.
if (process.env.npm_command !== "exec" || !existsSync("dist")) {
  rmSync("dist", { recursive: true, force: true });
  await import("./build.mjs");
  const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [compiler, "--emitDeclarationOnly", "--noCheck"], {
    stdio: ["ignore", 2, 2],
  });
}
