import { isNode, LineCounter, parseDocument } from "yaml";
import { isObject } from "./canonical.js";
import { LedgerError, messageOf } from "./errors.js";
import { type Policy, policySchema } from "./policy.js";
import { describeProblem, type Problem, problemsIn } from "./problems.js";
import { toPublicForm } from "./public-form.js";

/** Reads YAML or JSON. A section or limit that the file omits is that of `defaults`. */
export function parsePolicy(source: string, fileName: string, defaults?: Policy): Policy {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset: number): string => `${fileName}:${lineCounter.linePos(offset).line}`;
  const fail = (...messages: string[]): LedgerError => new LedgerError("invalid-policy", messages.join("\n"));
  const locate = (problem: Problem): string => {
    const nodes = problem.path.map((_, end) => document.getIn(problem.path.slice(0, end + 1), true));
    return `${lineAt(nodes.findLast(isNode)?.range?.[0] ?? 0)}: ${describeProblem(problem)}`;
  };

  const [syntax] = document.errors;
  if (syntax) throw fail(`${lineAt(syntax.pos[0])}: ${syntax.message}`);
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw fail(`${fileName}: ${messageOf(error)} (a value that starts with "*" needs quotes)`);
  }
  if (!isObject(value)) throw fail(`${fileName}:1: a policy is a mapping, with sections such as "rules"`);
  const result = toPublicForm({ policy: value });
  if ("problem" in result) throw fail(locate({ ...result.problem, path: result.problem.path.slice(1) }));

  const stated = result.form.policy as Record<string, unknown>;
  const policy = { ...defaults, ...stated };
  if (isObject(stated.limits)) policy.limits = { ...defaults?.limits, ...stated.limits } as Policy["limits"];
  const problems = problemsIn(policySchema, policy, "refuse");
  if (problems.length > 0) throw fail(...problems.slice(0, 20).map(locate));
  return policy as Policy;
}
