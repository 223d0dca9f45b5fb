import type { Rule } from "../../../ledger/policy.js";
import type { HandoffDetail } from "../../answers.js";
import { number, plural } from "../../format.js";
import { Card, Facts } from "../../parts/layout.js";

const PHRASES: Record<string, string> = {
  has: "the sender logged",
  lacks: "the sender logged no",
  from: "the sender is",
  to: "the receiver is",
  fromModel: "the sender's model is",
  toModel: "the receiver's model is",
};

function conditionOf({ when = {} }: Rule): string {
  const { labels = {}, implicit, ...tests } = when;
  const clauses = [
    ...Object.entries(tests).map(
      ([test, value]) => `${PHRASES[test] ?? `the ${test} is`} ${[value].flat().join(" or ")}`,
    ),
    ...(implicit === undefined ? [] : [`the request is ${implicit ? "" : "not "}implicit`]),
    ...Object.entries(labels).map(([name, value]) => `the label ${name} is ${value}`),
  ];
  return clauses.join(", and ") || "no earlier rule matches";
}

export function RuleCard({ policy: { rules, chosen, digest } }: { policy: HandoffDetail["policy"] }) {
  const index = rules.findIndex(({ name }) => name === chosen);
  const rule = rules[index];
  return (
    <Card title="Rule" note={rule && `${index + 1} of ${rules.length}; the first match counts`}>
      <div class="body">
        <Facts
          of={[
            ["name", <strong>{chosen}</strong>],
            ["when", rule ? conditionOf(rule) : "The policy in force has no such rule."],
            ["interface", rule?.interface],
            ["requires", [rule?.require ?? []].flat().join(", ")],
            ["budget", rule?.budget && `${number(rule.budget)} tokens`],
            ["policy", <code title={digest}>{digest.slice(0, 23)}…</code>],
          ]}
        />
        {index > 0 && (
          <details>
            <summary>{plural(index, "earlier rule")}</summary>
            <Facts of={rules.slice(0, index).map((it) => [it.name, conditionOf(it)])} />
          </details>
        )}
      </div>
    </Card>
  );
}
