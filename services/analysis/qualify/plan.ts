// What an experiment will compare, as its author states it before the runs.
import { z } from "zod";
import { displayName, readText } from "../../io/text-file.js";
import { LedgerError } from "../../ledger/errors.js";
import { count, digest, INTERFACES, jsonValue, name, text } from "../../ledger/fields.js";
import { isObject } from "../../ledger/format/canonical.js";
import { describeProblem, type Problem, problemsIn } from "../../ledger/problems.js";
import { parseYamlFile } from "../../ledger/yaml-file.js";

const MOST_ARMS = 50;
const direction = z.enum(["escalation", "downshift", "lateral"]);

const arm = z.strictObject({
  name,
  interface: z.enum(INTERFACES).optional(),
  direction: z.union([direction, z.array(direction).min(1)]).optional(),
});

const task = z.strictObject({
  id: name,
  objective: text.optional(),
  difficulty: name.optional(),
  input: jsonValue.optional(),
  /** Of `objective` and `input`, which it stands for in the log. */
  digest: digest.optional(),
});

const planSchema = z.strictObject({
  experiment: name,
  baselines: z.strictObject({ cheap: name, strong: name }),
  control: name,
  arms: z.array(arm).min(1).max(MOST_ARMS),
  seed: z.int(),
  tasks: z.array(task).optional(),
  models: z.strictObject({ cheap: name, strong: name }).optional(),
  switchPoints: z.array(z.number().min(0)).min(1).optional(),
  budget: z.union([z.number().min(0), z.record(text, z.number().min(0))]).optional(),
  repeats: count.min(1).optional(),
});

export type Plan = z.infer<typeof planSchema>;
export type Task = z.infer<typeof task>;
/** A plan in which an arm or a task may be its bare name. */
export type PlanInput = Omit<Plan, "arms" | "tasks"> & {
  arms: (string | Plan["arms"][number])[];
  tasks?: (string | Task)[];
};

/** Labels are text, and YAML reads an unquoted `17` as a number. */
const asLabel = (value: unknown): unknown => (Number.isSafeInteger(value) ? String(value) : value);

function spelledOut(list: unknown, key: string): unknown {
  if (!Array.isArray(list)) return list;
  return list.map((item) => {
    const full = isObject(item) ? { ...item } : { [key]: item };
    for (const field of [key, "difficulty"]) if (field in full) full[field] = asLabel(full[field]);
    return full;
  });
}

function contradictions({ baselines, arms, tasks = [] }: Plan): Problem[] {
  const problems: Problem[] = [];
  if (baselines.cheap === baselines.strong)
    problems.push({ path: ["baselines", "strong"], message: "must differ from the cheap baseline" });
  arms.forEach((it, index) => {
    if (arms.find((first) => first.name === it.name)?.interface !== it.interface)
      problems.push({ path: ["arms", index], message: "has an earlier arm's name, with another interface" });
  });
  const seen = new Set<string>();
  tasks.forEach(({ id }, index) => {
    if (seen.has(id)) problems.push({ path: ["tasks", index], message: "has an earlier task's id" });
    seen.add(id);
  });
  return problems;
}

const refusalOfValue = (problems: Problem[]): LedgerError =>
  new LedgerError("invalid-input", `in the plan, ${problems.slice(0, 5).map(describeProblem).join("; ")}`);

export function checkPlan(value: unknown, refusal = refusalOfValue): Plan {
  if (!isObject(value))
    throw refusal([{ path: [], message: 'a plan is a mapping, with fields such as "experiment"' }]);
  const full = {
    ...value,
    experiment: asLabel(value.experiment),
    control: asLabel(value.control),
    arms: spelledOut(value.arms, "name"),
    tasks: spelledOut(value.tasks, "id"),
    switchPoints: typeof value.switchPoints === "number" ? [value.switchPoints] : value.switchPoints,
  };
  const problems = problemsIn(planSchema, full, "refuse");
  if (problems.length > 0) throw refusal(problems);
  const plan = planSchema.parse(full);
  const conflicts = contradictions(plan);
  if (conflicts.length > 0) throw refusal(conflicts);
  return plan;
}

export async function readPlan(file: string): Promise<Plan> {
  const { value, refusal } = parseYamlFile(await readText(file), displayName(file), "invalid-input");
  return checkPlan(value, refusal);
}
