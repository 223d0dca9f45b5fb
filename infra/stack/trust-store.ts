import { createHash, X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";

const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

// Fixed by the JKS format.
const MAGIC = 0xfeedfeed;
const VERSION = 2;
const TRUSTED_CERTIFICATE = 2;
const DIGEST_SALT = "Mighty Aphrodite";

/**
 * Writes the system's certificate authorities as a Java trust store; false if it has none to offer.
 *
 * The system Java's own store would serve, but there is none where we had to fetch Java, and `keytool`
 * imports one certificate a run.
 */
export async function writeSystemTrustStore(file: string): Promise<boolean> {
  const bundle = [process.env.SSL_CERT_FILE ?? "", ...SYSTEM_BUNDLES].find((path) => existsSync(path));
  if (bundle === undefined) return false;

  const certificates = (await readFile(bundle, "utf8")).match(PEM_CERTIFICATE) ?? [];
  const body = Buffer.concat([
    uint32(MAGIC),
    uint32(VERSION),
    uint32(certificates.length),
    ...certificates.map(entry),
  ]);
  await writeFile(file, Buffer.concat([body, createHash("sha1").update(DIGEST_SALT).update(body).digest()]));
  return certificates.length > 0;
}

function entry(pem: string, index: number): Buffer {
  const der = new X509Certificate(pem).raw;
  const alias = text(`authority-${String(index)}`);
  const createdAt = Buffer.alloc(8);
  return Buffer.concat([
    uint32(TRUSTED_CERTIFICATE),
    alias,
    createdAt,
    text("X.509"),
    uint32(der.length),
    der,
  ]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function text(ascii: string): Buffer {
  return Buffer.concat([uint32(ascii.length).subarray(2), Buffer.from(ascii)]);
}
