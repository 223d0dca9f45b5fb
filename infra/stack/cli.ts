import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { StackError } from "./errors.js";
import { stackUrls } from "./layout.js";
import { DEFAULT_PORTS } from "./ports.js";
import { progress } from "./progress.js";
import { s3Environment, startS3 } from "./s3.js";
import { runningIn, startStack, stopStack } from "./stack.js";

const HELP = `Runs Kafka, a schema registry and Redis on this machine, without Docker.

Usage: npm run stack -- up [--s3]|down|env

  up     fetch what is missing, start the servers and wait until they answer
  --s3   also start SeaweedFS, with the bucket "handoff" for an archive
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

async function up(dir: string, withS3: boolean): Promise<void> {
  progress(`Starting the servers in ${dir}`);
  const { ledger, registry, redis } = await startStack({ dir });
  const s3 = withS3 ? [`s3://${(await startS3({ dir })).bucket}/archive`] : [];
  progress(["Ready:", ledger, redis, registry, ...s3].join("\n  "));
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
  if (!runningIn(dir).some(({ home }) => basename(home) === "s3")) return;
  for (const [name, value] of Object.entries({ HANDOFF_ARCHIVE: "s3://handoff/archive", ...s3Environment() }))
    process.stdout.write(`${name}=${value}\n`);
}

async function main(args: readonly string[]): Promise<void> {
  const command = args.join(" ");
  if (args.includes("--help") || args.includes("-h")) process.stdout.write(HELP);
  else if (command === "up" || command === "up --s3") await up(stackDir(), args.length > 1);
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
