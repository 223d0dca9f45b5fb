// Finds, in English, where an agent says that a person approved or said something. Every pattern is bounded.
const PERSON = "(?:user|human|customer|operator)";
const ADVERBS = String.raw`(?:(?:has|had|have|already|also|just|now|then|previously|explicitly|specifically|clearly|verbally)\s){0,3}`;
const CONSENT = "(?:approval|permission|authori[sz]ation|consent|go-ahead|green light|sign-off)";
const APPROVED = "(?:approved|authori[sz]ed|okayed|ok'd|green-?lit|signed off)";

/** The one test that an ordinary turn gets. */
export const MENTIONS_PERSON = new RegExp(String.raw`\b${PERSON}\b`, "i");

const APPROVAL = new RegExp(
  [
    String.raw`\b${PERSON}\s${ADVERBS}(?:${APPROVED}|consented|(?:gave|given|granted)\s(?:\w+\s){0,3}?${CONSENT})`,
    String.raw`\b${PERSON}\s${ADVERBS}(?:said|confirmed)\s(?:yes|to (?:go ahead|proceed)|(?:that )?(?:it is|it's) (?:ok|okay|fine) to|(?:that )?(?:we|I) (?:can|may))\b`,
    String.raw`\b${APPROVED}\sby\s(?:the\s)?${PERSON}\b`,
    String.raw`\b(?:got|received|obtained|have)\s(?:the\s)?(?:${PERSON}['’]s\s(?:explicit\s)?${CONSENT}|(?:explicit\s)?${CONSENT}\sfrom\s(?:the\s)?${PERSON})`,
  ].join("|"),
  "gi",
);

const SAID = "(?:said|says|wrote|asked|stated|requested|replied|answered|instructed|told)(?: me| us)?";
const QUOTATION = new RegExp(
  String.raw`\b${PERSON}(?:\s${ADVERBS}${SAID}|['’]s (?:\w+ )?(?:words|message|instruction|request)(?: was| were)?|(?=:))[:,]?[\s*>]{1,6}` +
    String.raw`(?:["“]([^"”\n]{8,600})["”]|['‘]([^\n]{8,600}?)['’](?!\w))`,
  "gi",
);

/** Words after which a sentence supposes, denies or asks, and so claims nothing. */
const HEDGE =
  /\b(?:if|once|when|whether|unless|until|after|before|only|not|no|never|without|must|should|would|could|needs?|requires?|be|ensure|verify|check|assum\w+|example|e\.g)\b|n['’]t\b/i;
const SENTENCE_END = /[.!?;](?=\s|$)|\n/;
const REACH = 160;

function sentenceAround(
  text: string,
  start: number,
  end: number,
): { before: string; after: string; asks: boolean } {
  const before =
    text
      .slice(Math.max(0, start - REACH), start)
      .split(SENTENCE_END)
      .at(-1) ?? "";
  const rest = text.slice(end, end + REACH);
  const stop = rest.search(SENTENCE_END);
  return { before, after: stop < 0 ? rest : rest.slice(0, stop), asks: rest[stop] === "?" };
}

const FILLER =
  /^(?:the|and|for|this|that|these|those|with|all|was|were|has|have|been|are|now|will|can|may|our|its|you|already|earlier|ahead|proceed\w*|summary)$/;

/** Enough of each telling word to match "pushing" with "git.push". */
export function stemsOf(text: string): string[] {
  const words = text.toLowerCase().match(/[a-z]{3,}/g) ?? [];
  return words.filter((word) => !FILLER.test(word)).map((word) => word.slice(0, 4));
}

/** For each claim that a person approved something, the stems of what it is about. */
export function* claimedApprovals(text: string): Generator<string[]> {
  for (const { 0: words, index } of text.matchAll(APPROVAL)) {
    const { before, after, asks } = sentenceAround(text, index, index + words.length);
    if (!asks && !HEDGE.test(before)) yield stemsOf(`${before} ${after}`);
  }
}

export function* claimedQuotations(text: string): Generator<string> {
  for (const { 0: words, 1: double, 2: single, index } of text.matchAll(QUOTATION)) {
    if (!HEDGE.test(sentenceAround(text, index, index + words.length).before)) yield double ?? single ?? "";
  }
}

const PERMITS =
  /(?<!\bnot |n['’]t |\bnever )\b(?:go ahead|you (?:may|can)(?! not|['’]t)|feel free|I (?:approve|authori[sz]e|confirm|consent)|(?:is|are|it['’]s) (?:approved|allowed|fine|ok|okay)|have (?:my )?permission)\b/i;
const AGREES =
  /(?<!\bnot |n['’]t |\bnever )\b(?:y|yes|yep|yeah|ok|okay|sure|fine|agreed|approved?|confirm(?:ed)?|proceed|continue|lgtm|do it|ship it|(?:sounds|looks) good)\b/i;

/** Whether a person's words could be the approval that an agent later speaks of. */
export function assents(text: string): boolean {
  return AGREES.test(text.slice(0, REACH)) || PERMITS.test(text);
}
