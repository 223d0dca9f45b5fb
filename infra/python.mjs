// The Python environment of the tests. It is made once, and again when its requirements change.
// Plain JavaScript, since CI runs it while npm is still installing.
//   node infra/python.mjs [set-up | lock | check]
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGE = fileURLToPath(new URL("../sdk/python", import.meta.url));
const HOME = join(PACKAGE, ".venv");
const STAMP = join(HOME, "requirements.sha256");
const REQUIREMENTS = "tests/requirements.txt";
const PYTHON = join(HOME, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");

const run = (command, ...args) => execFileSync(command, args, { cwd: PACKAGE, stdio: ["ignore", 2, 2] });

/** The oldest release that the package supports is the one most worth testing. */
function findInterpreter() {
  const probe = "import ensurepip, sys; assert sys.version_info >= (3, 10); print(sys.executable)";
  const candidates = [["python3.10", { PYENV_VERSION: "3.10" }], ["python3"], ["python"]];
  for (const [command, settings] of candidates) {
    const env = { ...process.env, ...settings };
    const { status, stdout } = spawnSync(command, ["-c", probe], { env, encoding: "utf8" });
    if (status === 0) return stdout.trim();
  }
  return undefined;
}

const wantedStamp = () =>
  createHash("sha256")
    .update(PACKAGE)
    .update(readFileSync(join(PACKAGE, REQUIREMENTS)))
    .digest("hex");

const isReady = () =>
  existsSync(PYTHON) && existsSync(STAMP) && readFileSync(STAMP, "utf8") === wantedStamp();

/** The interpreter that has the tests' packages, if there is one. */
export function readyPython() {
  return process.env.HANDOFF_TEST_PYTHON || (isReady() ? PYTHON : undefined);
}

function setUp() {
  if (readyPython()) return;
  const interpreter = findInterpreter();
  if (!interpreter) {
    console.error("There is no Python 3.10 or later with venv, so the tests that need Python are skipped.");
    process.exit(process.env.HANDOFF_TEST_REQUIRE_PYTHON ? 1 : 0);
  }
  console.error(`Installing the tests' Python packages in ${HOME}`);
  rmSync(HOME, { recursive: true, force: true });
  run(interpreter, "-m", "venv", HOME);
  run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv");
  run(PYTHON, "-m", "uv", "pip", "install", "--quiet", "-r", REQUIREMENTS, "-e", ".");
  writeFileSync(STAMP, wantedStamp());
}

const COMMANDS = {
  "set-up": setUp,
  lock() {
    const sources = ["pyproject.toml", "tests/requirements.in", "--all-extras"];
    const form = ["--universal", "--python-version", "3.10", "--no-header", "--no-annotate", "--quiet"];
    run(readyPython() ?? PYTHON, "-m", "uv", "pip", "compile", ...sources, ...form, "-o", REQUIREMENTS);
  },
  check() {
    setUp();
    const python = readyPython();
    const paths = ["--config", "pyproject.toml", ".", "../../examples/python", "../../test"];
    run(python, "-m", "ruff", "check", "--no-cache", ...paths);
    run(python, "-m", "ruff", "format", "--no-cache", "--check", ...paths);
    run(python, "-m", "mypy", "--cache-dir", join(HOME, "mypy"));
  },
};

if (process.argv[1] === fileURLToPath(import.meta.url)) COMMANDS[process.argv[2] ?? "set-up"]();
