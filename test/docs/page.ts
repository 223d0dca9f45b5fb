// A reader who tries a page's examples in order, in a folder that looks like a clone.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { parse as parseYaml } from "yaml";
import { root, scratch } from "../support/cli.js";
import { testPython } from "../support/python.js";
import { pythonScript } from "./python.js";

const TIMEOUT_MS = 90_000;
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

const shelf = scratch();
mkdirSync(join(shelf, "node_modules"));
symlinkSync(root, join(shelf, "node_modules/handoff-ledger"));
for (const name of readdirSync(join(root, "node_modules"))) {
  symlinkSync(join(root, "node_modules", name), join(shelf, "node_modules", name));
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Whatever the example leaves running is ended with it. */
async function execute(command, args, options) {
  const child = spawn(command, args, {
    ...options,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
  });
  const output = Promise.all([readText(child.stdout), readText(child.stderr)]);
  const [status] = await once(child, "exit");
  try {
    process.kill(-child.pid, "SIGKILL");
  } catch {
    // It left nothing.
  }
  const [stdout, stderr] = await output;
  if (status !== 0)
    throw new Error(`it ended with the status ${status}:\n${stdout.slice(-1000)}\n${stderr.slice(-3000)}`);
  return stdout + stderr;
}

/** The lines that are shown must come in that order. `…` stands for any text, and a time for any time. */
function requireShown(shown, output) {
  let rest = output.replace(TIME, "TIME");
  for (const piece of shown.flatMap((line) => line.replace(TIME, "TIME").split("…")).map((it) => it.trim())) {
    if (!rest.includes(piece)) throw new Error(`it does not print ${JSON.stringify(piece)}, but:\n${output}`);
    rest = rest.slice(rest.indexOf(piece) + piece.length);
  }
}

/** Gives a function that tries one example. `modelPort` is where a stand-in for a model listens. */
export async function openPage(page, modelPort) {
  const name = basename(page, ".md");
  const cwd = join(shelf, name, "clone");
  mkdirSync(cwd, { recursive: true });
  symlinkSync(join(root, "examples"), join(cwd, "examples"));
  const port = await freePort();
  const env = {
    PATH: process.env.PATH,
    HOME: join(shelf, name),
    CI: "true",
    CHECKOUT: root,
    HANDOFF_PORT: port,
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    LANGSMITH_TRACING: "false",
  };
  const given = (extension) => join(import.meta.dirname, "given", `${name}.${extension}`);
  const shell = (script) =>
    execute("bash", ["-c", `. "$CHECKOUT/test/docs/shell.sh"\n${script}`], { cwd, env });
  const runners = {
    sh: shell,
    async console(text) {
      const lines = text.replaceAll("\\\n", " ").split("\n");
      const commands = lines.flatMap((line) => (line.startsWith("$ ") ? line.slice(2) : []));
      requireShown(
        lines.filter((line) => !line.startsWith("$ ")),
        await shell(commands.join("\n")),
      );
    },
    js(text) {
      writeFileSync(join(cwd, "example.mjs"), text);
      return execute("node", [join(import.meta.dirname, "run-script.mjs"), "example.mjs", given("mjs")], {
        cwd,
        env,
      });
    },
    async python() {
      const script = join(cwd, "examples.py");
      const python = !existsSync(script) && testPython(`the Python blocks of ${page}`);
      writeFileSync(script, pythonScript(page, given("py")).replace(/:7420\b/g, `:${port}`));
      if (python) await shell(`handoff serve\n"${python}" examples.py`);
    },
    json: JSON.parse,
    jsonl: (text) => text.split("\n").map((line) => JSON.parse(line)),
    yaml: parseYaml,
    text() {},
  };
  if (existsSync(given("sh"))) await shell(`. "${given("sh")}"`);
  return async ({ language, text }) => {
    if (!runners[language]) throw new Error(`its language must be one of ${Object.keys(runners).join(", ")}`);
    // The examples reach only what this test has started.
    await runners[language](text.replace(/:7420\b/g, `:${port}`).replace(/:8000\b/g, `:${modelPort}`));
  };
}
