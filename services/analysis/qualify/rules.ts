// The policy rule that would adopt an arm.
import { Document, visit } from "yaml";
import { defaultPolicy } from "../../io/bundled.js";
import type { Rule } from "../../ledger/policy.js";
import type { Plan } from "./plan.js";
import type { Switch } from "./run-facts.js";
import type { Contest } from "./verdict.js";

/** As narrow as the evidence: the shapes, senders, receivers and models that were tried. */
export function ruleFor({ group, direction }: Contest, { models }: Plan): Rule | undefined {
  if (!group.interface) return undefined;
  const switches = [...group.runs.values()].flat().flatMap((run) => run.switch ?? []);
  const tried = (field: keyof Switch, planned?: string): string | string[] | undefined => {
    const values = [...new Set(switches.flatMap((it) => it[field] ?? []))].sort();
    return values.length > 1 ? values : (values[0] ?? planned);
  };
  const pair = [models?.cheap, models?.strong];
  const [fromModel, toModel] =
    direction === "escalation" ? pair : direction === "downshift" ? pair.reverse() : [];
  // A direction that only a label states is not the one that the policy would see.
  const isSeen = switches.every((it) => it.direction === direction);
  const conditions = Object.entries({
    direction: isSeen ? direction : undefined,
    shape: tried("shape"),
    from: tried("from"),
    to: tried("to"),
    fromModel: tried("fromModel", fromModel),
    toModel: tried("toModel", toModel),
  }).filter(([, value]) => value !== undefined);
  return {
    name: ["qualified", group.name.slice(0, 100).toWellFormed(), direction].filter(Boolean).join("-"),
    ...(conditions.length > 0 && { when: Object.fromEntries(conditions) }),
    interface: group.interface,
  };
}

const ADVICE =
  " Not applied. Add the qualified rule at the top of your policy's rules. The rest are the default's.";
const UNSCOPED = ` Not applied. The runs name no sender, receiver or direction, so add a "when" that does.`;

/** A whole policy, so that it passes `handoff policy check`, and applying it loses no default rule. */
export function asPolicyFile(rules: Rule[]): string {
  const unscoped = rules.findIndex(({ when }) => !when);
  const all = unscoped < 0 ? [...rules, ...defaultPolicy().rules] : rules.slice(0, unscoped + 1);
  const document = new Document({ rules: all });
  document.commentBefore = unscoped < 0 ? ADVICE : UNSCOPED;
  visit(document, {
    Map(place, node, path) {
      const isQualified = typeof place === "number" && place < rules.length;
      node.flow = path.length > 1 && !isQualified;
    },
  });
  return document.toString({ lineWidth: 0 }).replace("\n\n", "\n").trimEnd();
}
