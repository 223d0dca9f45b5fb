// A fresh ledger with its services running, by each way that the library can reach one.
import { BACKENDS, freshLedger, startService } from "./ledgers.js";

export const CONNECTIONS = [...BACKENDS];

/** `where` is for the library, and `store` for the commands that need the log itself. */
export async function servedLedger(kind, flags = []) {
  const store = freshLedger(kind);
  await startService("serve", store, flags);
  return { store, where: store };
}
