// A clone's own scripts. No copy here has ../shared beside it.
import { appendFileSync, existsSync, readdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, scratch, startNode } from "../support/cli.js";
import { copyOfCheckout, run } from "./checkout.js";

/** It borrows the checkout's packages, so nothing that installs may run in it. */
async function installedClone() {
  const clone = join(scratch(), "clone");
  renameSync(await copyOfCheckout(), clone);
  symlinkSync(join(root, "node_modules"), join(clone, "node_modules"));
  return clone;
}

const build = (clone) => run(clone, process.execPath, "infra/build.mjs");
const builtFiles = (clone) => readdirSync(join(clone, "dist"), { recursive: true }).sort();

test.each([
  ["compiling", "services/index.ts", "export const = ;"],
  ["bundling the console", "services/console/main.tsx", 'import "./absent.js";'],
])("a prepare that fails in %s leaves the old build whole", async (_step, file, fault) => {
  const clone = await installedClone();
  await build(clone);
  const before = builtFiles(clone);
  appendFileSync(join(clone, file), fault);
  await expect(run(clone, "npm", "run", "prepare")).rejects.toThrow(file.split("/").at(-1));
  expect(builtFiles(clone)).toEqual(before);
  expect(existsSync(join(clone, ".installing"))).toBe(false);
});

test("a build leaves nothing of a source that has moved", async () => {
  const clone = await installedClone();
  writeFileSync(join(clone, "services/before.ts"), "export {};");
  await build(clone);
  renameSync(join(clone, "services/before.ts"), join(clone, "services/after.ts"));
  await build(clone);
  expect(builtFiles(clone).filter((file) => /(before|after)\.js$/.test(file))).toEqual(["services/after.js"]);
});

test("tests on third-party data skip and say so, even in CI, unless the data is required", async () => {
  const cwd = await installedClone();
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project", "unit", "importers/samples"];
  const runWith = (env) => startNode(vitest, { cwd, env: { CI: "true", NO_COLOR: "1", ...env } }).done;
  const skipped = await runWith({});
  expect(skipped).toMatchObject({ status: 0, stdout: expect.stringMatching(/Tests +\d+ skipped/) });
  expect(skipped.stdout + skipped.stderr).toContain("../shared/data is absent");
  expect(await runWith({ HANDOFF_TEST_REQUIRE_SHARED_DATA: "1" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("HANDOFF_TEST_REQUIRE_SHARED_DATA is set"),
  });
});
