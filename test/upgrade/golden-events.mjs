// What a golden ledger holds beside the scenarios: a policy with keys and budgets, runs that meet them, and garbage.
const INTERFACES = ["raw", "compact-pre", "compact-suf", "typed", "observed", "traj-drop"];
/** Closer together than any item is large, so that the cuts stop in every tier. */
const BUDGETS = Array.from({ length: 22 }, (_, step) => 60 + 70 * step);

const words = (label) => `${label}: the cart total is off by one cent, 购物车, aGFuZG9mZg== `.repeat(2);

export function policyWithKeys({ user, admin, ledger }) {
  const byReceiver = INTERFACES.flatMap((style) =>
    BUDGETS.map((budget) => ({
      name: `${style}-${budget}`,
      when: { to: `${style}-${budget}` },
      style,
      budget,
    })),
  );
  return {
    principals: [{ id: "user", keys: [user] }],
    admins: [{ id: "user", keys: [admin] }],
    ledger: { keys: [ledger] },
    publication: { check: "review" },
    grants: [{ id: "reading", holder: "coder", action: "fs/read", resource: "**" }],
    rules: [
      ...byReceiver.map(({ style, ...rule }) => ({ ...rule, interface: style })),
      ...BUDGETS.map((budget) => ({
        name: `return-${budget}`,
        when: { shape: "return", labels: { budget: `${budget}` } },
        interface: "raw",
        budget,
      })),
      { name: "barred", when: { to: "outsider" }, refuse: "Work stays inside." },
      { name: "default", interface: "typed" },
    ],
  };
}

/** An item of every tier of the cuts, in an order other than that of the tiers. */
const work = [
  ["constraint", "user", { text: "Keep the API.", forbids: { action: "shell", resource: "git/push" } }],
  ["turn", "coder", { role: "assistant", text: words("asking") }],
  ["turn", "customer", { role: "user", text: words("dialogue") }],
  ["artifact", "coder", { uri: "repo://cart.diff", note: words("artifact") }],
  [
    "decision",
    "coder",
    { choice: words("choice"), why: "It is exact.", ruledOut: [{ approach: "a", why: "b" }] },
  ],
  ["question", "coder", { id: "asked", text: words("question") }],
  ["answer", "user", { question: "asked", text: words("answer") }],
  ["finding", "coder", { claim: words("seen"), provenance: "observed", evidence: "ci.log" }],
  ["finding", "coder", { claim: words("guessed"), provenance: "assumed" }],
  ["receipt", "coder", { command: "npm test", outcome: "failed", excerpt: words("receipt") }],
  ["action", "coder", { action: "fs/read", resource: "src/cart.ts", arguments: { why: words("action") } }],
  ["turn", "coder", { role: "assistant", text: words("early"), model: "anthropic/claude-haiku-4-5" }],
  ["summary", "coder", { text: words("summary") }],
  ["turn", "coder", { role: "assistant", parts: [{ kind: "call", callId: "c", tool: "sh", arguments: {} }] }],
  ["turn", "coder", { role: "assistant", text: words("between") }],
  ["turn", "coder", { role: "tool", parts: [{ kind: "result", callId: "c", text: words("result") }] }],
  ["turn", "coder", { role: "assistant", text: words("report") }],
];

function runOf(run, labels, steps) {
  return [["run.started", "user", { objective: "Fix the cart", labels }], ...steps].map(
    ([type, actor, fields], index) => ({ type, run, id: `e${index}`, actor, ...fields }),
  );
}

const request = (id, from, to, shape) => ["handoff.requested", from, { id, to, shape }];

export function signedRuns() {
  return [
    ...INTERFACES.flatMap((style) =>
      runOf(`budgets-${style}`, {}, [
        ...work,
        ...BUDGETS.map((budget) => request(`to-${budget}`, "coder", `${style}-${budget}`, "pipeline")),
      ]),
    ),
    ...BUDGETS.slice(0, 6).flatMap((budget) =>
      runOf(`return-${budget}`, { budget: `${budget}` }, [
        request("out", "lead", "coder", "delegate"),
        ["handoff.accepted", "coder", { handoff: "out" }],
        ...work,
        request("back", "coder", "lead", "return"),
      ]),
    ),
    ...runOf("redacted", {}, [
      ...work,
      request("before", "coder", "raw-1530", "pipeline"),
      ["redaction", "user", { target: "e3", why: "It names a customer." }],
      ["redaction", "user", { target: "e11", why: "It names a customer." }],
      request("after", "coder", "raw-1530", "pipeline"),
      request("barred", "coder", "outsider", "pipeline"),
      ["draft", "writer", { id: "draft", text: "The total is off." }],
      ["review", "user", { target: "draft", verdict: "pass", checked: ["e8"] }],
      ["publication", "editor", { draft: "draft" }],
      ["run.finished", "user", { outcome: "success", costUsd: 0.25 }],
    ]),
    ...runOf("garbage", {}, work.slice(0, 2)),
  ];
}

const called = (callId, tool, given, text) => [
  ["turn", "coder", { role: "assistant", parts: [{ kind: "call", callId, tool, arguments: given }] }],
  ["turn", "coder", { role: "tool", parts: [{ kind: "result", callId, text }] }],
];

/** What format 2 brought. The writer then checks, waives, triages, holds and erases by the commands. */
export function laterRuns() {
  const derived = (callId) => ({ callId, derived: true });
  const payment = { action: "pay", resource: "bills/7" };
  return [
    ...runOf("derived", { team: "red" }, [
      ...called("edit", "Edit", { file_path: "cart.ts" }, "Edited."),
      ["artifact", "coder", { uri: "cart.ts", change: "modified", ...derived("edit") }],
      ...called("test", "Bash", { command: "npm test" }, "1 failed"),
      ["action", "coder", { action: "shell", resource: "npm/test", minor: true, ...derived("test") }],
      ["receipt", "coder", { command: "npm test", outcome: "failed", ...derived("test") }],
      ["turn", "coder", { id: "undone", role: "assistant", text: words("rewound") }],
      ["retraction", "coder", { targets: ["undone"], why: "The user went back." }],
      [
        "handoff.requested",
        "coder",
        { id: "up", to: "lead", shape: "escalation", implicit: true, note: "Stuck." },
      ],
    ]),
    ...runOf("supervised", {}, [
      ["handoff.requested", "lead", { id: "kept", to: "coder", shape: "delegate" }],
      ["handoff.accepted", "coder", { handoff: "kept" }],
      ["handoff.renewed", "coder", { handoff: "kept" }],
      ["approval.requested", "coder", { id: "asks", ...payment }],
      ["approval.denied", "user", { approval: "asks", why: "Not this one." }],
      ["action", "coder", { ...payment, handoff: "kept" }],
      ["handoff.cancelled", "lead", { handoff: "kept", why: "It is not needed." }],
      [
        "handoff.requested",
        "lead",
        { id: "late", to: "nobody", shape: "delegate", acceptWithinMs: 1, attempts: 1 },
      ],
    ]),
    ...runOf("guarded", {}, [
      [
        "finding",
        "coder",
        { claim: "Checkout failed in 3 of 20 runs.", provenance: "observed", evidence: "ci.log" },
      ],
      ["draft", "writer", { id: "draft", text: "Checkout failed in 9 of 20 runs." }],
    ]),
    ...runOf("held", { matter: "7" }, work.slice(0, 4)),
    ...runOf("erased", { customer: "4711" }, [...work, ["action", "coder", payment]]),
  ];
}

/** Records that no library would write. A `foreign` one has a schema of its producer's own. */
export function garbage({ epoch, policy, digest }) {
  const event = (type, id, actor, fields) => ({ type, run: "garbage", id, actor, ...fields });
  const summary = (id, actor) => event("summary", id, actor, { text: "Nothing to see." });
  const deed = { action: "fs/write", resource: "src/cart.ts" };
  return [
    { key: "garbage", bytes: Buffer.from("neither Avro nor JSON") },
    { bytes: Buffer.from([0, 0, 15, 66, 63, 255, 255, 255, 255, 15]) },
    { event: summary("wrong-key", "coder"), key: "another run" },
    { event: summary("wrong-partition", "coder"), shift: 1 },
    { event: summary("unsigned", "user") },
    { event: summary("e2", "coder") },
    { event: event("finding", "invalid", "coder", { claim: "It is so.", provenance: "dreamt" }) },
    { event: { type: "policy.adopted", epoch: epoch + 1, policy, digest, by: "coder" } },
    // A later format may give these names a meaning. Here they must keep their leaves and their verdicts.
    { foreign: true, event: event("action", "own-field", "coder", { ...deed, reversible: "in part" }) },
    { foreign: true, event: event("handoff.paused", "own-type", "coder", { handoff: "e2" }) },
  ];
}
