// Finds the sentences of a Markdown or plain draft that claim something.
import { Lexer, type Token, type Tokens } from "marked";
import { append } from "../../ledger/lists.js";
import { type Citation, takeCitations } from "./citations.js";
import { isConnecting } from "./connecting.js";
import { weigh } from "./support.js";
import { type Corroboration, corroborationIn } from "./text/corroboration.js";
import { sentencesOf } from "./text/sentences.js";
import type { Phrase, Reader, Term } from "./text/terms.js";

export interface Claim {
  /** As written. */
  text: string;
  /** Without markup and citations. */
  phrase: Phrase;
  citations: Citation[];
  corroboration: Corroboration | undefined;
  /** The sentences around it and its heading, where a caveat may stand. */
  nearby: Phrase[];
  /** The largest share of these terms that one sentence or heading holds, anywhere in the draft. */
  shareSaid(terms: Term[]): number;
  /** The number of headings before it. */
  section: number;
}

interface Block {
  kind: "heading" | "paragraph" | "item";
  text: string;
}

const NEARBY = 3;
const MOST_COMPARED = 20;
const DEFINITION = /^ {0,3}\[(\^[^\]\n]{1,80}|\d{1,4})\](?::[ \t]*|[ \t]+(?=[A-Z]|https?:))(\S[^\n]*)$/gm;
const REFERENCES = /^[*_]*(?:references?|sources?|bibliography|works cited|citations|footnotes)[*_:]*$/i;
const ENDS_SENTENCE = /[.!?。！？][^\p{L}]{0,8}$|[\])]$/u;

const withoutTags = (html: string): string =>
  html.replace(/<\/?[a-z][^<>]{0,500}(?<!:\/\/[^<>\s]{0,500})>|<\/?[a-z]+ [^<>]{0,500}>/gi, " ");

function* blocksIn(tokens: Token[], kind: Block["kind"]): Generator<Block> {
  for (const token of tokens) {
    if (token.type === "heading") yield { kind: "heading", text: token.text };
    else if (token.type === "paragraph" || token.type === "text") yield { kind, text: token.text };
    else if (token.type === "blockquote") yield* blocksIn(token.tokens ?? [], kind);
    else if (token.type === "list") {
      for (const item of (token as Tokens.List).items) yield* blocksIn(item.tokens, "item");
    } else if (token.type === "table") {
      for (const row of (token as Tokens.Table).rows)
        yield { kind: "item", text: row.map(({ text }) => text).join(" | ") };
    } else if (token.type === "html" && !/^\s*<(?:!--|pre|script|style|h\d)/i.test(token.text)) {
      yield { kind: "item", text: withoutTags(token.text) };
    } else if (token.type === "code" && token.codeBlockStyle === "indented") {
      // Plain text indents its paragraphs, and Markdown would take them for code.
      if (/^\s*\p{Lu}[^{}=]*[.!?]\s*$/u.test(token.text)) yield { kind, text: token.text };
    }
  }
}

/** A bold line, or in plain text a short line with no full stop above a paragraph. */
function actsAsHeading({ kind, text }: Block, next: Block | undefined): boolean {
  if (kind !== "paragraph") return kind === "heading";
  if (next && REFERENCES.test(text.trim())) return true;
  if (!next || text.length > 80 || /[\n%]/.test(text) || ENDS_SENTENCE.test(text)) return false;
  return (
    /^\*\*[^*]+\*\*$/.test(text) || (text.split(" ").length <= 8 && ENDS_SENTENCE.test(next.text.slice(-12)))
  );
}

function withoutMarkup(text: string): string {
  return withoutTags(text)
    .replace(/^(?:\[[ xX]\]|[•‣▪]) ?/, "")
    .replace(/^\*\*[^*\d]{1,40}(?::\*\*|\*\*:) /, "")
    .replace(/[*`]|~~|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|\\(?=\W)/gu, "")
    .replace(/&(?:amp|nbsp|quot|[lg]t|#\d{1,6});/g, " ")
    .trim();
}

export function outline(source: string): { blocks: Block[]; references: Map<string, string> } {
  const references = new Map<string, string>();
  const body = source
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^---\n(?=[\w-]+:)[\s\S]{0,4000}?\n---\n/, "")
    .replace(/^[•‣▪] /gm, "- ")
    // The lexer recurses for each level of nesting.
    .replace(/^[ \t]{24,}/gm, " ".repeat(24))
    .replace(/^(?:[ \t]{0,24}(?:>|[-*+] |\d{1,9}[.)] )){12,}/gm, "")
    .replace(DEFINITION, (line, label: string, target: string) => {
      // A pasted paragraph can begin with a footnote's mark too.
      if (!/^ *\[[^\]]*\]:|https?:|\b(?:19|20)\d\d\b/.test(line)) return line;
      references.set(label.toLowerCase(), target);
      return "";
    });
  const lexer = new Lexer();
  const found = [...blocksIn(lexer.blockTokens(body, []), "paragraph")];
  for (const [label, { href }] of Object.entries(lexer.tokens.links)) references.set(label, href);
  const blocks: Block[] = [];
  let listed: number | undefined;
  for (const [at, block] of found.entries()) {
    if (actsAsHeading(block, found[at + 1]) && (listed === undefined || block.kind === "heading")) {
      listed = REFERENCES.test(block.text.trim()) ? 0 : undefined;
      blocks.push({ kind: "heading", text: block.text });
    } else if (listed === undefined) blocks.push(block);
    else {
      for (const entry of block.text.split(/\n(?=\[\d)/)) {
        listed += 1;
        references.set(/^\[(\d+)\]/.exec(entry)?.[1] ?? `${listed}`, entry);
      }
    }
  }
  return { blocks, references };
}

function shareAmong(phrases: Phrase[]): Claim["shareSaid"] {
  const holding = new Map<string, Phrase[]>();
  for (const phrase of phrases) for (const key of phrase.keys) append(holding, key, phrase);
  return (terms) => {
    const candidates = new Set(
      terms.slice(0, MOST_COMPARED).flatMap(({ key }) => holding.get(key)?.slice(0, MOST_COMPARED) ?? []),
    );
    return (
      Math.max(0, ...Array.from(candidates, ({ keys }) => weigh(terms.filter(({ key }) => keys.has(key))))) /
      (weigh(terms) || 1)
    );
  };
}

export function claimsIn(source: string, reader: Reader, isFinding: (id: string) => boolean): Claim[] {
  const { blocks, references } = outline(source);
  const sections: { heading: Phrase[]; sentences: Omit<Claim, "nearby" | "shareSaid">[] }[] = [
    { heading: [], sentences: [] },
  ];
  for (const block of blocks) {
    if (block.kind === "heading") {
      sections.push({ heading: [reader.read(withoutMarkup(block.text))], sentences: [] });
      continue;
    }
    for (const text of sentencesOf(block.text)) {
      const { rest, citations } = takeCitations(text, references, isFinding);
      const prose = withoutMarkup(rest);
      const corroboration = corroborationIn(prose);
      // Those words are checked against the count of sources, and no finding need repeat them.
      const phrase = { ...reader.read(prose.replace(corroboration?.words ?? "", "")), text: prose };
      sections.at(-1)?.sentences.push({ text, phrase, citations, corroboration, section: sections.length });
    }
  }
  const shareSaid = shareAmong(
    sections.flatMap(({ heading, sentences }) => [...heading, ...sentences.map((it) => it.phrase)]),
  );
  return sections.flatMap(({ heading, sentences }) =>
    sentences.flatMap((sentence, at) => {
      if (isConnecting(sentence.phrase) && !sentence.corroboration) return [];
      const around = sentences.slice(Math.max(0, at - NEARBY), at + NEARBY + 1);
      return [{ ...sentence, shareSaid, nearby: [...heading, ...around.map(({ phrase }) => phrase)] }];
    }),
  );
}
