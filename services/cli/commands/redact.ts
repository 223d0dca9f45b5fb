import { hasCode, LedgerError } from "../../ledger/errors.js";
import { isRedactable } from "../../ledger/item-types.js";
import { quote } from "../../ledger/names.js";
import type { Redaction } from "../../queries/answers.js";
import { withBackend } from "../../runtime/open-backend.js";
import { openLedger } from "../../runtime/open-ledger.js";
import { isGateway, type LedgerSettings } from "../../runtime/settings.js";
import { plural, print, Refused, warn } from "../output.js";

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
  for (const { type, id } of copies.slice(0, MOST_COPIES)) {
    warn(
      `the same text is in the ${type} ${quote(id)}${isRedactable(type) ? "" : ", which cannot be redacted"}`,
    );
  }
  if (copies.length > MOST_COPIES) warn(`and in ${plural(copies.length - MOST_COPIES, "more event")}`);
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
        `${plural(done.envelopes, "envelope")} had delivered. Its bytes stay in the log itself.`,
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
