// Copies of the checkout, and commands run in them as a user would run them.
import { execFile } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { root, scratch } from "../support/cli.js";

// What `npm run` adds would lead an inner npm back to the checkout.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(HANDOFF_|npm_(config_local_prefix|package|lifecycle))/.test(name),
);
export const env = {
  ...Object.fromEntries(inherited),
  CI: "true",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING: "false",
};

export async function run(cwd, command, ...args) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 }).catch(
    (error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    },
  );
  return stdout;
}

/** What a commit of the working tree would hold. */
export async function copyOfCheckout() {
  const copy = scratch();
  const listed = await run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of listed.split("\0").filter((it) => it && existsSync(join(root, it))))
    cpSync(join(root, file), join(copy, file));
  return copy;
}
