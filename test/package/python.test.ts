// The Python package as a user gets it: installed outside the checkout, with none of its extras.
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { examplesOn } from "../docs/blocks.js";
import { scratch } from "../support/cli.js";
import { gatewayOn } from "../support/gateway.js";
import { PYTHON_PACKAGE, testPython } from "../support/python.js";
import { run } from "./checkout.js";

const python = testPython("installing the Python package");

const uv = (cwd, ...args) => run(cwd, python, "-m", "uv", "--quiet", ...args);

/** A repository with as much of the checkout as an installer reads. */
function repository() {
  const copy = scratch();
  const filter = (path) => !/\/(\.venv|__pycache__)$/.test(path);
  cpSync(PYTHON_PACKAGE, join(copy, "sdk/python"), { recursive: true, filter });
  return copy;
}

const SOURCES = {
  async "a wheel"() {
    const folder = join(repository(), "sdk/python");
    await run(folder, python, "-m", "hatchling", "build", "-t", "wheel");
    return join(folder, "dist", readdirSync(join(folder, "dist"))[0]);
  },
  async "a git URL"() {
    const copy = repository();
    const git = (...args) =>
      run(copy, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args);
    await git("init");
    await git("add", ".");
    await git("commit", "--no-verify", "--no-gpg-sign", "-m", "The package");
    return `handoff-ledger @ git+${pathToFileURL(copy)}#subdirectory=sdk/python`;
  },
};

describe.skipIf(!python)("the Python package", () => {
  let gateway;

  beforeAll(async () => {
    const store = { ledger: scratch() };
    const projector = await openLedger(store);
    gateway = await gatewayOn(store);
    return () => gateway.close().finally(() => projector.close());
  });

  test.each(Object.entries(SOURCES))(
    "runs the manual's first example when installed from %s",
    async (_, source) => {
      const project = scratch();
      const own = join(project, "env/bin/python");
      await uv(project, "venv", "--python", python, "env");
      await uv(project, "pip", "install", "--python", own, await source());
      const { text } = examplesOn("docs/python.md").find(({ language }) => language === "python");
      const checks = [
        "import handoff_ledger, importlib.resources, importlib.util, sys",
        "assert handoff_ledger.__file__.startswith(sys.prefix)",
        "assert (importlib.resources.files('handoff_ledger') / 'py.typed').is_file()",
        "assert importlib.util.find_spec('handoff_ledger.adapters.langchain')",
        "assert not importlib.util.find_spec('langchain')",
      ];
      writeFileSync(
        join(project, "use.py"),
        [text.replace("http://127.0.0.1:7420", gateway.url), ...checks].join("\n"),
      );
      expect(await run(project, own, "use.py")).toBe("It fails 3 runs in 20 True\n");
    },
  );
});
