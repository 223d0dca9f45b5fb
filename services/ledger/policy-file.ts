import { isObject } from "./format/canonical.js";
import { toPublicForm } from "./format/public-form.js";
import { type Policy, policySchema } from "./policy.js";
import { problemsIn } from "./problems.js";
import { parseYamlFile } from "./yaml-file.js";

/** Reads YAML or JSON. A section or limit that the file omits is that of `defaults`. */
export function parsePolicy(source: string, fileName: string, defaults?: Policy): Policy {
  const { value, refusal } = parseYamlFile(source, fileName, "invalid-policy");
  if (!isObject(value))
    throw refusal([{ path: [], message: 'a policy is a mapping, with sections such as "rules"' }]);
  const result = toPublicForm({ policy: value });
  if ("problem" in result) throw refusal([{ ...result.problem, path: result.problem.path.slice(1) }]);

  const stated = result.form.policy as Record<string, unknown>;
  const policy = { ...defaults, ...stated };
  if (isObject(stated.limits)) policy.limits = { ...defaults?.limits, ...stated.limits } as Policy["limits"];
  const problems = problemsIn(policySchema, policy, "refuse", stated);
  if (problems.length > 0) throw refusal(problems);
  return policy as Policy;
}
