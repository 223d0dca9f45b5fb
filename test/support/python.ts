// The Python of the tests.
import { readyPython } from "../../infra/python.mjs";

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
