import { readFileSync } from "node:fs";
import { hasCode } from "./errors.js";

export function readIfPresent(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    // A file under /proc gives ESRCH when its process ends during the read.
    if (hasCode(error, "ENOENT") || hasCode(error, "ESRCH")) return undefined;
    throw error;
  }
}
