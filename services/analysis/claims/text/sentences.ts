import { setOf } from "./tokens.js";

// Intl.Segmenter ends a sentence after "Dr." and "et al.", and takes quadratic time on Node 20.
const ABBREVIATIONS =
  setOf(`mr mrs ms dr prof st sr jr gen col lt sgt capt gov sen rep rev hon mt ft vs cf al fig
  figs eq vol pp approx ca est dept univ inc ltd corp co bros jan feb mar apr jun jul aug sep sept oct nov dec`);
const END = /[.!?…]["'”’)\]*_]{0,4}(?: ?\[[^[\]]{1,80}\](?:\([^\s)]{1,2000}\))?){0,8}(?= |$)|[。！？]/gu;
/** Text with no full stops is cut up, since comparing two sentences takes the product of their lengths. */
const PIECE = /\S.{0,1499}(?= |$)|\S{1,1500}/gsu;
const LOOK_BACK = 16;

function goesOn(text: string, stop: number, end: number): boolean {
  const next = text.slice(end + 1, end + 4);
  const word = /[\p{L}\d.]*$/u.exec(text.slice(Math.max(0, stop - LOOK_BACK), stop))?.[0] ?? "";
  if (/^\p{Ll}(?![\p{Lu}\d])/u.test(next)) return text[stop] !== "." || !/^\p{Ll}{5,}$/u.test(word);
  if (text[stop] !== "." || end > stop + 1) return false;
  if (/^no$/i.test(word)) return /^\d/.test(next);
  if (word === "ms") return false;
  const opensSentence = /^(?:The|A |In |It |Thi|We |He |She|But)/.test(next);
  if (/^(?:\p{Lu}|[vc]|(?:\p{L}\.)+\p{L})$/u.test(word)) return !opensSentence;
  return ABBREVIATIONS.has(word.toLowerCase());
}

/** Marks of citation after a full stop stay with the sentence before them. */
export function sentencesOf(paragraph: string): string[] {
  const text = paragraph.replace(/\s+/g, " ").trim();
  const sentences: string[] = [];
  let start = 0;
  for (const { 0: mark, index } of text.matchAll(END)) {
    const end = index + mark.length;
    if (goesOn(text, index, end)) continue;
    sentences.push(text.slice(start, end).trim());
    start = end;
  }
  return [...sentences, text.slice(start).trim()].flatMap((sentence) => sentence.match(PIECE) ?? []);
}
