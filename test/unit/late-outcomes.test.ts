import fc from "fast-check";
import { expect, test } from "vitest";
import { defaultPolicy } from "../../services/io/bundled.js";
import { adoptionOf } from "../../services/ledger/control.js";
import { FileFold } from "../../services/ledger/file-fold.js";
import { decide } from "../../services/projector/decide.js";
import { asFileLines, audit, policyWith } from "../support/files.js";
import {
  accept,
  always,
  constraint,
  decline,
  finding,
  finish,
  grant,
  play,
  redact,
  request,
  revoke,
  start,
  verdicts,
} from "../support/histories.js";
import { randomRun } from "../support/random-runs.js";

/** The outcomes of a projector that starts once all the events are logged. */
function decideAtTheEnd(events) {
  const fold = new FileFold(defaultPolicy(), "keep-text");
  const apply = (value) => fold.apply(asFileLines([value])[0]);
  events.forEach(apply);
  const run = fold.runs.get("r");
  return run.handoffs.all.map((handoff) => apply(decide(run, handoff)).event);
}

test("a late outcome rests on the events, policy and time at its request", async () => {
  const before = [
    constraint("rule", "user"),
    grant("g", "user", { holder: "b", expiresAt: "2026-03-02T10:00:00Z" }),
    finding("f", "a"),
    request("h", "a", "b"),
  ];
  const after = [
    revoke("1", "user", "rule"),
    revoke("2", "user", "g"),
    finding("3", "a", { supersedes: "f", time: "2026-03-02T11:00:00Z" }),
    redact("4", "user", "f"),
    adoptionOf(policyWith(always("traj-drop")), 2, "user"),
    finish,
  ];
  const events = [start, ...before, ...after];
  const [seal] = decideAtTheEnd(events);
  expect(play(before).outcome("h")).toMatchObject(seal);
  expect(await verdicts([...events, seal])).toEqual([]);
});

test("earlier requests' outcomes count wherever they were logged", async () => {
  const events = [
    start,
    request("d", "a", "b", "delegate"),
    request("1", "b", "a", "return"),
    request("2", "b", "a", "return"),
  ];
  const [first, second, third] = decideAtTheEnd(events);
  expect([second.type, third.code]).toEqual(["handoff.sealed", "no-delegation"]);
  expect(await verdicts([...events, third, second, first])).toEqual([]);
  expect(await verdicts([...events, { ...third, code: "loop" }, first, second])).toEqual([
    "ledger:2: policy-mismatch",
  ]);
});

test("before the seal, a decline counts and an acceptance does not", async () => {
  const events = [
    start,
    request("d", "a", "b", "delegate"),
    accept("d", "b"),
    decline("d", "b"),
    request("h", "b", "a", "return"),
  ];
  const outcomes = decideAtTheEnd(events);
  expect(outcomes[1].code).toBe("no-delegation");
  expect(await verdicts([...events, ...outcomes])).toEqual(["b-accepts-d: unsealed-handoff"]);
});

test("an outcome ahead of its request does not take the real one's id", async () => {
  const events = [start, request("h", "a", "b")];
  const [seal] = decideAtTheEnd(events);
  expect(await verdicts([start, seal, events[1], seal, seal])).toEqual(["ledger:h: impersonation"]);
});

test("honest outcomes are not flagged, in whatever order they come", () =>
  fc.assert(
    fc.asyncProperty(randomRun, fc.gen(), async (events, generate) => {
      const outcomes = decideAtTheEnd(events);
      const shuffled = generate(fc.shuffledSubarray, outcomes, { minLength: outcomes.length });
      const report = await audit([...events, ...shuffled]);
      expect(report.violations.filter(({ actor }) => actor === "ledger")).toEqual([]);
      expect(report.complete).toBe(true);
    }),
    { seed: 20260302, numRuns: 150 },
  ));
