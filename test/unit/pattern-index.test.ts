import fc from "fast-check";
import { expect, test } from "vitest";
import { isPattern, patternMatches } from "../../services/ledger/names.js";
import { PatternIndex } from "../../services/ledger/pattern-index.js";

const path = (...segments) =>
  fc
    .array(fc.constantFrom(...segments), { minLength: 1, maxLength: 3 })
    .map((steps) => steps.join("/") || ".");
const pattern = path("a", "a", "b", "", ".", "**", "**").filter(isPattern);
const name = path("a", "a", "b", "", ".", "..", "**");
const item = fc.record({
  group: fc.constantFrom("x", "y", "z"),
  action: pattern,
  resource: pattern,
  endsAt: fc.nat(12),
});

test("the index finds what a scan in log order finds", () => {
  let found = 0;
  fc.assert(
    fc.property(
      fc.array(item, { maxLength: 40, size: "max" }),
      fc.array(fc.record({ action: name, resource: name })),
      (items, deeds) => {
        let now = 0;
        const index = new PatternIndex((it) => it.endsAt <= now);
        for (const [seq, it] of items.entries()) index.add(it.group, it, seq, it);
        for (const deed of deeds) {
          now += 1;
          const accepts = (it) => (it.endsAt + now) % 3 > 0;
          const scanned = items.find(
            (it) =>
              it.group !== "z" &&
              it.endsAt > now &&
              accepts(it) &&
              patternMatches(it.action, deed.action) &&
              patternMatches(it.resource, deed.resource),
          );
          expect(index.first(["y", "x"], deed, accepts)).toBe(scanned);
          if (scanned) found += 1;
        }
      },
    ),
    { seed: 20260302, numRuns: 300 },
  );
  expect(found).toBeGreaterThan(100);
});
