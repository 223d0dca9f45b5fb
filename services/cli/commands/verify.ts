import { authenticate } from "../../evidence/checkpoint-store.js";
import { type BundleVerdict, verifyBundle } from "../../evidence/verify-bundle.js";
import type { LogVerdict } from "../../evidence/verify-log.js";
import { readText } from "../../io/text-file.js";
import { LedgerError } from "../../ledger/errors.js";
import { parseVerifierKey } from "../../ledger/format/signature.js";
import { IDENTITY_MEANS } from "../../ledger/identity.js";
import { quote } from "../../ledger/names.js";
import type { Violation } from "../../ledger/violation.js";
import { type EvidenceSettings, keptCheckpoints, verifyLedger } from "../../runtime/evidence.js";
import { setting } from "../../runtime/settings.js";
import { EXIT, plural, print, printable } from "../output.js";
import { progressLine } from "../progress.js";

interface VerifyOptions extends EvidenceSettings {
  key?: string[];
  json?: boolean;
}

interface Verification {
  /** False if something is wrong, or if proof was asked for and there is none. */
  ok: boolean;
  verdict: LogVerdict | BundleVerdict;
  summary: string[];
}

/** The value is never repeated, since it may be a private key given by mistake. */
async function readKeys(given: string): Promise<string[]> {
  if (parseVerifierKey(given)) return [given];
  const keys = (await readText(given).catch(() => "")).split(/\s+/).filter(Boolean);
  if (keys.length > 0 && keys.every(parseVerifierKey)) return keys;
  throw new LedgerError(
    "invalid-setting",
    '--key must be a public key as "handoff keys" prints it, or a readable file of them',
  );
}

function describeViolation(it: Violation): string {
  const place =
    "line" in it ? `${it.file}:${it.line}` : `partition ${it.partition}, from offset ${it.offset}`;
  return `${it.code}: ${place}\n  ${it.message}`;
}

function describeTrust(signers: string[], pinned: boolean): string[] {
  if (pinned) return signers.map((key) => `Signed by the pinned key ${key}`);
  const advice =
    "Whoever can rewrite the evidence can replace such a key too. Pin the one that you expect with --key.";
  return [...signers.map((key) => `Trusted the key that came with the evidence: ${key}`), advice];
}

function describeLog({ checkpoints, partitions, signers, identity }: LogVerdict, pinned: boolean): string[] {
  const records = partitions.reduce((sum, it) => sum + it.records, 0);
  const proven = partitions.reduce((sum, it) => sum + it.proven, 0);
  const erased = partitions.reduce((sum, it) => sum + (it.erased ?? 0), 0);
  const outlines = partitions.reduce((sum, it) => sum + (it.outlines ?? 0), 0);
  if (checkpoints === 0) {
    const none = `There is no checkpoint, so nothing is proven of these ${plural(records, "record")}.`;
    return [IDENTITY_MEANS[identity], `${none} "handoff auditor" and "handoff serve" sign them.`];
  }
  return [
    ...describeTrust(signers, pinned),
    IDENTITY_MEANS[identity],
    `Verified ${plural(proven, "record")} against ${plural(checkpoints, "checkpoint")}.`,
    ...(erased + outlines > 0
      ? [
          `Erased: ${plural(erased, "record")}. Without their text: ${plural(outlines, "record")}. Each has its warrant.`,
        ]
      : []),
    `The tail that no checkpoint covers yet: ${plural(records - proven, "record")}.`,
  ];
}

function describeBundle(verdict: BundleVerdict, pinned: boolean): string[] {
  const { run, ledger = "", records = 0, exportedAt, signers = [], identity = "asserted", kept } = verdict;
  const { selection, erased } = verdict;
  const { label, since, until } = selection ?? {};
  const chosen = [
    run === undefined ? "the runs" : `run ${quote(run)}`,
    label && `labelled ${quote(label)}`,
    since && `from ${since}`,
    until && `until ${until}`,
  ];
  const isPart = run !== undefined || selection !== undefined;
  const what = `${isPart ? chosen.filter(Boolean).join(" ") : "all"} of ledger ${quote(ledger)}`;
  return [
    ...describeTrust(signers, pinned),
    IDENTITY_MEANS[identity],
    kept && `Kept checkpoints: ${kept.agreeing} in agreement, ${kept.uncompared} that could not be compared.`,
    `Verified ${plural(records, "record")}: ${what}, as exported at ${exportedAt}.`,
    erased !== undefined &&
      `Of those, ${erased.toLocaleString("en")} were erased, each under a warrant that the bundle holds.`,
    isPart &&
      `Each is proven to be in the signed log, in this order. That none of the run${selection ? "s'" : "'s"} was left out is the signer's word.`,
  ].filter((line) => typeof line === "string");
}

async function onLedger(options: VerifyOptions, pinned: string[] | undefined): Promise<Verification> {
  const progress = progressLine("Verifying records");
  const verdict = await verifyLedger(options, pinned, progress.show).finally(progress.clear);
  const proofExpected = pinned !== undefined || setting(options, "checkpoints") !== undefined;
  const ok = verdict.violations.length === 0 && (verdict.checkpoints > 0 || !proofExpected);
  return { ok, verdict, summary: describeLog(verdict, pinned !== undefined) };
}

async function onBundle(
  options: VerifyOptions,
  pinned: string[] | undefined,
  folder: string,
): Promise<Verification> {
  const sources = await keptCheckpoints(options);
  const kept = sources.length > 0 ? authenticate(sources, pinned) : undefined;
  const verdict = await verifyBundle(folder, { pinned, kept });
  const ok = verdict.violations.length === 0 && verdict.kept?.agreeing !== 0;
  const summary = describeBundle(verdict, pinned !== undefined);
  return { ok, verdict, summary: ok ? summary : [...summary, "But no kept checkpoint vouches for it."] };
}

export async function verify(options: VerifyOptions, bundle?: string): Promise<void> {
  const pinned = options.key && (await Promise.all(options.key.map(readKeys))).flat();
  const { ok, verdict, summary } = await (bundle === undefined
    ? onLedger(options, pinned)
    : onBundle(options, pinned, bundle));
  if (!ok) process.exitCode = EXIT.found;
  if (options.json) return print(JSON.stringify({ ok, pinned: pinned !== undefined, ...verdict }));
  const { violations, signers = [] } = verdict;
  const failure = [
    ...violations.map(describeViolation),
    ...(signers.length > 0 ? describeTrust(signers, pinned !== undefined) : []),
    `Not verified: ${plural(violations.length, "violation")}.`,
  ];
  await print(printable((violations.length > 0 ? failure : summary).join("\n")));
}
