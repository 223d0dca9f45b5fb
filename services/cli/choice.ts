import type { Choice } from "../archiver/erase.js";
import { parseLabel } from "../engine/labels.js";
import { hasCode, LedgerError } from "../ledger/errors.js";
import type { LedgerSettings } from "../runtime/settings.js";
import { Refused, warn } from "./output.js";

export interface OrderOptions extends LedgerSettings {
  run?: string;
  label?: string;
  why: string;
  by: string;
  json?: boolean;
}

/** So that a warrant fits one record. */
const LONGEST_REASON = 2000;

export function choiceIn({ run, label }: Pick<OrderOptions, "run" | "label">): Choice | undefined {
  if (run === "") throw new LedgerError("invalid-input", "--run must name a run");
  return label !== undefined ? { label: parseLabel(label) } : run === undefined ? undefined : { run };
}

export function requireChoice(options: OrderOptions): Choice {
  const choice = choiceIn(options);
  if (!choice) throw new LedgerError("invalid-input", "give --run or --label");
  requireReason(options.why);
  return choice;
}

export function requireReason(why: string): void {
  if (why.trim() === "" || why.length > LONGEST_REASON)
    throw new LedgerError(
      "invalid-input",
      `--why must give a reason, of at most ${LONGEST_REASON} characters`,
    );
}

/** A reason that named its subject would keep that name for good. */
export function warnIfRevealing(why: string, secrets: string[]): void {
  const words = new Set(why.split(/[\s"'(),;]+/).map((word) => word.replace(/[.:]$/, "")));
  if (secrets.some((secret) => words.has(secret) || (secret.length >= 8 && why.includes(secret))))
    warn("--why repeats the run's name or the label's value, and is logged for good");
}

export const asRefusal = (error: unknown): never => {
  throw hasCode(error, "forbidden") || hasCode(error, "needs-upgrade") || hasCode(error, "erased")
    ? new Refused(error.message)
    : error;
};
