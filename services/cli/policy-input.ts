import type { Policy } from "../ledger/policy.js";
import { parsePolicy } from "../ledger/policy-file.js";
import { defaultPolicy } from "../storage/bundled.js";
import { displayName, readText } from "../storage/text-file.js";

export async function readPolicy(file: string): Promise<Policy> {
  return parsePolicy(await readText(file), displayName(file), defaultPolicy());
}
