// What the auditor makes of checks, waivers and publications: by scenario, and beside the oracle.
import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { adoptionOf } from "../../../services/ledger/control.js";
import { audit, policyWith, project } from "../../support/files.js";
import * as make from "../../support/histories.js";
import { accountsOf } from "../../support/oracle-comparison.js";
import { dice } from "../../support/random/step.js";
import { parseLines } from "../../support/scenarios.js";

const folder = new URL("../../scenarios/publication/", import.meta.url);
const read = (file) => readFileSync(new URL(file, folder), "utf8");
const adopt = (sections) => adoptionOf(policyWith(sections), 1, "user");

test.each(readdirSync(folder).filter((it) => it.endsWith(".jsonl")))("%s", async (file) => {
  const { policy, violations } = JSON.parse(read(file.replace(".jsonl", ".expected.json")));
  const events = [adopt(policy), ...parseLines(read(file))];
  // The projection prints a redacted draft as its outline, so this audit has only its structure.
  expect((await audit(project(events).lines)).violations).toMatchObject(violations);
  expect((await accountsOf(events)).due.violations).toEqual(violations);
  const unguarded = await audit(project(events.slice(1)).lines);
  expect(unguarded.violations).toMatchObject(
    violations.filter(({ code }) => code !== "unchecked-publication"),
  );
});

test("under format 1 the new types have no effect, and a policy cannot ask for a check", async () => {
  const logged = [make.check("c", "checker", { flags: 7 }), make.waiver("w", "a")];
  const lines = logged.map((it) => ({ ...it, loggedAt: "2026-03-02T09:00:00.000Z" }));
  expect(await make.verdicts([adopt({ format: 1 }), make.start, ...lines])).toEqual([]);
  expect(() => policyWith({ format: 1, publication: { check: "pass" } })).toThrow(
    /publication.*needs format 2/,
  );
});

function randomRun(numbers) {
  const { pick, maybe } = dice(numbers);
  const fields = maybe(2, [pick(["scope", "uncertainty", "evidence"])]);
  const publication = { check: pick(["pass", "review"]), checkers: maybe(3, ["pool"]), fields };
  const some = () => pick(["f", "f", "g"]);
  const described = () => ({ scope: pick(["EU", "EU", ""]), uncertainty: pick(["fact", "fact", undefined]) });
  const flag = () => maybe(2, { id: pick(["x", "y"]), code: "data-gap", blocks: maybe(2, true) }) ?? [];
  const other = `sha256:${"b".repeat(64)}`;
  const check = (id, seq) =>
    make.check(id, pick(["pool#1", "pool#1", "checker", "w"]), {
      draft: maybe(9, pick(["f", "absent"])) ?? "d",
      verdict: pick(["pass", "pass", "review", "block"]),
      findings: [maybe(12, pick(["d", "absent"])) ?? some()],
      flags: [flag(), flag()].flat(),
      seen: maybe(2, seq - pick([-2, 1, 3])),
    });
  const publish = (id) => make.publication(id, "editor", { digest: maybe(8, other) });
  const steps = [
    ...[check, check, publish, publish, publish],
    (id) => make.waiver(id, pick(["user", "user", "a"]), { flag: pick(["x", "y"]) }),
    (id) => make.review(id, "user", { target: some(), checked: undefined }),
    (id) => make.review(id, pick(["user", "b"]), { target: some(), verdict: "fail", checked: undefined }),
    (id) => maybe(2, make.finding(id, pick(["a", "b", "b"]), { supersedes: some() })),
    (id) => maybe(4, make.redact(id, "user", pick(["d", "g"]))),
  ];
  const opening = [
    make.finding("f", "a", described()),
    make.finding("g", "a", described()),
    make.draft("d", "w"),
  ];
  const events = Array.from({ length: 24 }, (_, n) => pick(steps)(`e${n}`, n + 5) ?? []).flat();
  return JSON.parse(JSON.stringify([adopt({ publication }), make.start, ...opening, ...events]));
}

test("the auditor agrees with the oracle on random runs, which publish both well and badly", async () => {
  const published = { well: 0, badly: 0 };
  const numbers = fc.noBias(fc.array(fc.nat(719_999), { minLength: 12, maxLength: 12 }));
  await fc.assert(
    fc.asyncProperty(numbers.map(randomRun), async (events) => {
      const { found, due } = await accountsOf(events);
      const modelled = found.violations.filter(({ code }) => !/^(?:unreviewed|verification)/.test(code));
      expect(modelled).toEqual(due.violations);
      for (const { id } of events.filter(({ type }) => type === "publication"))
        published[due.violations.some(({ event }) => event === id) ? "badly" : "well"] += 1;
    }),
    { seed: 22, numRuns: 80 },
  );
  expect(Math.min(published.well, published.badly)).toBeGreaterThan(25);
});
