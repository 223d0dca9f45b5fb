import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { StackError } from "./errors.js";
import { stackUrls } from "./layout.js";
import { DEFAULT_PORTS } from "./ports.js";
import { progress } from "./progress.js";
import { runningIn, startStack, stopStack } from "./stack.js";

const HELP = `Runs Kafka, a schema registry and Redis on this machine, without Docker.

Usage: npm run stack -- up|down|env

  up     fetch what is missing, start the servers and wait until they answer
  down   stop them and keep their data
  env    print the variables that point Handoff Ledger at them

Environment:
  HANDOFF_STACK_DIR   data, logs and pid files (default: .stack in the checkout)
  HANDOFF_CACHE       downloads (default: handoff-ledger in $XDG_CACHE_HOME or ~/.cache)

Example:
  npm run stack -- up
  export $(npm run --silent stack -- env)
  npm run stack -- down
`;

function stackDir(): string {
  const { HANDOFF_STACK_DIR } = process.env;
  return HANDOFF_STACK_DIR
    ? resolve(HANDOFF_STACK_DIR)
    : fileURLToPath(new URL("../../.stack", import.meta.url));
}

async function up(dir: string): Promise<void> {
  progress(`Starting the servers in ${dir}`);
  const { ledger, registry, redis } = await startStack({ dir });
  progress(`Ready:\n  ${ledger}\n  ${redis}\n  ${registry}`);
}

async function down(dir: string): Promise<void> {
  const stopped = await stopStack(dir);
  progress(stopped === 0 ? `No server is running in ${dir}` : `Stopped. The data stays in ${dir}`);
}

function env(dir: string): void {
  if (runningIn(dir).length === 0)
    progress("The servers are not running. Start them with: npm run stack -- up");
  const { ledger, redis, registry } = stackUrls(DEFAULT_PORTS, {});
  process.stdout.write(`HANDOFF_LEDGER=${ledger}\nHANDOFF_REDIS=${redis}\nHANDOFF_REGISTRY=${registry}\n`);
}

async function main(args: readonly string[]): Promise<void> {
  const command = args.join(" ");
  if (args.includes("--help") || args.includes("-h")) process.stdout.write(HELP);
  else if (command === "up") await up(stackDir());
  else if (command === "down") await down(stackDir());
  else if (command === "env") env(stackDir());
  else throw new StackError(`Expected up, down or env, got "${command}". See: npm run stack -- --help`);
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  // A system error, such as a folder that cannot be written, names its cause and path already.
  const explainsItself = error instanceof StackError || (error instanceof Error && "syscall" in error);
  console.error(explainsItself ? error.message : error);
  process.exitCode = 2;
}
