// Finds @huggingface/transformers, an optional peer. The command installs it on first use, and the library never does.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { quote } from "../ledger/names.js";

const PEER = "@huggingface/transformers";
/** The one with which the models were calibrated. */
const VERSION = "4.3.2";
const BY_HAND = `ONNXRUNTIME_NODE_INSTALL=skip npm install ${PEER}`;

export const cacheFolder = (name: string): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "handoff-ledger", name);

const ownFolder = (): string => cacheFolder(`runtime-${VERSION}`);

/** Beside this package, in the project where the command runs, or where the command installed it. */
function locate(): NodeJS.Require | undefined {
  const places = [import.meta.url, join(process.cwd(), "index.js"), join(ownFolder(), "index.js")];
  return places
    .map((from) => createRequire(from))
    .find(({ resolve }) =>
      resolve.paths(PEER)?.some((folder) => existsSync(join(folder, PEER, "package.json"))),
    );
}

export function loadModelRuntime(): unknown {
  const require = locate();
  if (require) return require(PEER);
  const message = `a local model needs the optional package ${PEER} (about 475 MB). Install it with: ${BY_HAND}`;
  throw new LedgerError("invalid-setting", message);
}

/** Throws unless it is a folder that holds a model, or a name on Hugging Face. */
export function requireModelName(model: string): void {
  if (existsSync(model) ? existsSync(join(model, "config.json")) : /^\w[\w.-]*\/[\w.-]+$/.test(model)) return;
  throw new LedgerError(
    "invalid-setting",
    `the model ${quote(model)} is neither a name like Xenova/all-MiniLM-L6-v2 nor a folder with config.json, tokenizer.json and onnx/model.onnx`,
  );
}

/** It is installed aside and then renamed, so an interruption or a second process leaves nothing half made. */
export async function installModelRuntime(model: string, tell: (message: string) => void): Promise<void> {
  requireModelName(model);
  if (locate()) return;
  const folder = ownFolder();
  tell(`installing ${PEER} ${VERSION} (about 475 MB) in ${folder}, this once`);
  await mkdir(cacheFolder(""), { recursive: true });
  const cwd = await mkdtemp(`${folder}.`);
  try {
    await writeFile(
      join(cwd, "package.json"),
      JSON.stringify({ private: true, dependencies: { [PEER]: VERSION } }),
    );
    const options = ["--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel", "error"];
    await promisify(execFile)("npm", ["install", ...options], { cwd, shell: process.platform === "win32" });
    await rename(cwd, folder);
  } catch (error) {
    if (!locate())
      throw new LedgerError(
        "unavailable",
        `cannot install ${PEER}: ${messageOf(error).trim()}\nInstall it yourself with: ${BY_HAND}`,
      );
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
