// Prose that leads the reader and asserts nothing about the world.
import type { Phrase } from "./text/terms.js";
import { anyOf, listed } from "./text/tokens.js";
import { isLight, keyOf } from "./text/vocabulary.js";

const ABOUT_THE_TEXT = new Set(
  listed(`section chapter report memo note post article document draft summary summarise overview introduction
  conclusion conclude appendix table figure list detail point question answer topic subject matter story picture
  background context method below above next last finally follow rest discuss explain review cover examine explore
  turn look move return present outline read reader thank regards hello dear sincerely please let short brief briefly
  sum mean implication takeaway lesson catch caveat limitation caution care worth attention mind keep stand clear
  simple good bad news interesting surprise striking encouraging mixed closer deeper further future need step start
  stop end learn reason idea understand hope help helpful welcome feedback contact enough all everything emerge
  few together paint theme highlight big whole complicated obvious true right dive unpack break`).map(keyOf),
);
const TEXT =
  "(?:section|chapter|report|memo|note|post|article|document|draft|brief|summary|table|figure|list|appendix)s?";
const GUIDES =
  "(?:describe|discuss|explain|review|cover|examine|explore|summari[sz]e|outline|present|list|look|turn|consider|walk|set out|sets out|compare|move|return|begin|start|focus|introduce)";
const SIGNPOST = new RegExp(
  `^(?:(?:first|second|next|now|then|finally|so|below|here|with that in mind|in (?:this|the \\w+) ${TEXT}),? ){0,2}${
    anyOf(`let['’]s, let (?:us|me), (?:we|i)(?:['’]ll| will| shall)?(?: now| next| first| then)? ${GUIDES},
      (?:this|the (?:rest of this|following|next|last)|the) ${TEXT}(?: below| above)?(?: will)? ${GUIDES}s?,
      (?:here|below) (?:is|are), here['’]s, what follows, see, read on, please, thanks?, dear, (?:now|turning) to,
      for (?:more|further|details), (?:we|i) (?:recommend|propose|hope|should|would like), (?:more|further) (?:research|work|study)`)
      .source
  }`,
  "i",
);
const ASSERTS = /\b(?:that|because|which|why|since)\b|: \S/i;

export function isConnecting({ text, terms }: Phrase): boolean {
  if (/\?["'”’)]?$/.test(text)) return true;
  // Small counts number the parts of the text: "three points", "section 2".
  const isFigure = terms.some(
    ({ quantity }) => quantity && !(/^(?:count|ordinal)$/.test(quantity.dimension) && quantity.value <= 10),
  );
  if (isFigure) return false;
  if (SIGNPOST.test(text) && !ASSERTS.test(text.replace(/^with that/i, ""))) return true;
  const telling = terms.filter(
    ({ key, kind }) => kind !== "quantity" && !isLight(key) && !ABOUT_THE_TEXT.has(key),
  );
  return telling.length <= (text.endsWith(":") ? 2 : 0);
}
