// The files that a list of paths stands for, each once.
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";

export interface Found {
  path: string;
  /** Named outright, not met inside a folder. */
  named: boolean;
}

const SKIPPED_FOLDERS: ReadonlySet<string> = new Set([".git", "node_modules"]);

export async function findFiles(paths: string[]): Promise<Found[]> {
  const files = new Map<string, Found>();
  const folders = new Set<string>();
  const visit = async (path: string, named: boolean): Promise<void> => {
    // What cannot be opened is listed all the same: reading it gives the reason.
    const real = path === "-" ? path : await realpath(path).catch(() => path);
    const kind = path === "-" ? undefined : await stat(path).catch(() => undefined);
    if (kind?.isDirectory()) {
      if (folders.has(real)) return;
      folders.add(real);
      const entries = await readdir(path).catch(() => undefined);
      if (!entries) files.set(real, { path, named });
      for (const entry of entries?.sort() ?? []) {
        if (!SKIPPED_FOLDERS.has(entry)) await visit(join(path, entry), false);
      }
    } else if (named || (!files.has(real) && (kind?.isFile() ?? true))) {
      files.set(real, { path, named });
    }
  };
  for (const path of paths) await visit(path, true);
  return [...files.values()];
}
