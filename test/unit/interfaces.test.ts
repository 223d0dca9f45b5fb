import { expect, test } from "vitest";
import { SHAPES } from "../../services/ledger/fields.js";
import {
  accept,
  action,
  always,
  answer,
  artifact,
  constraint,
  decision,
  decline,
  finding,
  grant,
  guess,
  play,
  question,
  receipt,
  redact,
  request,
  revoke,
  summary,
  turn,
  verdicts,
} from "../support/histories.js";

const history = [
  constraint("rule", "user"),
  grant("grant", "user", { holder: "b" }),
  question("question", "a"),
  answer("answer", "c", "question"),
  artifact("artifact", "c"),
  turn("asked", "c"),
  turn("said", "customer", { role: "user" }),
  turn("aside", "c", { role: "user" }),
  turn("t1", "a"),
  summary("theirs", "b"),
  turn("t2", "a"),
  summary("mine", "a"),
  turn("t3", "a"),
  finding("fact", "a"),
  guess("hunch", "a"),
  decision("plain", "a"),
  decision("ruling", "a", { ruledOut: [{ approach: "Retry", why: "It hides the fault." }] }),
  receipt("receipt", "a"),
  action("action", "user"),
];
const EVERYWHERE = "rule grant question answer artifact asked said";
const RECORDS = "fact hunch plain ruling receipt action";
const words = (text) => text.split(" ").filter(Boolean);

test.each([
  ["raw", `t1 t2 t3 ${RECORDS}`, { "other-thread": "aside theirs", interface: "mine" }],
  ["compact-pre", `mine t3 ${RECORDS}`, { "other-thread": "aside theirs", summarised: "t1 t2" }],
  [
    "compact-suf",
    `theirs t2 t3 ${RECORDS}`,
    { "other-thread": "aside", summarised: "t1", interface: "mine" },
  ],
  ["typed", RECORDS, { "other-thread": "aside theirs", interface: "t1 t2 mine t3" }],
  [
    "observed",
    "fact ruling receipt action",
    { "other-thread": "aside theirs", interface: "t1 t2 mine t3 hunch plain" },
  ],
  ["traj-drop", "", { "other-thread": "aside theirs", interface: `t1 t2 mine t3 ${RECORDS}` }],
])("%s", async (style, included, withheld) => {
  const { handoffs, lines, envelope } = play([...history, request("h", "a", "b")], always(style));
  expect(handoffs.h.included).toEqual(words(`${EVERYWHERE} ${included}`));
  expect(handoffs.h.withheld).toEqual(
    Object.fromEntries(Object.entries(withheld).map(([reason, ids]) => [reason, words(ids)])),
  );
  expect(envelope("h").advice.map(({ code }) => code)).not.toContain("no-summary");
  expect(await verdicts(lines)).toEqual([]);
});

test.each(["compact-pre", "compact-suf"])(
  "%s with no summary to read carries the turns and says so",
  (style) => {
    const { handoffs, envelope } = play(
      [turn("t", "a"), summary("s", "a", { audience: ["c"] }), request("h", "a", "b")],
      always(style),
    );
    expect(handoffs.h.included).toEqual(["t"]);
    expect(envelope("h").advice.map(({ code }) => code)).toContain("no-summary");
  },
);

test.each(SHAPES)("only a return carries the last turn and leaves out what is held: %s", (shape) => {
  const events = [
    constraint("rule", "b"),
    finding("old", "b"),
    request("d", "b", "a", "delegate"),
    turn("t1", "a"),
    turn("t2", "a"),
    request("h", "a", "b", shape),
  ];
  expect(play(events, always("typed")).handoffs.h.included).toEqual([
    "rule",
    shape === "return" ? "t2" : "old",
  ]);
});

const secret = (fields = {}) => finding("secret", "c", { audience: ["a"], ...fields });

test.each([
  ["redacted", "before restricted", [secret({ id: "x" }), redact("r", "user", "x")]],
  ["included", "redacted by an agent", [finding("x", "a"), redact("r", "a", "x")]],
  ["included", "restricted, but the receiver's own", [finding("x", "b#1", { audience: [] })]],
  ["included", "for the receiver's pool", [finding("x", "a", { audience: ["b"] })]],
  ["not-for-receiver", "for another worker", [finding("x", "a", { audience: ["b#2"] })]],
  [
    "not-for-receiver",
    "cites what cites a secret",
    [secret(), decision("d", "a", { basedOn: ["secret"] }), guess("x", "a", { basedOn: ["d"] })],
  ],
  [
    "not-for-receiver",
    "answers a private question",
    [question("q", "a", { audience: ["c"] }), answer("x", "c", "q")],
  ],
  ["not-for-receiver", "a summary after a secret", [secret(), summary("x", "a")]],
  [
    "not-for-receiver",
    "a summary after a second secret",
    [secret({ id: "first", audience: [] }), summary("s", "a"), secret(), summary("x", "a")],
  ],
  [
    "interface",
    "a summary after a secret that its author cannot read",
    [secret({ audience: [] }), summary("x", "a"), secret({ id: "later" })],
  ],
  ["superseded", "by its author", [guess("x", "a"), finding("f", "a", { supersedes: "x" })]],
  ["superseded", "by a principal", [guess("x", "a"), finding("f", "user", { supersedes: "x" })]],
  ["included", "contradicted by another", [guess("x", "a"), finding("f", "c", { supersedes: "x" })]],
  ["included", "superseded in secret", [guess("x", "c"), secret({ supersedes: "x" })]],
  ["superseded", "an older artifact", [artifact("x", "a"), artifact("y", "c")]],
  [
    "included",
    "an artifact whose successor is redacted",
    [artifact("x", "a"), artifact("y", "c"), redact("r", "user", "y")],
  ],
  ["superseded", "a lifted constraint", [constraint("x", "a"), revoke("r", "a", "x")]],
  ["superseded", "an invalid grant", [grant("x", "a", { holder: "b" })]],
  [
    "other-thread",
    "a turn two hops back that was not passed on",
    [turn("x", "c"), request("1", "c", "a"), request("2", "e", "a")],
  ],
  ["included", "an inherited turn", [turn("x", "e"), request("1", "e", "c"), request("2", "c", "a")]],
  [
    "other-thread",
    "a turn of a declined handoff",
    [turn("x", "c"), request("1", "c", "a"), decline("1", "a")],
  ],
  [
    "other-thread",
    "a turn that another worker took",
    [turn("x", "c"), request("1", "c", "a"), accept("1", "a#1")],
  ],
])("%s: %s", (fate, _, events) => {
  const { included, withheld } = play([...events, request("h", "a", "b#1")], always("raw")).handoffs.h;
  expect({ included, ...withheld }[fate]).toContain("x");
});

test("focus narrows records alone", () => {
  const { handoffs } = play(
    [...history, request("h", "a", "b", "pipeline", { focus: ["hunch"] })],
    always("raw"),
  );
  expect(handoffs.h.withheld["out-of-focus"]).toEqual(words("artifact fact plain ruling receipt action"));
});

test("a superseded decision is delivered, marked so", () => {
  const { envelope } = play([
    decision("old", "a"),
    decision("new", "a", { supersedes: "old" }),
    request("h", "a", "b"),
    decision("late", "a", { supersedes: "new" }),
  ]);
  expect(envelope("h").decisions.map((it) => it.supersededBy)).toEqual(["new", undefined]);
});

test("an omitted objective is inherited, and a return restores the receiver's", () => {
  const { envelope } = play([
    request("1", "a", "b"),
    request("2", "b", "c", "delegate", { objective: "Sub" }),
    request("3", "c", "d"),
    request("4", "d", "b", "return"),
  ]);
  expect(["1", "2", "3", "4"].map((id) => envelope(id).objective)).toEqual([
    "Fix the build",
    "Sub",
    "Sub",
    "Fix the build",
  ]);
});

test("the envelope shows the receiver's standing grants until they are revoked", () => {
  const grants = ["a", "b"].map((holder) => ({
    id: `for-${holder}`,
    holder,
    action: "read",
    resource: "**",
  }));
  const { envelope, outcome } = play(
    [request("1", "a", "b#1"), revoke("r", "user", "for-b"), request("2", "a", "b#1")],
    { grants },
  );
  expect(envelope("1").grants).toMatchObject([{ id: "for-b" }]);
  expect(outcome("1").included).toEqual([]);
  expect(envelope("2").grants).toEqual([]);
});
