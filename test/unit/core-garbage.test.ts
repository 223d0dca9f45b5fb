import fc from "fast-check";
import { expect, test } from "vitest";
import { auditFile } from "../../services/auditor/audit-file.js";
import { defaultPolicy } from "../../services/io/bundled.js";
import { adoptionOf } from "../../services/ledger/control.js";
import { schemasByType } from "../../services/ledger/events.js";
import { readEvent } from "../../services/ledger/reading.js";
import { projectFile } from "../../services/projector/project-file.js";
import { audit, project } from "../support/files.js";
import { finding, play, redact, request, start, verdicts } from "../support/histories.js";
import { randomRun } from "../support/random-runs.js";

const settings = { seed: Number(process.env.SEED ?? 20260302), numRuns: Number(process.env.RUNS ?? 150) };

const known = [...schemasByType.values()].flatMap(({ shape }) => Object.keys(shape));
const field = fc.constantFrom(...new Set(known), "seq", "loggedAt", "redacted");
const garbage = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(
    { toString: 1 },
    [[0, 2 ** 53 - 1]],
    [[9, 1]],
    [null],
    "constructor",
    "__proto__",
    "\ud800",
  ),
  fc.constantFrom(...schemasByType.keys(), "e1", "e2", "ledger", "ledger:e3", 2 ** 53 - 1),
);

test("any JavaScript value is read as an event or given a problem", () =>
  fc.assert(
    fc.property(
      fc.anything({ withBigInt: true, withDate: true, withMap: true, withTypedArray: true }),
      (value) => {
        expect(readEvent(value, "writer").problem).toBeTypeOf("string");
        const { event, problem } = readEvent({ ...start, later: value }, "log");
        expect(event ?? problem).toBeDefined();
      },
    ),
    settings,
  ));

test("garbage in any field of a log stops neither the projector nor the auditor", () =>
  fc.assert(
    fc.asyncProperty(
      randomRun,
      fc.array(fc.tuple(fc.nat(), fc.nat(), field, garbage)),
      async (events, edits) => {
        const { lines } = project(events);
        for (const [where, which, name, value] of edits) {
          const line = lines[where % lines.length];
          line[Object.keys(line)[which % 20] ?? name] = value;
        }
        const report = await audit(lines);
        expect(report.events).toBeLessThanOrEqual(lines.length);
        expect(project(lines).lines.length).toBeGreaterThanOrEqual(lines.length);
        expect(() => project(lines, defaultPolicy())).not.toThrow();
      },
    ),
    settings,
  ));

test("an outline whose type is an object is unreadable", async () => {
  const outline = play([finding("f", "a"), redact("x", "user", "f")]).lines.find((line) => line.redacted);
  expect(await verdicts([start, { ...outline, type: { toString: 1 } }])).toEqual(["f: unreadable-event"]);
});

test("a logged line nested too deep to print passes through", async () => {
  const raw = `{"seq":1,"actor":"ledger","run":${"[".repeat(50_000)}${"]".repeat(50_000)}}`;
  const lines = [{ line: 1, ordinal: 1, raw, value: JSON.parse(raw) }];
  const projection = projectFile(lines, defaultPolicy());
  expect([...projection.lines()].at(-1)).toBe(raw);
  expect(projection.problems).toHaveLength(1);
  expect((await auditFile("deep", lines, defaultPolicy())).violations).toMatchObject([
    { code: "unreadable-event" },
  ]);
});

test("a later release's field does not excuse a policy with no rule that always matches", async () => {
  const rules = [{ name: "only", when: { shape: "return", later: true }, interface: "raw" }];
  const adoption = {
    ...adoptionOf({ ...defaultPolicy(), rules }, 1, "user"),
    loggedAt: "2026-03-02T09:00:00Z",
  };
  const { lines } = project([adoption, start, request("h", "a", "b")]);
  expect(await verdicts(lines)).toEqual(["null: unreadable-event"]);
});

test.each(["9999-12-31T23:59:59-12:00", "0000-01-01T00:00:00+12:00"])(
  "the time %s reads back",
  async (time) => {
    expect(await verdicts(play([finding("f", "a", { time })]).lines)).toEqual([]);
  },
);
