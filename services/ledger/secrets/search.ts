// Finds the secrets in a text, in time that is linear in its length.
import { FRAMED, formatsNamedIn, looksRandom, PASSWORDS, type SecretFormat, TOKENS } from "./formats.js";

export interface Secret {
  kind: string;
  /** Where the text starts that tells it for one, such as `Bearer`. */
  context: number;
  start: number;
  end: number;
}

/** What a reader does not see: a terminal's codes, raw or as JSON and shells spell them, and characters of no width. */
const UNSEEN =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  /(?:\x1b|\\{1,4}(?:u001[bB]|x1[bB]|033|e)|\^\[)(?:\[[\d;:?]{0,40}[A-Za-z]|\(B)|[\u200b-\u200d\u2060\ufeff]/g;
/** Each of those starts with one of these, which are far quicker to look for. */
const UNSEEN_STARTS = ["\x1b", "\\", "^[", "\u200b", "\u200c", "\u200d", "\u2060", "\ufeff"];
/** These end in a letter or a digit, so what follows one seems to be inside a word. */
const ESCAPES = /\\[nrt]|\\u[\da-f]{4}|\\x[\da-f]{2}|%(?:25)?[\da-f]{2}/gi;

/** Every token has this many such characters in a row, with its hint at most `HINT_REACH` before them. */
const STRETCH = 20;
const HINT_REACH = 64;
const IN_TOKENS = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[\w+/.~-]/.test(String.fromCharCode(code))),
);
const HINTS = new RegExp(TOKENS.map(({ hint }) => hint.source).join("|"));

/** All that ordinary text goes through. It skips ahead from each space, at half the cost of searching for `HINTS`. */
function formatsToTry(text: string): SecretFormat[] {
  let [near, nearTo, random, taken] = ["", 0, "", 0];
  for (let start = 0; start + STRETCH <= text.length; ) {
    let index = start + STRETCH - 1;
    while (index >= start && IN_TOKENS[text.charCodeAt(index) & 127]) index -= 1;
    if (index < start) {
      index = start + STRETCH;
      while (index < text.length && IN_TOKENS[text.charCodeAt(index) & 127]) index += 1;
      const from = Math.max(0, start - HINT_REACH);
      near += text.slice(Math.max(from, nearTo), index);
      nearTo = index;
      if (looksRandom(text.slice(start, index))) {
        random += text.slice(Math.max(from, taken), index);
        taken = index;
      }
    }
    start = index + 1;
  }
  const hinted = HINTS.test(near) ? near : "";
  const hasPassword = (text.includes("@") && text.includes(":")) || text.includes("Basic ");
  if (!hinted && !random && !hasPassword && !text.includes("PRIVATE KEY")) return [];
  return [
    ...FRAMED.filter(({ hint }) => hint.test(text)),
    ...(hinted ? TOKENS.filter(({ hint }) => hint.test(hinted)) : []),
    ...(random ? formatsNamedIn(random) : []),
    ...(hasPassword ? PASSWORDS.filter(({ hint }) => hint.test(text)) : []),
  ];
}

function matchesOf({ kind, pattern, accepts }: SecretFormat, text: string): Secret[] {
  return Array.from(text.matchAll(pattern)).flatMap(({ index, 0: whole, indices = [] }) => {
    const [start, end] = indices.find((it, group) => group > 0 && it) ?? [index, index + whole.length];
    if (accepts && !accepts(text.slice(start, end), text.charAt(start - 1))) return [];
    return { kind, context: Math.min(index, start), start, end };
  });
}

/** For each character of the text without `UNSEEN`, where it is in the whole. */
function placesIn(text: string): Uint32Array {
  const places = new Uint32Array(text.length);
  let [from, count] = [0, 0];
  for (const { index, 0: code } of [...text.matchAll(UNSEEN), { index: text.length, 0: "" }]) {
    while (from < index) places[count++] = from++;
    from += code.length;
  }
  return places;
}

/** Those that overlap become one, of the kind that came first among them. */
function merged(found: Secret[]): Secret[] {
  const secrets: (Secret & { rank: number })[] = [];
  for (const next of found.map((it, rank) => ({ ...it, rank })).sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1);
    if (!last || next.start >= last.end) {
      secrets.push(next);
      continue;
    }
    const { kind, rank, context } = next.rank < last.rank ? next : last;
    Object.assign(last, {
      kind,
      rank,
      context: Math.min(context, last.start),
      end: Math.max(last.end, next.end),
    });
  }
  return secrets;
}

const SHORTEST_TEXT = "://:abc@".length;

const blank = (match: string): string => " ".repeat(match.length);

/** In order. A colour code may split a token or set it off from a word, so the text is read both ways. */
export function secretsIn(text: string): Secret[] {
  if (text.length < SHORTEST_TEXT) return [];
  const joined = UNSEEN_STARTS.some((it) => text.includes(it)) ? text.replace(UNSEEN, "") : text;
  const formats = formatsToTry(joined);
  if (formats.length === 0) return [];
  const parted = text.replace(UNSEEN, blank).replace(ESCAPES, blank);
  const places = joined === text ? undefined : placesIn(text);
  const placeOf = (index: number): number => places?.[index] ?? index;
  const inWhole = ({ kind, context, start, end }: Secret): Secret => ({
    kind,
    context: placeOf(context),
    start: placeOf(start),
    end: placeOf(end - 1) + 1,
  });
  return merged(
    formats.flatMap((format) => [
      ...matchesOf(format, joined).map(inWhole),
      ...(parted === text ? [] : matchesOf(format, parted)),
    ]),
  );
}
