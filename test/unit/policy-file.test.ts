import { expect, test } from "vitest";
import { defaultPolicy } from "../../services/io/bundled.js";
import { parsePolicy } from "../../services/ledger/policy-file.js";

const read = (...lines) => parsePolicy(lines.join("\n"), "p.yaml", defaultPolicy());
const rule = (...lines) => [
  "rules:",
  "  - name: first",
  ...lines.map((it) => `    ${it}`),
  "  - { name: last, interface: raw }",
];

test("omitted sections and limits are the default's", () => {
  const policy = read("people: [guest]", "limits: { depth: 2 }");
  expect(policy).toEqual({
    ...defaultPolicy(),
    people: ["guest"],
    limits: { depth: 2, handoffs: 200, repeats: 3 },
  });
});

test.each([
  [rule("interface: typd"), /^p.yaml:3: field "rules\[0\].interface".*did you mean "typed"/],
  [rule("interface: raw", "when:", "  shap: return"), /^p.yaml:5: field "rules\[0\].when.shap".*"shape"/],
  [rule("interface: raw", "when: { has: [finding, artefact] }"), /^p.yaml:4: .*when.has.*"artifact"/],
  [rule("interface: raw", "budget: 0"), /^p.yaml:4: field "rules\[0\].budget" must be at least 1/],
  [rule("interface: raw", "refuse: No"), /^p.yaml:2: field "rules\[0\]" needs either/],
  [
    ["people: []", "rulez:", "  # a comment", "  - name: x"],
    /^p.yaml:2: field "rulez".*not known; did you mean "rules"/,
  ],
  [["people: []", "limits:", "  dept: 2"], /^p.yaml:3: field "limits.dept".*did you mean "depth"/],
  [
    ["rules: [{ name: x, when: { shape: return }, interface: raw }]"],
    /^p.yaml:1: field "rules" must end with/,
  ],
  [
    ["grants:", "  - { id: g, holder: a, action: read }"],
    /^p.yaml:2: field "grants\[0\].resource" is required/,
  ],
  [["people: []", "limits: { depth: .inf }"], /^p.yaml:2: field "limits.depth"/],
  [["people: []", "people: []"], /^p.yaml:2: .*unique/],
  [["people: []", "limits: { depth: 1"], /^p.yaml:2: /],
  [["models:", "  - match: *opus*"], /^p.yaml:2: .*needs quotes/],
  [["- a list"], /^p.yaml:1: a policy is a mapping/],
  [[""], /^p.yaml:1: a policy is a mapping/],
])("case %#: the error names file, line and field", (lines, message) => {
  expect(() => read(...lines)).toThrow(message);
});

test("all errors are given at once, under one code", () => {
  expect(() => read("people: 1", "agents: []")).toThrow(
    expect.objectContaining({ code: "invalid-policy", message: expect.stringMatching(/:1: .*\n.*:2: /) }),
  );
});
