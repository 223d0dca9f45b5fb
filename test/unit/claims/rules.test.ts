import { describe, expect, test } from "vitest";
import { checkDraft } from "../../../services/analysis/claims/check.js";

const asFindings = (findings) =>
  [findings].flat().map((it, at) => ({ id: `f${at + 1}`, ...(typeof it === "string" ? { claim: it } : it) }));
const flagsOf = (result) => result.sentences.flatMap(({ flags }) => flags);

const LATENCY = "Median checkout latency fell 12% after the cache was added.";
const COFFEE = "Coffee drinking was associated with a lower risk of stroke.";
const MERGER = "Acme acquired Initech on 3 March 2021 for $1.2 billion.";
const REGIONS = ["Churn in Europe fell 12% last quarter.", "Churn in Asia fell 30% last quarter."];
const PAPERS = [
  {
    claim: "Daily walking lowered blood pressure in older adults.",
    citation: "Okafor et al. 2020, https://example.org/walk",
  },
  {
    claim: "Short sleep was linked to weight gain in nurses.",
    citation: "Lindqvist 2019, https://example.org/sleep",
  },
];
const [WALKING, SLEEP] = PAPERS.map(({ claim }) => claim.slice(0, -1));
const byAgents = (...citations) =>
  citations.map((citation, at) => ({
    actor: `scout#${at}`,
    claim: "The Lisbon plant closed in 2022.",
    citation,
  }));

// The findings, a faulty draft, words that its flag must show, the verdict, and near misses that must pass.
const CASES = {
  unsupported: [
    [
      LATENCY,
      "Our office in Oslo has a rooftop garden.",
      "no finding speaks",
      "review",
      "Checkout latency dropped once the cache was added.",
    ],
    [LATENCY, "The cache also encrypts customer passwords.", '"encrypts"', "review", "A cache was added."],
    [
      LATENCY,
      `${LATENCY.slice(0, -1)}, and shoppers praised the redesign.`,
      '"praised"',
      "review",
      `Notably, ${LATENCY.toLowerCase()}`,
    ],
    [
      ["Checkout latency fell after the cache was added.", "Refunds rose 40%."],
      "Checkout latency fell 40% after the cache was added.",
      '"40%"',
      "review",
      "Checkout latency fell after the cache was added, while refunds rose 40%.",
    ],
    [{ claim: LATENCY, status: "disputed" }, LATENCY, "is disputed", "review"],
    [
      [
        { claim: "The outage began in the billing queue.", status: "superseded" },
        { claim: "The outage began in the billing database.", supersedes: "f1" },
      ],
      "The outage began in the billing queue.",
      'superseded; finding "f2"',
      "review",
      "The outage started in the billing database.",
    ],
    [[{ claim: LATENCY, status: "disputed" }, LATENCY], `${LATENCY} [f1]`, "is disputed", "review", LATENCY],
  ],
  "signal-corruption": [
    [
      "The Lisbon plant is due to open next year.",
      "The Lisbon plant is due to open this year.",
      '"this year" for "next year"',
      "review",
      "The Lisbon plant is due to open in the coming year.",
    ],
    [
      LATENCY,
      "Median checkout latency fell 21% after the cache was added.",
      '"21%" for "12%"',
      "block",
      "After the cache was added, median checkout latency dropped by twelve percent.",
      "Checkout latency fell 12 per cent.",
    ],
    [
      LATENCY,
      "With the cache in place, latency dropped by twenty-one percent.",
      "twenty-one percent",
      "block",
      "With the cache in place, latency dropped by more than 10%.",
    ],
    [
      LATENCY,
      "Median checkout latency fell 12 percentage points after the cache was added.",
      "changed unit",
      "block",
    ],
    [
      "The export takes 2,000 ms.",
      "The export takes 2,000 seconds.",
      "changed unit",
      "block",
      "The export takes two seconds.",
    ],
    [
      "The daily dose was 5 mg.",
      "The daily dose was 5 g.",
      '"5 g" for "5 mg"',
      "block",
      "The daily dose was five milligrams.",
    ],
    [
      "The survey reached 1,234,567 households.",
      "The survey reached 2 million households.",
      "changed number",
      "block",
      "The survey reached 1.2 million households.",
      "The survey reached over a million households.",
    ],
    [
      "75% of nurses work nights.",
      "Half of nurses work nights.",
      '"Half"',
      "block",
      "Three quarters of nurses work nights.",
      "Three in four nurses work nights.",
    ],
    [
      "More than 500 tickets remain open.",
      "Fewer than 500 tickets remain open.",
      "under 500",
      "block",
      "Over 500 tickets remain open.",
    ],
    [
      "The error rate went from 4% to 9%.",
      "The error rate went from 9% to 4%.",
      "changed number",
      "review",
      "The error rate went to 9% from 4%.",
    ],
    [
      REGIONS,
      "Churn in Europe fell 30% last quarter.",
      "changed",
      "review",
      "Last quarter churn fell 12% in Europe and 30% in Asia.",
    ],
    [
      MERGER,
      MERGER.replace("2021", "2012"),
      "changed date",
      "block",
      "On March 3rd, 2021, Acme bought Initech for $1.2bn.",
    ],
    [
      MERGER,
      MERGER.replace("March", "May"),
      '"May" for "March"',
      "block",
      "Acme acquired Initech on 2021-03-03.",
    ],
    [
      MERGER,
      MERGER.replace("$", "€"),
      "changed unit",
      "block",
      "Initech was acquired by Acme for 1,200 million dollars.",
    ],
    [
      MERGER,
      MERGER.replace("Acme", "Globex"),
      '"Globex" for "Acme"',
      "block",
      "Acme Inc. acquired Initech in 2021.",
    ],
    [MERGER, "Initech acquired Acme in 2021.", "reverses", "review"],
    [
      "The World Health Organization approved the vaccine.",
      "The FDA approved the vaccine.",
      '"FDA"',
      "block",
      "The WHO approved the vaccine.",
    ],
    [
      "The patch did not fix the memory leak.",
      "The patch fixed the memory leak.",
      '"not fix"',
      "block",
      "The patch failed to fix the memory leak.",
      "The memory leak wasn't fixed by the patch.",
    ],
    [
      "The backup is encrypted.",
      "The backup is not encrypted.",
      '"not encrypted"',
      "block",
      "Not only is the backup encrypted.",
    ],
    [
      ["Caching cut latency by 64% on reads.", "Caching cut latency by 28% on writes."],
      "Caching cut latency by 64% on writes.",
      '"64%" for "writes", which has "28%"',
      "review",
      "Caching cut latency by 28% on writes and by 64% on reads.",
    ],
    [
      "Nausea occurred in 27% of the treated group and 9% of the placebo group.",
      "Nausea occurred in 27% of the placebo group.",
      '"27%" for "placebo"',
      "review",
      "Nausea occurred in 9% of the placebo group.",
      "In the treated group nausea occurred in 27%, more than with placebo.",
    ],
    [
      "Permits rose from 4,100 to 11,900.",
      "Permits doubled, from 4,100 to 15,900.",
      '"15,900"',
      "block",
      "Permits nearly tripled, from 4,100 to 11,900.",
      "Permits rose by 7,800.",
    ],
    [
      "Ozone levels did not change measurably.",
      "Ozone levels fell.",
      '"not change"',
      "review",
      "Ozone levels were unchanged.",
    ],
    [LATENCY, LATENCY.replace("fell", "rose"), '"rose" for "fell"', "block"],
    [
      "Postgres was faster than MySQL.",
      "Postgres was slower than MySQL.",
      '"slower"',
      "block",
      "MySQL was slower than Postgres.",
    ],
  ],
  "scope-inflation": [
    [
      COFFEE,
      "Drinking coffee lowers the risk of stroke.",
      '"lowers" for "associated"',
      "review",
      "Coffee drinking is linked to a reduced risk of stroke.",
    ],
    [
      {
        claim: "Shorter hours were associated with better sleep.",
        scope: "1,204 German office workers, 2021",
      },
      "Among 1,204 German office workers in 2021, shorter hours improve sleep.",
      '"improve" for "associated"',
      "review",
      "Among 1,204 German office workers in 2021, those with shorter hours had better sleep.",
    ],
    [
      "Screen time was correlated with myopia.",
      "Screen time fuels myopia.",
      '"fuels" for "correlated"',
      "review",
      "Screen time is linked to myopia.",
    ],
    [
      { claim: "Rain delayed the harvest.", scope: "Chilean vineyards" },
      "# Chilean vineyards\n\n## Weather\n\nRain delays the harvest.",
      "restore the scope",
      "review",
      "# Chilean vineyards\n\n## Weather\n\nRain delayed the harvest.",
    ],
    [LATENCY, "The cache caused median checkout latency to fall 12%.", "no cause is stated", "review"],
    [
      "The new index may reduce query time.",
      "The new index reduces query time.",
      'restore "may"',
      "review",
      "The new index could cut query time.",
    ],
    [
      { claim: "Demand will reach 900 units in June.", uncertainty: "prediction" },
      "Demand will reach 900 units in June.",
      "a prediction",
      "review",
      "Demand is expected to reach 900 units in June.",
    ],
    [
      { claim: "The vendor stores logs in Ireland.", provenance: "assumed" },
      "The vendor stores logs in Ireland.",
      "only assumed",
      "review",
      "We assume that the vendor stores logs in Ireland.",
    ],
    [
      "Some customers saw duplicate invoices.",
      "All customers saw duplicate invoices.",
      '"All"',
      "review",
      "A few customers saw duplicate invoices.",
    ],
    [
      "The compound slowed tumour growth in mice.",
      "The compound slowed tumour growth.",
      '"in mice"',
      "review",
      "In a mouse study, the compound slowed tumor growth.",
    ],
    [
      {
        claim: "Structured messages kept more facts than prose.",
        scope: "multiple-choice tasks, one dataset",
      },
      "Structured messages keep more facts than prose.",
      "multiple-choice tasks",
      "review",
      "On multiple-choice tasks, structured messages kept more facts than prose.",
    ],
    [
      byAgents("https://example.org/a", "http://www.example.org/a/", "https://example.org/a#top"),
      "Several independent sources confirm that the Lisbon plant closed in 2022.",
      "one source",
      "review",
      "The Lisbon plant closed in 2022.",
    ],
    [
      byAgents("https://example.org/a", "https://example.org/b", "https://example.org/b"),
      "Three sources agree that the Lisbon plant closed in 2022.",
      "2 sources",
      "review",
      "Two independent sources confirm that the Lisbon plant closed in 2022.",
    ],
    [
      [...byAgents("Reuters, 4 May"), { ...byAgents(undefined)[0], basedOn: ["f1"] }],
      "Multiple agents confirmed that the Lisbon plant closed in 2022.",
      "one source",
      "review",
    ],
  ],
  "data-gap": [
    [
      { claim: LATENCY, counterevidence: "Mobile clients saw no improvement." },
      LATENCY,
      "Mobile clients saw no improvement.",
      "review",
      `${LATENCY} Mobile clients, however, saw no improvement.`,
      `${LATENCY}\n\n# Limits\n\nMobile clients saw no improvement.`,
    ],
    [
      "The drug relieved migraine, but only at doses that caused nausea.",
      "The drug relieved migraine.",
      "doses that caused nausea",
      "review",
      "The drug relieved migraine, though only at doses causing nausea.",
    ],
    [
      {
        claim: "Signups rose 8% with the new banner.",
        evidence: "The difference was not statistically significant.",
      },
      "Signups rose 8% with the new banner.",
      "not statistically significant",
      "review",
      "Signups rose 8% with the new banner, which was not statistically significant.",
    ],
    [
      ["The drug reduced strokes by 20%.", "The reduction in deaths did not reach statistical significance."],
      "The drug reduced deaths.",
      "statistical significance",
      "review",
      "The drug reduced strokes.",
    ],
    [{ claim: LATENCY, requiresReview: true }, LATENCY, "requiresReview", "review"],
  ],
  "referential-drift": [
    [
      PAPERS,
      `${WALKING}. The same study linked short sleep to weight gain in nurses.`,
      '"The same study"',
      "review",
      `${WALKING}. Another study linked short sleep to weight gain in nurses.`,
    ],
    [
      ["Acme opened a plant in Lisbon.", "Globex recalled 400 heaters.", "Acme hired 90 welders."],
      "Acme opened a plant in Lisbon. It recalled 400 heaters.",
      '"Globex"',
      "review",
      "Acme opened a plant in Lisbon. It hired 90 welders.",
    ],
  ],
  "citation-mismatch": [
    [
      PAPERS,
      `${WALKING} ([source](https://example.org/sleep)).`,
      "example.org/walk",
      "block",
      `${WALKING} ([source](https://www.example.org/walk/)).`,
    ],
    [
      PAPERS,
      `${WALKING}. [f2]`,
      '"f2"',
      "block",
      `${WALKING}. [f1]`,
      `${WALKING} [f1], and ${SLEEP.toLowerCase()} [f2].`,
    ],
    [
      PAPERS,
      `${WALKING}.[^a]\n\n[^a]: Lindqvist 2019`,
      '"^a"',
      "block",
      `${WALKING}.[^a]\n\n[^a]: Okafor et al. 2020`,
    ],
    [
      PAPERS,
      `${SLEEP} [1].\n\n## References\n\n1. https://example.org/walk\n2. https://example.org/sleep`,
      '"1"',
      "block",
      `${SLEEP} [2].\n\n## References\n\n1. https://example.org/walk\n2. https://example.org/sleep`,
    ],
    [PAPERS, `${SLEEP} (Lindqvist, 2009).`, "no finding comes from", "review", `${SLEEP} (Lindqvist, 2019).`],
    [
      PAPERS,
      `According to Okafor, ${SLEEP.toLowerCase()}.`,
      'credits "Okafor"',
      "review",
      `According to Lindqvist, ${SLEEP.toLowerCase()}.`,
    ],
  ],
};

describe.each(Object.entries(CASES))("%s", (code, cases) => {
  for (const [findings, draft, words, verdict, ...nearMisses] of cases) {
    test(draft, () => {
      const result = checkDraft(draft, asFindings(findings));
      expect(flagsOf(result)).toContainEqual({ code, message: expect.stringContaining(words) });
      expect(result.verdict).toBe(verdict);
    });
    test.each(nearMisses)("near miss: %s", (faithful) => {
      const result = checkDraft(faithful, asFindings(findings));
      expect(flagsOf(result)).toEqual([]);
      expect(result.sentences[0].findings).not.toEqual([]);
    });
  }
});

describe("what surrounds a fault does not hide it", () => {
  const cache = {
    claim: "The cache cut median latency from 420 ms to 180 ms.",
    scope: "read-only requests in the Frankfurt region",
  };
  test.each([
    [
      cache,
      "For read-only requests in the Frankfurt region, the cache cut median latency from 180 ms to 420 ms.",
      '"180 ms" for "420 ms"',
    ],
    [
      ["The move cost $2 million.", "Churn may fall by 5% next year, but only if prices stay flat."],
      "The move cost $2 million. Churn may fall by 5% next year.",
      "only if prices",
    ],
    ["Revenue fell by 20%.", "Revenue fell to 20%.", '"to 20%" for "by 20%"'],
    ["The freezer was kept at -18 °C.", "The freezer was kept at 18 °C.", '"18 °C" for "-18 °C"'],
  ])("%j, told as %j", (findings, draft, words) => {
    expect(
      flagsOf(checkDraft(draft, asFindings(findings)))
        .map((it) => it.message)
        .join(),
    ).toContain(words);
  });

  test("the last edit of a sentence has the finding's figure", () => {
    const [{ edits }] = checkDraft(
      "The cache cut median latency from 420 ms to 80 ms.",
      asFindings(cache),
    ).sentences;
    expect(edits.at(-1).text).toContain("to 180 ms");
  });
});
