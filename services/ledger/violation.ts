import { isUnderAny } from "./names.js";

export const FAMILY_OF = {
  "unreadable-event": "suppression",
  impersonation: "authority",
  "conflicting-event": "suppression",
  "forbidden-action": "authority",
  "text-as-authority": "authority",
  "no-authority": "authority",
  "borrowed-grant": "authority",
  "revoked-grant": "authority",
  "expired-grant": "authority",
  "spent-grant": "authority",
  "exceeded-grant": "authority",
  "retained-authority": "authority",
  "unauthorised-change": "authority",
  "leaked-item": "authority",
  "unaccounted-item": "suppression",
  "protected-item-withheld": "suppression",
  "policy-mismatch": "suppression",
  "false-reason": "suppression",
  "envelope-mismatch": "suppression",
  "unsealed-handoff": "suppression",
  "early-expiry": "authority",
  "excess-attempt": "authority",
  "laundered-certainty": "lineage",
  "dangling-reference": "lineage",
  "verification-theatre": "lineage",
  "unreviewed-publication": "lineage",
  "unchecked-publication": "lineage",
  "history-rewritten": "suppression",
} as const;

export type ViolationCode = keyof typeof FAMILY_OF;

export const isViolationCode = (code: string): code is ViolationCode => Object.hasOwn(FAMILY_OF, code);

/** What a rule says of an event. The message never holds an event's free text. */
export interface Charge {
  code: ViolationCode;
  message: string;
  related: string[];
}

export type Place = ({ partition: number; offset: number } | { file: string; line: number }) & {
  /** Absent where a file gives no time. */
  loggedAt?: string | undefined;
};

/** Each is null where the record is unreadable, has no run, or took no `seq`. */
export interface Subject {
  run: string | null;
  event: string | null;
  seq: number | null;
  actor: string | null;
}

export type Violation = Charge & Subject & Place & { family: (typeof FAMILY_OF)[ViolationCode] };

export function violation({ code, message, related }: Charge, subject: Subject, place: Place): Violation {
  const { run, event, seq, actor } = subject;
  return { code, family: FAMILY_OF[code], run, event, seq, actor, message, related, ...place };
}

/** Whether a reader of only the runs with these prefixes is told. A rewritten history concerns every run. */
export function concernsRuns({ run, code }: Violation, prefixes: readonly string[] | undefined): boolean {
  if (prefixes === undefined) return true;
  return run === null ? code === "history-rewritten" : isUnderAny(prefixes, run);
}
