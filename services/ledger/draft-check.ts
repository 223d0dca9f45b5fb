// What a draft is checked against, and what the check gives. The check itself is in analysis/claims.
import type { EventOf } from "./events.js";
import type { DRAFT_VERDICTS } from "./fields.js";

export const FLAG_CODES = [
  "unsupported",
  "signal-corruption",
  "scope-inflation",
  "data-gap",
  "referential-drift",
  "citation-mismatch",
] as const;

/** Begins the id of each question that a check logs. */
export const ROUTED_PREFIX = "check-";

export type FlagCode = (typeof FLAG_CODES)[number];

export interface Flag {
  code: FlagCode;
  /** Names the finding and the words that differ, and any caveat to restore. */
  message: string;
  /** If the check was logged: what a waiver names. */
  id?: string;
}

export interface Waiver {
  flag: string;
  by: string;
  /** Absent if its audience leaves the reader out. */
  why?: string | undefined;
}

export interface Edit {
  finding: string;
  /** The words that it puts back. */
  restores: string;
  /** What to write in place of the sentence. It includes the sentence's earlier edits. */
  text: string;
}

export interface Omission {
  finding: string;
  /** A `claim` on which no sentence rests, or `counterevidence` that the draft never gives. */
  field: "claim" | "counterevidence";
  text: string;
}

export interface CheckedSentence {
  /** As the draft has it, with its Markdown, and with each run of white space as one space. */
  text: string;
  /** The ids of the findings behind it, the closest first. */
  findings: string[];
  flags: Flag[];
  /** The flags that a person has let stand. They do not count toward the verdict. */
  waived?: (Flag & Omit<Waiver, "flag">)[];
  edits?: Edit[];
  /** The model on whose word it passes, where the rules alone call it `unsupported`. */
  clearedBy?: string;
}

export interface DraftCheck {
  verdict: (typeof DRAFT_VERDICTS)[number];
  /** Only the sentences that claim something. */
  sentences: CheckedSentence[];
  /** What the draft leaves out of the findings that stand, if anything. It does not count toward the verdict. */
  omitted?: Omission[];
}

export interface DraftReport extends DraftCheck {
  run: string;
  /** The id of the `draft` event, or the name of a file. Null for text that has neither. */
  draft: string | null;
  /** If it was logged: the id of the `draft.checked` event. */
  check?: string;
  /** The findings in use that lack fields which the policy asks of a publication, if any. */
  incomplete?: Incomplete[];
  /** If the flags were routed: the questions that stand for them. */
  questions?: { id: string; to?: string | undefined; text: string }[];
}

export interface Incomplete {
  finding: string;
  lacks: string[];
}

/** A `finding` event will do, and so will a finding from an envelope. */
export interface Finding extends Partial<Omit<EventOf<"finding">, "id" | "claim">> {
  id: string;
  claim: string;
  status?: "unreviewed" | "verified" | "disputed" | "superseded" | undefined;
}

/** A run as one reader may see it. */
export interface DraftContext {
  /** `requiresReview` stays on a finding only until a person has passed it. */
  findings: Finding[];
  /** Empty unless they were asked for. */
  drafts: { id: string; text: string }[];
  /** These three are absent from a gateway of release 1. This one is the run's last `seq`. */
  seen?: number;
  waivers?: Waiver[];
  incomplete?: Incomplete[];
  /** The policy's first principal. */
  person?: string | undefined;
  /** The questions that earlier checks logged. */
  routed: { id: string; to?: string | undefined; answered: boolean }[];
}

export interface Addressees {
  /** By default whoever logged most of the findings. */
  research?: string | undefined;
  /** By default the policy's first principal. */
  person?: string | undefined;
}

export interface CheckOptions {
  /** Only findings that this actor may read count, and it asks the questions. */
  actor?: string | undefined;
  /** Logs each flagged sentence as an open question. */
  route?: boolean | Addressees | undefined;
  /** Logs the result as a `draft.checked` event. The draft must be a logged one, by its id or by its text. */
  log?: boolean | undefined;
  /** An ONNX entailment or embedding model: its name on Hugging Face, or a folder. */
  model?: string | undefined;
  /** A chat model behind an OpenAI-compatible address. */
  judge?: { url: string; model: string; key?: string | undefined } | undefined;
}
