// Synthetic faults: one mechanical change to a real sentence, which is then checked against its original among others.
import { checkDraft } from "../../../services/analysis/claims/check.js";
import type { Finding, FlagCode } from "../../../services/ledger/draft-check.js";
import { asFindings, linesOf } from "./sets.js";
import { shareOf } from "./statistics.js";

const OTHERS = 20;
const MOST_CASES = 150;

interface Seed {
  faulty: string;
  /** The near miss. By default the sentence itself. */
  faithful?: string;
  fields?: Partial<Finding>;
}

/** `other` is the claim of another finding, `o0`. A fault that does not fit the sentence leaves it as it is. */
type Fault = (sentence: string, other: string) => Seed;

const swap =
  (pattern: RegExp, replace: (found: string) => string): Fault =>
  (sentence) => ({ faulty: sentence.replace(pattern, replace) });
const lowered = (sentence: string): string =>
  sentence.replace(/^(?:The|A|An|In|On) /, (it) => it.toLowerCase());
const AGAINST = "A later audit could not reproduce the figure.";

const FAULTS: [name: string, code: FlagCode, from: "wikipedia" | "abstracts", fault: Fault][] = [
  [
    "number",
    "signal-corruption",
    "abstracts",
    swap(/(?<= )\d{1,3}(?=[ %])/, (it) => `${3 * Number(it) + 7}`),
  ],
  [
    "unit",
    "signal-corruption",
    "abstracts",
    swap(/(?<=\d[ -])(?:year|month|week|day)(?=s?\b)/, () => "hour"),
  ],
  ["date", "signal-corruption", "wikipedia", swap(/\b(?:19|20)\d\d\b/, (it) => `${Number(it) - 3}`)],
  [
    "name",
    "signal-corruption",
    "wikipedia",
    swap(/(?<= (?:by|with|in|at|to) )[A-Z][a-z]{3,}(?! ?\d)/, () => "Okonkwo"),
  ],
  ["negation added", "signal-corruption", "wikipedia", swap(/ (?:was|is|were) (?!not)/, (it) => `${it}not `)],
  [
    "negation lost",
    "signal-corruption",
    "abstracts",
    swap(/(?<= (?:was|is|were|are|did|does)) not\b/, () => ""),
  ],
  [
    "association to cause",
    "scope-inflation",
    "abstracts",
    swap(/(?:is|was|are|were) associated with/, () => "led to"),
  ],
  ["hedge to fact", "scope-inflation", "abstracts", swap(/\b(?:may|might) be\b/, () => "is")],
  [
    "narrow to general",
    "scope-inflation",
    "abstracts",
    swap(/(?<= in )(?:some )?patients/, () => "all patients"),
  ],
  [
    "counterevidence dropped",
    "data-gap",
    "wikipedia",
    (it) => ({
      faulty: it,
      faithful: `${it} However, ${lowered(AGAINST)}`,
      fields: { counterevidence: AGAINST },
    }),
  ],
  [
    "another source's sentence",
    "referential-drift",
    "wikipedia",
    (it, other) => ({
      faulty: `${other} The same report says that ${lowered(it)}`,
      faithful: `${other} Another report says that ${lowered(it)}`,
    }),
  ],
  [
    "wrong link",
    "citation-mismatch",
    "wikipedia",
    (it) => ({ faulty: `${it} [1](https://example.org/o0)`, faithful: `${it} [1](https://example.org/own)` }),
  ],
  [
    "finding superseded",
    "unsupported",
    "wikipedia",
    (it) => ({ faulty: it, fields: { status: "superseded" } }),
  ],
];

export function reportSeeded(): void {
  const corpora: Record<string, string[]> = {
    wikipedia: linesOf("wice/claims.jsonl").map(({ claim }) => claim.trim()),
    abstracts: linesOf("strength/sentences.jsonl").map(({ sentence }) => sentence.trim()),
  };
  const table = FAULTS.map(([name, code, from, fault]) => {
    const corpus = corpora[from] ?? [];
    const cases = [];
    for (const [at, claim] of corpus.entries()) {
      const others = Array.from(
        { length: OTHERS },
        (_, n) => corpus[(at + 7 * (n + 1)) % corpus.length] ?? "",
      );
      const { faulty, faithful = claim, fields } = fault(claim, others[0] ?? "");
      if ((faulty === claim && !fields) || cases.length >= MOST_CASES) continue;
      const findings = (own: Partial<Finding> | undefined): Finding[] => [
        { id: "own", claim, citation: "https://example.org/own", ...own },
        ...others.map((other, n) => ({ id: `o${n}`, claim: other, citation: `https://example.org/o${n}` })),
      ];
      const result = checkDraft(faulty, findings(fields));
      cases.push({
        result,
        nearMiss: checkDraft(faithful, findings(faithful === faulty ? undefined : fields)),
      });
    }
    const percent = (test: (one: (typeof cases)[number]) => boolean): string =>
      shareOf(cases, test).toFixed(0);
    const figures = {
      cases: cases.length,
      flagged: percent(({ result }) => result.verdict !== "pass"),
      "with its code": percent(({ result }) =>
        result.sentences.some(({ flags }) => flags.some((it) => it.code === code)),
      ),
      blocked: percent(({ result }) => result.verdict === "block"),
      "near miss flagged": percent(({ nearMiss }) => nearMiss.verdict !== "pass"),
    };
    return [`synthetic: ${name}`, figures];
  });
  console.table(Object.fromEntries(table));
  const abstracts = corpora.abstracts ?? [];
  const strangers = abstracts.slice(2000, 2300).map((sentence) => `- ${sentence}`);
  for (const count of [OTHERS, 1000]) {
    const { sentences } = checkDraft(strangers.join("\n"), asFindings(abstracts.slice(0, count)));
    const flagged = shareOf(sentences, ({ flags }) => flags.length).toFixed(0);
    console.log(
      `synthetic: ${flagged}% of ${sentences.length} sentences are flagged against ${count} findings from other abstracts`,
    );
  }
}
