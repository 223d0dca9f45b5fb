import { checkDraft } from "../../analysis/claims/check.js";
import { outline } from "../../analysis/claims/draft.js";
import type { Examined } from "../../analysis/claims/rules/rule.js";
import { mention } from "../../analysis/explain/mention.js";
import type { DraftDetail } from "../../console/answers.js";
import type { CheckedSentence } from "../../ledger/draft-check.js";
import type { Entry } from "../../ledger/entry.js";
import { OPERATOR } from "../../ledger/entry.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { draftContextIn } from "../../queries/draft-context.js";
import type { Story } from "./stories.js";

/** A check can take a second, and stands until its run has another finding, review, waiver or redaction. */
const checked = new WeakMap<Entry, { asOf: number; check: Omit<DraftDetail, "subject" | "events"> }>();
const BEARING: ReadonlySet<string> = new Set(["finding", "review", "flag.waived", "redaction"]);

const FILLER = /[\s>|]/;
const bare = (words: string): string => words.split(FILLER).join("");
const blank = (words: string): string => "\0".repeat(words.length);

/** Front matter, fenced code and comments, which claim nothing but may repeat a sentence that does. */
const UNREAD =
  /(?<![^\uFEFF])---\r?\n(?=[\w-]+:)[\s\S]{0,4000}?\n---$|^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|^ {0,3}<!--[\s\S]*?(?:-->|(?![\s\S]))/gm;

/** A heading often says what the sentence below it does, so it is blanked, by the checker's own idea of one. */
function withoutHeadings(whole: string, text: string): string {
  const pieces: string[] = [];
  let from = 0;
  for (const block of outline(text).blocks) {
    const sought = bare(block.text);
    const at = whole.indexOf(sought, from);
    if (at < 0) continue;
    pieces.push(whole.slice(from, at), block.kind === "heading" ? blank(sought) : sought);
    from = at + sought.length;
  }
  return pieces.join("") + whole.slice(from);
}

/** The checker gives sentences in order, with their white space and quotation marks (">") tidied. */
export function located(text: string, sentences: CheckedSentence[]): DraftDetail["sentences"] {
  const read = text.replace(UNREAD, blank);
  const places: number[] = [];
  for (let at = 0; at < read.length; at += 1) if (!FILLER.test(read.charAt(at))) places.push(at);
  const whole = withoutHeadings(bare(read), text);
  let from = 0;
  return sentences.map((sentence) => {
    const sought = bare(sentence.text);
    const at = whole.indexOf(sought, from);
    const [start, last] = [places[at], places[at + sought.length - 1]];
    if (start === undefined || last === undefined) return { ...sentence, span: undefined };
    from = at + sought.length;
    return { ...sentence, span: [start, last + 1] };
  });
}

function checkOf({ run, entries }: Story, entry: Entry, text: string) {
  const asOf = entries.findLast(({ type }) => BEARING.has(type))?.seq ?? 0;
  const known = checked.get(entry);
  if (known?.asOf === asOf) return known.check;
  const { findings, waivers } = draftContextIn(run, undefined, { run: run.id });
  const blocking: string[] = [];
  const watch = ({ raised }: Examined): void => {
    for (const { blocks, message } of raised) if (blocks) blocking.push(message);
  };
  const { verdict, sentences } = checkDraft(text, findings, watch, waivers);
  const named = new Set(sentences.flatMap((sentence) => sentence.findings));
  const check = {
    text,
    verdict,
    blocking,
    sentences: located(text, sentences),
    findings: findings
      .filter(({ id }) => named.has(id))
      .map(({ id, claim, status }) => ({ id, claim, status })),
  };
  checked.set(entry, { asOf, check });
  return check;
}

export function draftOf(story: Story, id: string): DraftDetail {
  const { run, entries } = story;
  const entry = run.entries.get(id);
  const draft = entry?.eventFor(OPERATOR);
  if (!entry || draft?.type !== "draft")
    throw new LedgerError("not-found", `run ${quote(run.id)} has no draft ${quote(id)}`);
  const concerns = (other: Entry): boolean => {
    const event = other.eventFor(OPERATOR);
    return (
      (event?.type === "review" && event.target === id) ||
      ((event?.type === "publication" || event?.type === "draft.checked") && event.draft === id)
    );
  };
  return {
    ...checkOf(story, entry, draft.text),
    subject: mention(entry),
    events: entries.filter(concerns).map(mention),
  };
}
