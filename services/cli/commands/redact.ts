import { catchUp } from "../../archiver/catch-up.js";
import { NEEDS_ARCHIVE, openVaults } from "../../archiver/open-vault.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { isRedactable } from "../../ledger/item-types.js";
import { UPGRADE_HINT } from "../../ledger/later-fields.js";
import { quote } from "../../ledger/names.js";
import type { Redaction } from "../../queries/answers.js";
import { KeyFolder } from "../../runtime/keys.js";
import { withBackend } from "../../runtime/open-backend.js";
import { openLedger } from "../../runtime/open-ledger.js";
import { presumedFormat } from "../../runtime/policy-admin.js";
import { isGateway, type LedgerSettings } from "../../runtime/settings.js";
import type { Backend } from "../../storage/backend.js";
import { EXIT, plural, print, Refused, warn } from "../output.js";
import { describeRemainders } from "../reports/remainders.js";

interface Options extends LedgerSettings {
  why: string;
  by: string;
  timeout?: number;
}

const MOST_COPIES = 10;

function warnOfWhatStays({ stillShown, salted, copies }: Redaction): void {
  if (stillShown) warn(`its ${stillShown} is structure, and is still shown`);
  if (!salted)
    warn("it was logged with no salt, so a right guess at its text can be confirmed from its hash");
  for (const { type, id } of copies.slice(0, MOST_COPIES))
    warn(
      `the same text is in the ${type} ${quote(id)}${isRedactable(type) ? "" : ", which cannot be redacted"}`,
    );
  if (copies.length > MOST_COPIES) warn(`and in ${plural(copies.length - MOST_COPIES, "more event")}`);
  if (stillShown || copies.some(({ type }) => !isRedactable(type)))
    warn('"handoff erase" removes the whole run');
}

/** What became of the log's own copy, as a sentence and any further lines. */
async function fateInLog(backend: Backend, run: string, options: Options): Promise<string[]> {
  if (presumedFormat(backend) < 2)
    return [`Its bytes stay in the log itself until you ${UPGRADE_HINT} and repeat this.`];
  if (backend.kind === "embedded")
    return ['Its bytes stay in the log itself until "handoff archiver" has run with the ledger\'s key.'];
  const vaultOf = await openVaults(backend);
  if (!vaultOf) return [`Its bytes stay in the log itself: ${NEEDS_ARCHIVE}.`];
  const partition = backend.log.partitionOf(run);
  const vault = vaultOf(partition);
  const charge = { backend, partition, vault, keys: new KeyFolder(options), expires: false };
  const { obstacle } = await catchUp(charge, (options.timeout ?? 30) * 1000);
  if (obstacle) throw new LedgerError("timeout", obstacle);
  await vault.wipeState();
  return [
    "Its text is gone from Kafka, the archive and Redis. Its bytes are still in:",
    ...describeRemainders(await vault.remainders()).map((it) => `  ${it}`),
  ];
}

async function describeFate({ removed }: Redaction, run: string, options: Options): Promise<string> {
  if (removed) return "Its text is gone from the ledger's files.";
  if (isGateway(options)) return "Its bytes stay in the log itself until an archiver removes them.";
  const lines = await withBackend(options, "write", (backend) => fateInLog(backend, run, options)).catch(
    (error) => {
      if (!(error instanceof LedgerError)) throw error;
      process.exitCode = EXIT.found;
      return [
        `Its bytes stay in the log itself until this is repeated or an archiver runs: ${error.message}.`,
      ];
    },
  );
  return lines.join("\n");
}

export async function redact(options: Options, run: string, target: string): Promise<void> {
  const { why, by, timeout = 30 } = options;
  if (why.trim() === "") throw new LedgerError("invalid-input", "--why must give a reason");
  // As a reader first, so that a mistyped ledger is not created.
  if (!isGateway(options)) await withBackend(options, "read", async () => {});
  const ledger = await openLedger(options);
  try {
    const done = await ledger
      .run(run)
      .agent(by)
      .redact({ target, why }, { timeoutMs: timeout * 1000 });
    await print(
      `${done.repeated ? "Already redacted:" : "Redacted"} the ${done.type} ${quote(target)}, which ` +
        `${plural(done.envelopes, "envelope")} had delivered. ${await describeFate(done, run, options)}`,
    );
    warnOfWhatStays(done);
  } catch (error) {
    if (!hasCode(error, "forbidden")) throw error;
    throw new Refused(
      error.message + (error.message.startsWith("only a principal") ? "; name one with --by" : ""),
    );
  } finally {
    await ledger.close();
  }
}
