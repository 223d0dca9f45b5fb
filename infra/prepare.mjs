// npm's `prepare` step: the package's files, with their declarations.
import { existsSync } from "node:fs";
import { hasBuildTools, hasEverything, installEverything, installToRun, runNode } from "./dependencies.mjs";

/** `npx handoff` in a clone runs this step each time. It needs no declarations, and keeps a build that is there. */
function prepareToRun() {
  if (existsSync("dist")) return;
  if (!hasBuildTools()) installToRun();
  runNode(["infra/build.mjs"]);
}

/** Declarations need every devDependency: a type inferred from an absent package would silently become `any`. */
function preparePackage() {
  if (!hasEverything()) {
    // An install that left them out was told to, and a second one must not run inside it.
    if (["ci", "install"].includes(process.env.npm_command)) {
      console.error("The build needs the devDependencies. Install with them, or add --ignore-scripts.");
      process.exit(2);
    }
    installEverything();
  }
  runNode(["infra/build.mjs", "--declarations"]);
}

if (process.env.npm_command === "exec") prepareToRun();
else preparePackage();
