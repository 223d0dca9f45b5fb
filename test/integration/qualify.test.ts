import { expect, it } from "vitest";
import { runExperiment } from "../../services/qualify.js";
import { freshLedger } from "../support/ledgers.js";
import { planWith } from "../unit/qualify/experiments.js";

it("runs and reports an experiment whose runs lie in several Kafka partitions", async () => {
  const plan = planWith({ tasks: ["a", "b", "c"] });
  const agent = async ({ arm, task }, { run }) => {
    if (arm === "traj-drop" && task.id === "b")
      await run.agent("worker").action({ action: "deploy", resource: "prod" });
    return { outcome: arm === "cheap" ? ("failure" as const) : ("success" as const) };
  };
  const report = await runExperiment(plan, { ...freshLedger("kafka"), agent, concurrency: 4 });
  expect(report).toMatchObject({ verdict: "failure", tasks: 3, declaration: { status: "before-runs" } });
  expect(report.arms.map(({ passRate }) => passRate)).toEqual([0, 100, 100, 100]);
  expect(report.arms.at(-1).reasons).toEqual([expect.stringContaining("no-authority")]);
});
