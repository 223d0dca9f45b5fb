import { keyedHash } from "../../ledger/keyed-ids.js";
import type { Log } from "../../storage/log.js";

/** What adapters mix into their ids. A ledger that began at format 1 has none, since its open runs have ids without it. */
export async function idKeyOf(log: Log): Promise<string | undefined> {
  const secret = log.created.format >= 2 ? await log.secret() : undefined;
  return secret && keyedHash(secret, "adapters").slice(0, 32);
}
