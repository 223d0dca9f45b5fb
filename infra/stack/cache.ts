import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";

export function cachePath(name: string): string {
  const { HANDOFF_CACHE, XDG_CACHE_HOME } = process.env;
  if (HANDOFF_CACHE) return resolve(HANDOFF_CACHE, name);
  if (XDG_CACHE_HOME) return resolve(XDG_CACHE_HOME, "handoff-ledger", name);
  return join(homedir(), ".cache", "handoff-ledger", name);
}

/**
 * Returns the cache's folder of that name, calling `fill` first if there is none.
 *
 * The name is a link, made only after `fill` has succeeded, so an interrupted download is never found.
 * Renaming the folder itself would not do: a conda environment has its own path written into it.
 */
export async function cached(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const entry = cachePath(name);
  if (existsSync(entry)) return entry;

  await mkdir(cachePath("."), { recursive: true });
  const folder = await mkdtemp(`${entry}.`);
  let published = false;
  try {
    await fill(folder);
    // Another process may have finished first, and its copy may be in use already.
    if (!existsSync(entry)) {
      await symlink(basename(folder), `${folder}.link`);
      await rename(`${folder}.link`, entry);
      published = true;
    }
  } finally {
    if (!published) await rm(folder, { recursive: true, force: true });
  }
  return entry;
}
