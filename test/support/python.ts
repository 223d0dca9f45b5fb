// The Python of the tests.
import { join } from "node:path";
import { readyPython } from "../../infra/python.mjs";
import { root } from "./cli.js";

/**
 * The interpreter that HANDOFF_TEST_PYTHON names, or else the one that `npm test` sets up. It has the package with its
 * extras, and all of sdk/python/tests/requirements.txt. Without one, this says that `what` is skipped.
 */
export function testPython(what = "Tests that need Python") {
  const python = readyPython();
  if (python) return python;
  if (process.env.HANDOFF_TEST_REQUIRE_PYTHON) throw new Error(`${what}: there is no Python for them`);
  process.stderr.write(`Skipped, since "node infra/python.mjs" has set up no Python: ${what}\n`);
  return undefined;
}

export const PYTHON_PACKAGE = join(root, "sdk/python");

/** No setting of the ledger's leaks in, nothing is sent to an SDK's maker, and bytecode is kept, which saves seconds. */
export const PYTHON_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(HANDOFF_|PYTHONDONTWRITEBYTECODE$)/.test(name)),
  ),
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING: "false",
};
