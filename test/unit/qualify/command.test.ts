import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readPlan } from "../../../services/analysis/qualify/plan.js";
import { sizesOf } from "../../../services/analysis/qualify/sizes.js";
import { experimentPage } from "../../../services/cli/reports/experiment-page.js";
import { experimentText } from "../../../services/cli/reports/experiment-text.js";
import { qualify } from "../../../services/qualify.js";
import { fileWith, handoff, scratch } from "../../support/cli.js";
import { hasSharedData, sharedData } from "../../support/shared-data.js";
import { armOf, baselines, handoffEvents, planWith, reportFrom } from "./experiments.js";

const PLAN =
  "experiment: e\nbaselines: { cheap: cheap, strong: strong }\ncontrol: raw\narms: [raw, traj-drop]\nseed: 1\n";
const planFile = (text = PLAN) => fileWith(text, "plan.yaml");
const winning = [
  ...baselines(),
  ...armOf("raw", 16, 40, { finish: { costUsd: 6 }, between: handoffEvents() }),
  ...armOf("traj-drop", 34, 40, { finish: { costUsd: 2 }, between: handoffEvents() }),
];

it("prints JSON and writes a page, and its rule passes `policy check`", async () => {
  const html = join(scratch(), "report.html");
  const result = await handoff([
    "qualify",
    planFile(),
    "--file",
    fileWith(winning),
    "--json",
    "--html",
    html,
  ]);
  const [{ verdict, arms, policy }] = result.lines();
  expect([result.status, verdict]).toEqual([0, "success"]);
  expect(arms.at(-1)).toMatchObject({
    arm: "traj-drop",
    runs: 40,
    passRate: 85,
    costUsd: 2,
    qrec: { value: 80, low: expect.any(Number), high: expect.any(Number) },
    costRetention: { value: 75, low: 75, high: 75 },
    verdict: "success",
  });
  expect(readFileSync(html, "utf8").match(/<circle/g)).toHaveLength(4);
  expect((await handoff(["policy", "check", fileWith(policy, "rule.yaml")])).status).toBe(0);
});

it("shows the figures, what was not measured and the rule in the terminal", () => {
  const text = experimentText(reportFrom(winning));
  expect(text).toMatch(/traj-drop +40 +85\.0% +\$2\.00 +80\.0 \[.*\] +75\.0 \[75\.0, 75\.0\] +\+45\.0/);
  expect(text).toContain("Not measured: latency, deployment, prompt tokens.");
  expect(text).toContain("interface: traj-drop");
});

it("keeps names as text on the page, and draws runs that have no cost", () => {
  const name = '"><script>x</script>';
  const events = ["cheap", "raw", name].flatMap((arm) => armOf(arm, 1, 2, { labels: { difficulty: name } }));
  const page = experimentPage(reportFrom(events, planWith({ arms: [name] })));
  expect(page).not.toMatch(/<script|NaN|Infinity/);
  expect(page.match(/<circle/g)).toHaveLength(3);
});

describe("bad input", () => {
  it.each([
    [PLAN.replace("control", "contrl"), /plan.yaml:3: field "contrl" is not known; did you mean "control"/],
    [
      PLAN.replace("traj-drop]", "{ name: x, interface: typd }]"),
      /plan.yaml:4: field "arms\[1\].interface".*"typed"/,
    ],
    [PLAN.replace("strong: strong", "strong: cheap"), /plan.yaml:2: .*must differ/],
    [`${PLAN}tasks: [7, "7"]`, /plan.yaml:6: field "tasks\[1\]" has an earlier task's id/],
    ["", /plan.yaml:1: a plan is a mapping/],
  ])("in a plan names the line and field (%#)", async (text, message) => {
    await expect(readPlan(planFile(text))).rejects.toThrow(message);
  });

  it("in the events is refused, since a lost line would change the figures", async () => {
    const file = fileWith([winning[0], { ...winning[1], outcome: "passed" }]);
    await expect(qualify(planFile(), { file })).rejects.toThrow(/events.jsonl:2: field "outcome"/);
  });
});

describe("sizes", () => {
  const transcript = (steps, after = (_step) => []) =>
    [
      { type: "run.started", actor: "user", objective: "Fix it" },
      ...Array.from({ length: steps }, (_, step) => [
        { type: "turn", role: "assistant", parts: [{ kind: "text", text: "think ".repeat(50) }] },
        { type: "turn", role: "tool", parts: [{ kind: "text", text: "output ".repeat(50) }] },
        ...after(step),
      ]).flat(),
      { type: "run.finished", outcome: "success" },
    ].map((event, index) => ({ run: "r", id: `${index}`, actor: "agent", ...event })) as never;

  it("grow by whole steps under raw, shrink after a summary, and stay flat under traj-drop", () => {
    const summarised = transcript(20, (step) => (step === 5 ? [{ type: "summary", text: "So far" }] : []));
    const { cuts, ...counts } = sizesOf([summarised, transcript(0)]);
    expect(counts).toEqual({ transcripts: 1, passedOver: 1, withSummary: 1 });
    const header = cuts[0].tokens["traj-drop"];
    const stepsIn = (style) =>
      cuts.map(({ tokens }) => Math.round((tokens[style] - header) / (cuts[0].tokens.raw - header)));
    expect(stepsIn("raw")).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    expect(stepsIn("compact-pre")).toEqual([1, 2, 3, 4, 5, 0, 1, 2, 3, 4]);
    expect(stepsIn("traj-drop")).toEqual(Array(10).fill(0));
  });

  it.skipIf(!hasSharedData)("of the SWE-bench runs are those in the manual", async () => {
    const folder = sharedData("traces/mini-swe-agent/gemini-3-pro");
    const files = readdirSync(folder).flatMap((name) => (name.endsWith(".json") ? [join(folder, name)] : []));
    const [{ transcripts, cuts }] = (await handoff(["qualify", "--sizes", "--json", ...files])).lines();
    const manual = readFileSync(new URL("../../../docs/qualify.md", import.meta.url), "utf8");
    expect([transcripts, cuts.length]).toEqual([23, 10]);
    for (const { percentile, steps, tokens } of cuts) {
      const cells = [steps, ...Object.values(tokens)].map((it) => it.toLocaleString("en"));
      expect(manual).toContain(`| ${percentile}% | ${cells.join(" | ")} |`);
    }
  });
});
