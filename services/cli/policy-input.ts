import { defaultPolicy } from "../io/bundled.js";
import { displayName, readText } from "../io/text-file.js";
import type { Policy } from "../ledger/policy.js";
import { parsePolicy } from "../ledger/policy-file.js";

export async function readPolicy(file: string): Promise<Policy> {
  return parsePolicy(await readText(file), displayName(file), defaultPolicy());
}
