// YAML or JSON that a person wrote, with the means to say on which line a field stands.
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseAllDocuments,
  parseDocument,
  visit,
} from "yaml";
import { type ErrorCode, LedgerError, messageOf } from "./errors.js";
import { describeProblem, type Problem } from "./problems.js";

const MOST_PROBLEMS = 20;

/** Where the file comes nearest to `path`. A field stands at its key, since its value may begin lines later. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  const nodes = path.map((step, depth) => {
    const parent = document.getIn(path.slice(0, depth), true);
    if (!isMap(parent)) return document.getIn(path.slice(0, depth + 1), true);
    return parent.items.find(({ key }) => isScalar(key) && String(key.value) === step)?.key;
  });
  return (nodes.findLast(isNode) ?? document.contents)?.range?.[0] ?? 0;
}

function offsetOfBadAlias(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) offset ??= alias.range?.[0];
    },
  });
  return offset;
}

export interface YamlFile {
  value: unknown;
  /** The error to throw for these problems, each with its file and line. */
  refusal(problems: Problem[]): LedgerError;
}

const OPTIONS = { prettyErrors: false, merge: true };

export function parseYamlFile(source: string, fileName: string, code: ErrorCode): YamlFile {
  const lineCounter = new LineCounter();
  return fileOf(parseDocument(source, { ...OPTIONS, lineCounter }), lineCounter, fileName, code);
}

/** Each document between `---` lines. Every scalar stays the text that was written, so `1.10` is not `1.1`. */
export function parseYamlTexts(source: string, fileName: string, code: ErrorCode): YamlFile[] {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(source, { ...OPTIONS, lineCounter, schema: "failsafe" });
  // Records that were pasted one under another read as one mapping with each key twice.
  for (const error of documents.flatMap(({ errors }) => errors).filter((it) => it.code === "DUPLICATE_KEY")) {
    const key = source.slice(error.pos[0], error.pos[0] + 100).split(":")[0];
    error.message = `field ${JSON.stringify(key)} is given twice; make several records a list, or part them with "---"`;
  }
  return documents.map((document) => fileOf(document, lineCounter, fileName, code));
}

function fileOf(document: Document, lineCounter: LineCounter, fileName: string, code: ErrorCode): YamlFile {
  const lineAt = (offset: number): string => `${fileName}:${lineCounter.linePos(offset).line}`;
  const locate = (problem: Problem): string =>
    `${lineAt(offsetOf(document, problem.path))}: ${describeProblem(problem)}`;
  const refusal = (problems: Problem[]): LedgerError =>
    new LedgerError(code, problems.slice(0, MOST_PROBLEMS).map(locate).join("\n"));

  const [syntax] = document.errors;
  if (syntax) throw new LedgerError(code, `${lineAt(syntax.pos[0])}: ${syntax.message}`);
  try {
    return { value: document.toJS(), refusal };
  } catch (error) {
    const offset = offsetOfBadAlias(document);
    if (offset === undefined) throw new LedgerError(code, `${fileName}: ${messageOf(error)}`);
    const hint = 'a value that starts with "*" needs quotes';
    throw new LedgerError(code, `${lineAt(offset)}: ${messageOf(error)} (${hint})`);
  }
}
