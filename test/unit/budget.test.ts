import { expect, test } from "vitest";
import {
  always,
  answer,
  call,
  constraint,
  finding,
  grant,
  play,
  question,
  request,
  result,
  summary,
  turn,
  verdicts,
} from "../support/histories.js";

/** Lowers the budget to just under each seal's tokens, and lists what each step newly cuts. */
async function orderOfCuts(events, style) {
  const steps = [];
  for (let budget = 100_000; ; ) {
    const { handoffs, outcome, lines } = play([...events, request("h", "a", "b")], always(style, budget));
    expect(await verdicts(lines)).toEqual([]);
    if (handoffs.h.refused) return [...steps.slice(1).map((ids) => ids.join("+")), handoffs.h.refused];
    steps.push((handoffs.h.withheld.budget ?? []).filter((id) => !steps.flat().includes(id)));
    budget = outcome("h").tokens - 1;
  }
}

test("the trajectory goes first, oldest first, the dialogue last, and protected items never", async () => {
  const events = [
    turn("asked", "a"),
    turn("said", "user"),
    constraint("rule", "user"),
    question("open", "a"),
    grant("live", "user", { holder: "b" }),
    finding("fact", "a"),
    turn("t1", "a"),
    turn("t2", "a"),
  ];
  expect(await orderOfCuts(events, "raw")).toEqual(["t1", "t2", "fact", "asked", "said", "over-budget"]);
});

test("a call goes with its result, though call ids are reused and another actor's is between", async () => {
  const events = [
    call("c1", "a"),
    call("c2", "a"),
    result("other", "c"),
    turn("t", "a"),
    result("r2", "a"),
    result("r1", "a"),
    call("c3", "a"),
  ];
  expect(await orderOfCuts(events, "raw")).toEqual(["c1+r1", "c2+r2", "t", "c3", "over-budget"]);
});

test("parallel calls go with all their results", async () => {
  const both = { ...call("both", "a"), parts: [...call("", "", "1").parts, ...call("", "", "2").parts] };
  expect(await orderOfCuts([both, result("r1", "a", "x", "1"), result("r2", "a", "y", "2")], "raw")).toEqual([
    "both+r1+r2",
    "over-budget",
  ]);
});

test("the starting summary outlasts the turns after it", async () => {
  expect(await orderOfCuts([turn("t1", "a"), summary("s", "a"), turn("t2", "a")], "compact-pre")).toEqual([
    "t2",
    "s",
    "over-budget",
  ]);
});

test("a question is protected until its addressee or a principal answers", async () => {
  const asked = question("q", "a", { to: "c" });
  expect(await orderOfCuts([asked, answer("x", "d", "q")], "typed")).not.toContain("q");
  expect(await orderOfCuts([asked, answer("x", "c#1", "q")], "typed")).toContain("q");
  expect(await orderOfCuts([asked, answer("x", "user", "q")], "typed")).toContain("q");
});

test("an envelope that fits exactly is not cut", () => {
  const events = [turn("t", "a"), request("h", "a", "b")];
  const { tokens } = play(events, always("raw")).outcome("h");
  expect(play(events, always("raw", tokens)).outcome("h")).toMatchObject({ tokens, withheld: [] });
});

test.each([
  ["the rule's", 700, "x/small", 700],
  ["half the window", undefined, "x/small", 4000],
  ["the default", undefined, "x/unheard-of", 100_000],
])("the budget is %s", (_, stated, toModel, budget) => {
  const sections = { ...always("raw", stated), models: [{ match: "*small", tier: 1, window: 8001 }] };
  expect(play([request("h", "a", "b", "pipeline", { toModel })], sections).outcome("h").budget).toBe(budget);
});
