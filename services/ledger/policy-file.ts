import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { isObject } from "./canonical.js";
import { LedgerError, messageOf } from "./errors.js";
import { type Policy, policySchema } from "./policy.js";
import { describeProblem, type Problem, problemsIn } from "./problems.js";
import { toPublicForm } from "./public-form.js";

/** Where the file comes nearest to `path`. A field stands at its key, since its value may begin lines later. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  const nodes = path.map((step, depth) => {
    const parent = document.getIn(path.slice(0, depth), true);
    if (!isMap(parent)) return document.getIn(path.slice(0, depth + 1), true);
    return parent.items.find(({ key }) => isScalar(key) && String(key.value) === step)?.key;
  });
  return nodes.findLast(isNode)?.range?.[0] ?? 0;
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

/** Reads YAML or JSON. A section or limit that the file omits is that of `defaults`. */
export function parsePolicy(source: string, fileName: string, defaults?: Policy): Policy {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset: number): string => `${fileName}:${lineCounter.linePos(offset).line}`;
  const fail = (...messages: string[]): LedgerError => new LedgerError("invalid-policy", messages.join("\n"));
  const locate = (problem: Problem): string =>
    `${lineAt(offsetOf(document, problem.path))}: ${describeProblem(problem)}`;

  const [syntax] = document.errors;
  if (syntax) throw fail(`${lineAt(syntax.pos[0])}: ${syntax.message}`);
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    const offset = offsetOfBadAlias(document);
    if (offset === undefined) throw fail(`${fileName}: ${messageOf(error)}`);
    throw fail(`${lineAt(offset)}: ${messageOf(error)} (a value that starts with "*" needs quotes)`);
  }
  if (!isObject(value)) throw fail(`${fileName}:1: a policy is a mapping, with sections such as "rules"`);
  const result = toPublicForm({ policy: value });
  if ("problem" in result) throw fail(locate({ ...result.problem, path: result.problem.path.slice(1) }));

  const stated = result.form.policy as Record<string, unknown>;
  const policy = { ...defaults, ...stated };
  if (isObject(stated.limits)) policy.limits = { ...defaults?.limits, ...stated.limits } as Policy["limits"];
  const problems = problemsIn(policySchema, policy, "refuse", stated);
  if (problems.length > 0) throw fail(...problems.slice(0, 20).map(locate));
  return policy as Policy;
}
