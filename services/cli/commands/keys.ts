import { KeyFolder } from "../../runtime/keys.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { print, Refused, warn } from "../output.js";

export async function create(options: LedgerSettings, name: string): Promise<void> {
  const folder = new KeyFolder(options);
  const signer = folder.create(name);
  if (!signer)
    throw new Refused(`${folder.fileOf(name)} exists, and is never overwritten; choose another name`);
  warn(`the private key is in ${folder.fileOf(name)}`);
  await print(signer.verifierKey);
}

export async function list(options: LedgerSettings): Promise<void> {
  const folder = new KeyFolder(options);
  const signers = folder.list();
  if (signers.length === 0) warn(`${folder.path} holds no key; "handoff keys new NAME" makes one`);
  for (const { verifierKey } of signers) await print(verifierKey);
}
