import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DIRECTIONS, INTERFACES, REASONS, SHAPES } from "../../services/ledger/fields.js";
import { FAMILY_OF } from "../../services/ledger/violation.js";
import { judge } from "../oracle/index.js";
import * as make from "../support/histories.js";
import { accountsOf } from "../support/oracle-comparison.js";
import { randomRunOf } from "../support/random-runs.js";
import { scenarios } from "../support/scenarios.js";

/** The formats of the random policies. A run may start with any of them and change on the way. */
const FORMATS = [1, 2];

const settings = { seed: Number(process.env.SEED ?? 20260302), numRuns: Number(process.env.RUNS ?? 500) };

/** The policy under which the scenarios were worked out. */
const POLICY = {
  principals: [{ id: "user" }],
  people: ["customer"],
  grants: [],
  models: [
    { match: "*haiku*", tier: 1, window: 200_000 },
    { match: "*sonnet*", tier: 2, window: 200_000 },
    { match: "*opus*", tier: 3, window: 200_000 },
  ],
  agents: {},
  limits: { depth: 5, handoffs: 200, repeats: 3 },
  rules: [
    ["return", { shape: "return" }, "typed"],
    ["continuation", { shape: "continuation" }, "compact-pre"],
    ["shared-workspace", { direction: "escalation", labels: { workspace: "shared" } }, "observed"],
    ["nothing-durable", { lacks: ["artifact", "finding", "decision"] }, "raw"],
    ["subtask", { shape: "delegate" }, "typed"],
    ["downshift", { direction: "downshift" }, "raw"],
    ["escalation", { direction: "escalation", has: "artifact" }, "observed"],
    ["default", undefined, "typed"],
  ].map(([name, when, style]) => ({ name, when, interface: style })),
};

const adopt = (epoch, sections) => ({ type: "policy.adopted", epoch, policy: { ...POLICY, ...sections } });

function expectedFormOf({ code, rule, direction, interface: style, fates }) {
  if (code) return { refused: code };
  const lists = { included: [] };
  for (const [id, fate] of Object.entries(fates)) lists[fate] = [...(lists[fate] ?? []), id];
  const { included, ...withheld } = lists;
  return { rule, direction, interface: style, included, withheld };
}

/** The oracle's verdict in the form of a scenario's expected file. No case here comes near its budget. */
function verdictOn(records) {
  const { entries, violations } = judge(records, () => 1);
  const outcomes = entries.filter((it) => it.actor === "ledger");
  return { handoffs: Object.fromEntries(outcomes.map((it) => [it.handoff, expectedFormOf(it)])), violations };
}

test.each(scenarios)("the oracle gives what the scenario $name expects", ({ events, expected }) => {
  expect(verdictOn([adopt(1), ...events])).toEqual(expected);
});

describe("the oracle on format 2", () => {
  const violationsIn = (...records) => verdictOn(records).violations.map((it) => `${it.event}: ${it.code}`);
  const derived = (id, fields) => make.action(id, "a", { derived: true, ...fields });

  test("a policy of a lower format has no effect", () => {
    const found = violationsIn(
      adopt(1),
      make.start,
      derived("x"),
      adopt(2, { format: 2 }),
      adopt(3),
      derived("y"),
    );
    expect(found).toEqual(["x: no-authority", "null: unauthorised-change"]);
  });

  test("a derived action is judged by bans alone, unless it is governed", () => {
    const found = violationsIn(
      adopt(1, { format: 2, governed: ["pay/**"] }),
      make.start,
      make.constraint("ban", "user", { forbids: { action: "write", resource: ".env" } }),
      make.grant("once", "user", { maxUses: 1 }),
      derived("banned", { resource: ".env" }),
      derived("governed", { action: "pay/refund" }),
      derived("spends-nothing", { under: "once" }),
      make.action("spends", "a"),
      make.request("h", "a", "b"),
      make.accept("h", "b"),
      derived("after-handing-over"),
    );
    expect(found).toEqual(["banned: forbidden-action", "governed: no-authority"]);
  });

  test("a derived action that passes a ban by approval spends the approval", () => {
    const found = violationsIn(
      adopt(1, { format: 2 }),
      make.start,
      make.constraint("ask", "user", { forbids: { action: "write", resource: "**", unlessApproved: true } }),
      make.grant("approval", "user", { arguments: {}, maxUses: 1 }),
      derived("first", { under: "approval" }),
      derived("second", { under: "approval" }),
    );
    expect(found).toEqual(["second: spent-grant"]);
  });

  test.each([
    [1, ["second", "third", "fourth"]],
    [2, ["second", "fourth"]],
  ])("under format %i, a limit of one handoff refuses %j", (format, refused) => {
    const request = (id) => make.request(id, "a", "b");
    const { handoffs } = verdictOn([
      adopt(1, { format, limits: { ...POLICY.limits, handoffs: 1 } }),
      ...[make.start, request("first"), make.turn("by-agent", "a", { role: "user" }), request("second")],
      ...[make.turn("by-person", "customer", { role: "user" }), request("third"), request("fourth")],
    ]);
    expect(Object.keys(handoffs).filter((id) => handoffs[id].refused === "too-many-handoffs")).toEqual(
      refused,
    );
  });
});

/** The oracle never finds these. A code that the product gains must be modelled, or be added here. */
const NOT_MODELLED = [
  // Random runs have no limits of time. See supervision.test.ts.
  ...["early-expiry", "excess-attempt"],
  // Random runs are valid, and no checkpoint is signed over them.
  ...["unreadable-event", "history-rewritten"],
  // These blame the ledger, so one that the product reports is a disagreement.
  ...["unaccounted-item", "protected-item-withheld", "policy-mismatch", "false-reason", "envelope-mismatch"],
  // The rules on reviews decide nothing in a seal.
  ...["verification-theatre", "unreviewed-publication"],
  // It is modelled, and has random runs of its own in claims/publication-rules.test.ts.
  "unchecked-publication",
];

/** All but `run-too-large`, which takes 100,000 events. */
const REFUSALS = [
  ...["unknown-run", "run-finished", "not-yours", "no-delegation", "too-many-handoffs", "too-deep", "loop"],
  ...["policy-refused", "over-budget"],
];

const TO_REACH = Object.entries({
  reason: REASONS,
  interface: INTERFACES,
  direction: DIRECTIONS,
  shape: SHAPES,
  refusal: REFUSALS,
  violation: Object.keys(FAMILY_OF),
}).flatMap(([kind, values]) =>
  values.filter((it) => !NOT_MODELLED.includes(it)).map((it) => `${kind} ${it}`),
);

function reachedBy(events, { rows, violations }) {
  const seals = rows.filter((it) => it.type === "handoff.sealed");
  return [
    ...seals.flatMap((seal) => [
      ...Object.values(seal.fates).map((fate) => `reason ${fate}`),
      `interface ${seal.interface}`,
      `direction ${seal.direction}`,
      `shape ${events.find((it) => `ledger:${it.id}` === seal.id).shape}`,
    ]),
    ...rows.filter((it) => it.type === "handoff.refused").map(({ code }) => `refusal ${code}`),
    ...violations.map(({ code }) => `violation ${code}`),
  ];
}

test("the projector and the auditor agree with the oracle, on random runs that reach every outcome", async () => {
  const reached = new Set();
  await fc.assert(
    fc.asyncProperty(randomRunOf({ formats: FORMATS, withProblems: true }), async (events) => {
      const { found, due } = await accountsOf(events);
      expect(found).toEqual(due);
      for (const outcome of reachedBy(events, due)) reached.add(outcome);
    }),
    settings,
  );
  expect(TO_REACH.filter((it) => !reached.has(it))).toEqual([]);
});
