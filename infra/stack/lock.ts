import { linkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode, StackError } from "./errors.js";
import { livePid, pidFileText } from "./pid-file.js";
import { waitFor } from "./wait.js";

const LOCK_TIMEOUT_MS = 300_000;

/** Two starts at once would overwrite each other's pid files and leave servers that nothing can stop. */
export async function withLock<T>(dir: string, work: () => Promise<T>): Promise<T> {
  const file = join(dir, "lock");
  if (!(await waitFor(() => tryLock(file), LOCK_TIMEOUT_MS))) {
    throw new StackError(`Another command is still starting or stopping the servers in ${dir}.`);
  }
  try {
    return await work();
  } finally {
    rmSync(file, { force: true });
  }
}

function tryLock(file: string): boolean {
  // Linked into place, so that nobody reads a lock before it names its holder.
  const draft = `${file}.${String(process.pid)}`;
  writeFileSync(draft, pidFileText(process.pid));
  try {
    linkSync(draft, file);
    return true;
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
    if (livePid(file) === undefined) rmSync(file, { force: true });
    return false;
  } finally {
    rmSync(draft);
  }
}
