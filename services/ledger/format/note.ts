// Signed notes (c2sp.org/signed-note): text, a blank line, and a line for each signature.
import { sign, verify } from "node:crypto";
import { parseVerifierKey, type Signer } from "./signature.js";

const MOST_SIGNATURES = 100;

export interface Note {
  /** Ends in a newline. */
  text: string;
  signatures: { name: string; id: string; bytes: Buffer }[];
}

/** Undefined unless `text` is exactly the padded base64 of some bytes. */
export function fromBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? bytes : undefined;
}

export function signNote(text: string, { name, id, privateKey }: Signer): string {
  const signature = Buffer.concat([Buffer.from(id, "hex"), sign(null, Buffer.from(text), privateKey)]);
  return `${text}\n— ${name} ${signature.toString("base64")}\n`;
}

export function parseNote(source: string): Note | undefined {
  const split = source.lastIndexOf("\n\n");
  if (split < 0 || !source.endsWith("\n") || /(?!\n)\p{Cc}/u.test(source)) return undefined;
  const lines = source.slice(split + 2, -1).split("\n");
  if (lines.length > MOST_SIGNATURES) return undefined;
  const signatures: Note["signatures"] = [];
  for (const line of lines) {
    const [, name = "", base64 = ""] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
    const bytes = fromBase64(base64);
    if (!bytes || bytes.length < 5) return undefined;
    signatures.push({ name, id: bytes.toString("hex", 0, 4), bytes: bytes.subarray(4) });
  }
  return { text: source.slice(0, split + 1), signatures };
}

/** The first of these verifier keys that signed it. Others' signatures, such as a witness's, are ignored. */
export function signerOf({ text, signatures }: Note, keys: readonly string[]): string | undefined {
  return keys.find((key) =>
    signatures.some(({ name, id, bytes }) => {
      const verifier = key.startsWith(`${name}+${id}+`) ? parseVerifierKey(key) : undefined;
      return verifier && verify(null, Buffer.from(text), verifier.publicKey, bytes);
    }),
  );
}
