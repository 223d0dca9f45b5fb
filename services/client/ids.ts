import { randomFillSync } from "node:crypto";

const pool = Buffer.alloc(4096);
let used = pool.length;

/** Drawn from a pool, since a system call for each event would cost more than encoding it. */
function randomText(bytes: number, encoding: "hex" | "base64url"): string {
  if (used + bytes > pool.length) {
    randomFillSync(pool);
    used = 0;
  }
  used += bytes;
  return pool.toString(encoding, used - bytes, used);
}

/** Short, because models read and repeat it, and it need only be unique in its run. */
export const newEventId = (): string => randomText(7, "hex");
export const newRunId = (): string => `run-${randomText(12, "hex")}`;
export const newSalt = (): string => randomText(16, "base64url");
