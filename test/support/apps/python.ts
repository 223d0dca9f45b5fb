// The same apps on the Python SDKs, which sdk/python/tests/apps plays through a gateway.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PYTHON_ENV, PYTHON_PACKAGE } from "../python.js";

export const PYTHON_SDKS = Object.entries({
  "openai-agents": {},
  langchain: { marksSummaries: true },
  "google-adk": {},
});

/** One process plays all of an SDK's apps, since it takes seconds to load. */
export function pythonPlayer(python, sdk, url) {
  const child = spawn(python, ["-m", "apps", sdk, url], {
    cwd: join(PYTHON_PACKAGE, "tests"),
    env: PYTHON_ENV,
  });
  let stderr = "";
  child.stderr.on("data", (text) => {
    stderr = (stderr + text).slice(-5000);
  });
  child.stdin.on("error", () => {});
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async play(app, options = undefined) {
      child.stdin.write(`${JSON.stringify({ app, options })}\n`);
      const { value } = await answers.next();
      if (!value) throw new Error(`the player of ${sdk} has ended:\n${stderr}`);
      const played = JSON.parse(value);
      return { ...played, requests: new Map(Object.entries(played.requests)) };
    },
    close: () => child.kill(),
  };
}
