// The folder of private keys. Each file holds one, in the form that Go's sumdb/note reads.
import { createPrivateKey, randomBytes, randomUUID } from "node:crypto";
import { linkSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { type Keyring, type Signer, signerFor } from "../ledger/format/signature.js";
import { quote } from "../ledger/names.js";
import { badSetting, homeOf, type LedgerSettings, setting } from "./settings.js";

export const CHECKPOINT_KEY = "checkpoints";

/** What comes before an Ed25519 seed in PKCS #8. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
/** While a newer key is listed than any held, the folder is read again this often. */
const FRESH_MS = 1000;
const ED25519 = Buffer.of(1);

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

function signerFromSeed(name: string, seed: Buffer): Signer {
  const key = Buffer.concat([PKCS8_PREFIX, seed]);
  return signerFor(name, createPrivateKey({ key, format: "der", type: "pkcs8" }));
}

export class KeyFolder implements Keyring {
  readonly path: string;
  private freshUntil = 0;
  private held = new Map<string, Signer>();

  constructor(settings: LedgerSettings) {
    this.path = setting(settings, "keys") ?? join(homeOf(settings), "keys");
  }

  list(): Signer[] {
    return this.files().map((file) => this.read(file));
  }

  /** It reads no key, since another user's auditor may keep its own here. */
  mayHoldEventKeys(): boolean {
    try {
      return this.files().some((file) => file !== this.fileOf(CHECKPOINT_KEY));
    } catch {
      return false;
    }
  }

  /** A miss reads the folder again. */
  among(listed: readonly string[]): Signer | undefined {
    const find = (): Signer | undefined => this.held.get(listed.findLast((key) => this.held.has(key)) ?? "");
    if (listed.length === 0) return undefined;
    const found = find();
    if (!found || (found.verifierKey !== listed.at(-1) && Date.now() >= this.freshUntil)) this.reload();
    return find();
  }

  private reload(): void {
    this.freshUntil = Date.now() + FRESH_MS;
    this.held = new Map(this.list().map((signer) => [signer.verifierKey, signer]));
  }

  /** Undefined if the name is taken: a key is never overwritten. */
  create(name: string): Signer | undefined {
    if (!/^[\p{L}\p{N}][\p{L}\p{N}._@#-]{0,59}$/u.test(name)) {
      throw new LedgerError(
        "invalid-input",
        `${quote(name)} cannot name a key: use up to 60 letters, digits and ._@#-, a letter or digit first`,
      );
    }
    const seed = randomBytes(32);
    const signer = signerFromSeed(name, seed);
    const text = `PRIVATE+KEY+${name}+${signer.id}+${Buffer.concat([ED25519, seed]).toString("base64")}\n`;
    const draft = join(this.path, `.${randomUUID()}`);
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      writeFileSync(draft, text, { mode: 0o600, flush: true });
    } catch (error) {
      throw this.unusable(error);
    }
    try {
      // A link fails if the name exists, so of two processes that start together only one makes the key.
      linkSync(draft, this.fileOf(name));
      return signer;
    } catch (error) {
      if (codeOf(error) === "EEXIST") return undefined;
      throw this.unusable(error);
    } finally {
      rmSync(draft);
    }
  }

  heldCheckpointSigner(): Signer | undefined {
    return this.list().find(({ name }) => name === CHECKPOINT_KEY);
  }

  /** Made on first use. */
  checkpointSigner(): Signer {
    return (
      this.heldCheckpointSigner() ?? this.create(CHECKPOINT_KEY) ?? this.read(this.fileOf(CHECKPOINT_KEY))
    );
  }

  fileOf(name: string): string {
    return join(this.path, `${name}.key`);
  }

  private files(): string[] {
    try {
      const names = readdirSync(this.path).filter((name) => /^[^.].*\.key$/.test(name));
      return names.sort().map((name) => join(this.path, name));
    } catch (error) {
      if (codeOf(error) === "ENOENT") return [];
      throw this.unusable(error);
    }
  }

  private read(file: string): Signer {
    let text: string;
    try {
      text = readFileSync(file, "utf8").trim();
    } catch (error) {
      throw this.unusable(error);
    }
    const [, name, id, base64 = ""] =
      /^PRIVATE\+KEY\+([^\s+]+)\+(\w{8})\+([A-Za-z0-9+/]{44})$/.exec(text) ?? [];
    const signer = name ? signerFromSeed(name, Buffer.from(base64, "base64").subarray(1)) : undefined;
    if (signer && signer.id === id) return signer;
    throw new LedgerError("invalid-setting", `${file}:1: not a private key from "handoff keys new"`);
  }

  private unusable(error: unknown): LedgerError {
    return badSetting("keys", `names a folder that cannot be used: ${messageOf(error)}`);
  }
}
