// Ed25519 keys in the signed-note form (c2sp.org/signed-note), so one kind of key serves events and checkpoints.
import { createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { sha256Hex } from "./canonical.js";

const ED25519 = 1;

export interface Verifier {
  name: string;
  /** Eight hex digits, from the name and the public key. */
  id: string;
  publicKey: KeyObject;
}

export interface Signer {
  name: string;
  id: string;
  privateKey: KeyObject;
  /** The public half, as a policy lists it. */
  verifierKey: string;
}

/** The private keys that a process holds. */
export interface Keyring {
  /** The last of these verifier keys whose private half is held. */
  among(listed: readonly string[]): Signer | undefined;
}

export function isKeyName(name: string): boolean {
  return /^[^\s+\p{Cc}]+$/u.test(name);
}

function keyId(name: string, encoded: Buffer): string {
  return sha256Hex(Buffer.concat([Buffer.from(`${name}\n`), encoded])).slice(0, 8);
}

export function signerFor(name: string, privateKey: KeyObject): Signer {
  const { x = "" } = createPublicKey(privateKey).export({ format: "jwk" });
  const encoded = Buffer.concat([Buffer.of(ED25519), Buffer.from(x, "base64url")]);
  const id = keyId(name, encoded);
  return { name, id, privateKey, verifierKey: `${name}+${id}+${encoded.toString("base64")}` };
}

export function parseVerifierKey(key: string): Verifier | undefined {
  const [, name = "", id, base64 = ""] = /^([^+]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})$/.exec(key) ?? [];
  const encoded = Buffer.from(base64, "base64");
  if (!isKeyName(name) || encoded[0] !== ED25519 || id !== keyId(name, encoded)) return undefined;
  const x = encoded.subarray(1).toString("base64url");
  return { name, id, publicKey: createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } }) };
}

export interface Signed {
  ledger: string;
  hash: string;
}

function message({ ledger, hash }: Signed): Buffer {
  return Buffer.from(`handoff-ledger event\n${ledger}\n${hash}`);
}

export function signEvent(signer: Signer, signed: Signed): string {
  return `${signer.id}:${sign(null, message(signed), signer.privateKey).toString("base64")}`;
}

export function isSignedBy(keys: readonly string[], signature: string | undefined, signed: Signed): boolean {
  const [, id, base64] = /^([0-9a-f]{8}):([A-Za-z0-9+/]{86}==)$/.exec(signature ?? "") ?? [];
  if (base64 === undefined) return false;
  return keys.some((key) => {
    const verifier = key.split("+")[1] === id ? parseVerifierKey(key) : undefined;
    return verifier && verify(null, message(signed), verifier.publicKey, Buffer.from(base64, "base64"));
  });
}

export const NO_KEYS: Keyring = { among: () => undefined };
