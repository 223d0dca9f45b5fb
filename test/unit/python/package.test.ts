// The Python package's own tests, which are in sdk/python/tests, and its generated models.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { pythonModels } from "../../../infra/python-models/models.js";
import { PYTHON_ENV, PYTHON_PACKAGE, testPython } from "../../support/python.js";

const python = testPython("the Python package's tests");

test("the models are those of the OpenAPI document, or else `npm run python:models` is due", () => {
  for (const [path, text] of pythonModels()) expect(readFileSync(path, "utf8")).toBe(text);
});

test.skipIf(!python)("pytest passes", { timeout: 300_000 }, async () => {
  const options = { cwd: PYTHON_PACKAGE, env: PYTHON_ENV };
  const {
    stdout,
    stderr,
    code = 0,
  } = await promisify(execFile)(python, ["-m", "pytest", "-q", "--tb=short"], options).catch(
    (error) => error,
  );
  expect(code, stdout + stderr).toBe(0);
});
