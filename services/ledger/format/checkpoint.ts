// The text of a checkpoint (c2sp.org/tlog-checkpoint): a tree's origin, size and root.
import { fromBase64 } from "./note.js";

export interface TreeHead {
  origin: string;
  size: number;
  /** In hex. */
  root: string;
}

export interface Origin {
  ledger: string;
  partition: number;
}

export function originOf({ ledger, partition }: Origin): string {
  return `handoff-ledger/${encodeURIComponent(ledger)}/${partition}`;
}

export function parseOrigin(origin: string): Origin | undefined {
  const [, ledger, partition] = /^handoff-ledger\/([^/]+)\/(0|[1-9]\d{0,8})$/.exec(origin) ?? [];
  try {
    return ledger ? { ledger: decodeURIComponent(ledger), partition: Number(partition) } : undefined;
  } catch {
    return undefined;
  }
}

export function checkpointText({ origin, size, root }: TreeHead): string {
  return `${origin}\n${size}\n${Buffer.from(root, "hex").toString("base64")}\n`;
}

/** Further lines are extensions, which the signature covers and this release ignores. */
export function parseCheckpoint(text: string): TreeHead | undefined {
  const [origin, size = "", base64 = ""] = text.split("\n");
  const root = fromBase64(base64);
  if (!origin || root?.length !== 32 || !/^(0|[1-9]\d{0,14})$/.test(size)) return undefined;
  return { origin, size: Number(size), root: root.toString("hex") };
}
