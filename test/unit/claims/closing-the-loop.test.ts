// What a draft leaves out, the edits that restore a caveat, and findings in YAML.
import { expect, test } from "vitest";
import { checkDraft } from "../../../services/analysis/claims/check.js";
import { parseFindings } from "../../../services/io/findings-file.js";
import { outcomesOf, wholeDrafts } from "../../bench/claims/whole-drafts.js";

const CLAIM = "The cache cut latency by 12%.";
const AGAINST = "Mobile clients saw no improvement.";

test("it lists the standing findings and the counterevidence that a draft leaves out", () => {
  const findings = [
    { id: "told", claim: CLAIM, counterevidence: AGAINST },
    { id: "twin", claim: CLAIM, counterevidence: "None found" },
    { id: "untold", claim: "Refunds tripled in March.", counterevidence: "The sample was one shop." },
    { id: "fallen", claim: "Prices rose.", status: "superseded" },
  ];
  const omitted = (draft) => checkDraft(draft, findings).omitted?.map((it) => `${it.finding} ${it.field}`);
  expect(omitted(`${CLAIM} [told]`)).toEqual([
    "told counterevidence",
    "untold claim",
    "untold counterevidence",
  ]);
  expect(
    omitted(`${CLAIM} ${AGAINST} Refunds tripled in March, but the sample was one shop.`),
  ).toBeUndefined();
  expect(checkDraft(`${CLAIM} ${AGAINST}`, findings).verdict).toBe("pass");
});

test.each([
  [
    { claim: CLAIM, scope: "Checkout pages" },
    `${CLAIM} [f1]`,
    "The cache cut latency by 12% (checkout pages). [f1]",
  ],
  [
    { claim: "The drug slowed tumours in mice." },
    "The drug slowed tumours [f1].",
    "The drug slowed tumours in mice [f1].",
  ],
  [
    { claim: "The drug relieved pain, but only at toxic doses." },
    "The drug relieved pain.",
    "The drug relieved pain, but only at toxic doses.",
  ],
  [
    { claim: "The index may reduce query time." },
    "The index reduces query time.",
    "It may be that the index reduces query time.",
  ],
  [{ claim: "Tea was linked to longer life." }, "Tea causes longer life.", "Tea was linked to longer life."],
  [
    { claim: "Acme will hire 90 welders.", uncertainty: "prediction" },
    "Acme will hire 90 welders.",
    "It is expected that Acme will hire 90 welders.",
  ],
  [
    { claim: CLAIM, scope: "EU shops", counterevidence: AGAINST, uncertainty: "estimate" },
    CLAIM,
    "It is estimated that the cache cut latency by 12% (EU shops). However, mobile clients saw no improvement.",
  ],
])("%j: the edits to %j mend it", (finding, draft, mended) => {
  const findings = [{ id: "f1", ...finding }];
  const [{ flags, edits }] = checkDraft(draft, findings).sentences;
  expect(edits).toHaveLength(flags.length);
  expect(edits.at(-1)).toMatchObject({ finding: "f1", text: mended });
  expect(checkDraft(mended, findings).verdict).toBe("pass");
});

const RECORD =
  'claim: "Sales rose."\nscope: 2.10\nuncertainty: Fact\nrequires_review: yes\ncounterevidence:\n';
const READ = { id: "f1", claim: "Sales rose.", scope: "2.10", uncertainty: "fact", requiresReview: true };
const asItem = `- ${RECORD.trim().replaceAll("\n", "\n  ")}\n`;

test.each([
  ["one record", RECORD],
  ["a list", asItem],
  ["a named list, with CRLF", `findings:\n${asItem}`.replaceAll("\n", "\r\n")],
  ["documents", `---\n${RECORD}---\n`],
  ["other spellings", RECORD.replace("claim", "Claim").replace("requires_review", "requiresReview")],
])("findings may be %s", (_, source) => {
  expect(parseFindings(source, "f.yaml")).toEqual([READ]);
});

test("a citation may have parts, and a finding may replace an earlier one", () => {
  const source =
    "claim: A\n---\nclaim: B\nsupersedes: f1\ncitation: { url: https://example.org, year: 2020 }";
  expect(parseFindings(source, "f.yaml")).toMatchObject([
    { id: "f1", status: "superseded" },
    { id: "f2", citation: "https://example.org; 2020" },
  ]);
});

test.each([
  ["- claim: A\n- claim: B\n  uncertainty: fact / estimate", /^f.yaml:3: .*uncertainty/],
  ["- claim: A\n- claim: B\n  scoep: EU", /^f.yaml:3: .*scoep.*scope/],
  ["claim: A\n---\nscope: EU", /^f.yaml:3: .*"claim" is required/],
  ["- claim: A\n- claim: [B]", /^f.yaml:2: .*claim/],
  ["- { id: a, claim: A }\n- { id: a, claim: B }", /^f.yaml:2: .*id/],
  ["claim: A\nRequires_Review: maybe", /^f.yaml:2: .*Requires_Review/],
  ["claim: A\n\nclaim: B", /^f.yaml:3: .*"claim".*list/],
  ["- claim: A\n- Just words", /^f.yaml:2: .*must be a finding/],
  ["# Nothing yet\n", /^f.yaml: it holds no finding/],
])("%j is refused with its line and field", (source, message) => {
  expect(() => parseFindings(source, "f.yaml")).toThrow(message);
});

test("on the whole drafts that it was tuned on, it errs on at most a sixth either way", () => {
  const rows = wholeDrafts("tuning").flatMap((it) => outcomesOf(it, checkDraft(it.draft, it.findings)));
  for (const faulty of [true, false]) {
    const own = rows.filter((it) => it.faulty === faulty);
    expect(own.filter(({ flagged }) => flagged !== faulty).length).toBeLessThanOrEqual(own.length / 6);
  }
});
