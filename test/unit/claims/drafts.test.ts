import fc from "fast-check";
import { expect, test } from "vitest";
import { checkDraft } from "../../../services/analysis/claims/check.js";

const FINDINGS = [
  {
    id: "errors",
    claim: "The payment API returned errors for 47 minutes on 12 June 2025.",
    evidence: "Pager timeline, 14:03 to 14:50 UTC",
  },
  { id: "cause", claim: "An expired TLS certificate on the gateway caused the outage." },
  { id: "orders", claim: "About 3,200 orders failed during the outage.", uncertainty: "estimate" },
  { id: "alert", claim: "No alert fired before the certificate expired." },
  { id: "refund", claim: "Support refunded $18,400 to affected customers." },
  { id: "renew", claim: "Certificates now renew automatically every 60 days." },
  {
    id: "tickets",
    claim: "Ticket volume doubled that afternoon.",
    scope: "EU help desk",
    counterevidence: "none found",
  },
];

const REPORT = `---
title: Incident review
---
# Why 90% of payments failed

This report summarises the incident. Here is what we learned:

On June 12, 2025, the payment API was returning errors for forty-seven minutes. The outage was caused by an
expired TLS certificate on the \`gateway\`. But there is more to the story.

**Impact**

- Roughly 3,200 orders failed.
- **Refunds:** affected customers were refunded $18,400 by support.
- At the EU help desk, ticket volume was twice as high that afternoon.

\`\`\`sh
echo "Revenue grew 900% on Mars."
\`\`\`

    const invented = 42;

<!-- The moon is cheese. -->

Could we have seen it coming? No alerts fired before the certificate expired. Let's turn to the fix.

| Change | Interval |
|---|---|
| Automatic certificate renewal | 60 days |

We recommend reading the appendix. Thanks for reading!
`;

test("a faithful report passes, and only its claims are listed", () => {
  const { verdict, sentences } = checkDraft(REPORT, FINDINGS);
  expect(sentences.filter(({ flags }) => flags.length > 0)).toEqual([]);
  expect(verdict).toBe("pass");
  expect(sentences.map(({ findings }) => findings)).toEqual(
    ["errors", "cause", "orders", "refund", "tickets", "alert", "renew"].map((id) => [id]),
  );
  expect(sentences[1].text).toBe("The outage was caused by an expired TLS certificate on the `gateway`.");
});

test("a byte order mark and CRLF change nothing", () => {
  expect(checkDraft(`\uFEFF${REPORT.replaceAll("\n", "\r\n")}`, FINDINGS)).toEqual(
    checkDraft(REPORT, FINDINGS),
  );
});

test.each([
  "> Hackers stole the customer database.",
  "1. Hackers stole the customer database",
  "• Hackers stole the customer database",
  "Hackers stole the customer database",
  "    Hackers stole the customer database.",
  "<p>Hackers stole the customer database.</p>",
  "| What |\n|---|\n| Hackers stole the customer database |",
  "This report explains that hackers stole the customer database.",
  "Here is the result: hackers stole the customer database.",
  "## Sources\n\n1. https://example.org\n\n## Afterword\n\nHackers stole the customer database.",
  "Хакеры украли базу данных.",
])("a claim cannot hide in %j", (draft) => {
  expect(checkDraft(draft, FINDINGS).sentences).toMatchObject([{ flags: [{ code: "unsupported" }] }]);
});

test("abbreviations and decimals end no sentence", () => {
  const sentences = [
    "Dr. Osei et al. measured 3.5 kg in the U.S. in Jan. 2020.",
    "The call took 40 ms.",
    "Nobody complained.",
  ];
  expect(checkDraft(sentences.join(" "), []).sentences.map(({ text }) => text)).toEqual(sentences);
});

test("a sentence may sum up many findings, but not be pieced together from their words", () => {
  const all =
    "An expired TLS certificate caused the outage, no alert fired, about 3,200 orders failed, support refunded $18,400, and certificates now renew automatically.";
  expect(checkDraft(all, FINDINGS)).toMatchObject({
    verdict: "pass",
    sentences: [{ findings: { length: 5 } }],
  });
  expect(checkDraft("The gateway refunded payment tickets automatically.", FINDINGS).verdict).toBe("review");
});

test("other languages are compared by their words and numbers", () => {
  const findings = [{ id: "zh", claim: "延迟下降了12%。" }];
  expect(checkDraft("延迟下降了12%。", findings).verdict).toBe("pass");
  expect(checkDraft("延迟下降了21%。", findings).verdict).toBe("block");
});

test("any text is checked without an error, and the verdict follows from the flags", () => {
  const piece = fc.constantFrom(
    ..."12 % $ not one half May in of - . , [1] [errors] ( ) # | ` \n \n\n > Acme orders failed constructor __proto__ 1e999 \ud800".split(
      " ",
    ),
  );
  const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(" "));
  fc.assert(
    fc.property(text, text, (draft, claim) => {
      const { verdict, sentences } = checkDraft(draft, [
        ...FINDINGS,
        { id: "x", claim, scope: claim, citation: claim },
      ]);
      expect(verdict === "pass").toBe(sentences.every(({ flags }) => flags.length === 0));
    }),
    { seed: 8, numRuns: 300 },
  );
});
