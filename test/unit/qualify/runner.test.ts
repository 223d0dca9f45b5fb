import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { declarationOf } from "../../../services/analysis/qualify/declaration.js";
import { listExperiments } from "../../../services/analysis/qualify/report.js";
import { trialsOf } from "../../../services/analysis/qualify/trials.js";
import { openLedger } from "../../../services/index.js";
import { INTERFACES } from "../../../services/ledger/fields.js";
import { qualify, runExperiment } from "../../../services/qualify.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { fileWith, scratch } from "../../support/cli.js";
import { planWith } from "./experiments.js";

const plan = planWith({ tasks: ["a", "b"] });
const passing = () => ({ outcome: "success" as const });

it("gives each arm its own envelope, a few runs at a time, and the log alone gives the same report", async () => {
  const ledger = scratch();
  const all = planWith({ tasks: ["a"], arms: INTERFACES, models: { cheap: "tiny", strong: "huge" } });
  const [received, progress] = [{}, []];
  let [running, most] = [0, 0];
  const agent = async ({ arm, model, switch: change }, { run }) => {
    most = Math.max(most, ++running);
    await sleep(20);
    if (change) {
      const sender = run.agent("first", { model });
      await sender.turn({ role: "assistant", text: "A guess" });
      const envelope = await sender.handoff({ to: "second", shape: "pipeline", toModel: change.toModel });
      await run.agent("second").accept(envelope);
      received[arm] = `${envelope.interface} ${envelope.direction}`;
    }
    running -= 1;
    return { outcome: arm === "cheap" ? ("failure" as const) : ("success" as const), costUsd: 1 };
  };
  const report = await runExperiment(all, {
    ledger,
    agent,
    concurrency: 3,
    onProgress: (it) => progress.push(it.done),
  });

  expect(received).toEqual(Object.fromEntries(INTERFACES.map((it) => [it, `${it} escalation`])));
  expect([most, progress]).toEqual([3, [1, 2, 3, 4, 5, 6, 7, 8]]);
  expect(report).toMatchObject({
    verdict: "inconclusive",
    declaration: { status: "before-runs" },
    varied: [],
  });
  expect(report.notes.filter((it) => it.includes("no summary"))).toEqual([
    expect.stringContaining('"compact-pre"'),
    expect.stringContaining('"compact-suf"'),
  ]);
  expect(report.arms.map(({ qrec }) => qrec.value)).toEqual([0, ...Array(7).fill(100)]);
  expect(await withBackend({ ledger }, "read", ({ log }) => listExperiments(log))).toEqual([
    { experiment: "e", runs: 8, declaredAt: expect.any(String), report },
  ]);
  const declaration = [declarationOf(all)[0].run];
  const [listed] = await withBackend({ ledger }, "read", ({ log }) => listExperiments(log, declaration));
  expect(listed).toMatchObject({ runs: 0, report: { verdict: "inconclusive", tasks: 0 } });
});

it("counts every kind of crash against its arm, and does not run it again", async () => {
  const ledger = scratch();
  const agents = {
    throws: () => Promise.reject(new Error("boom")),
    hangs: () => new Promise(() => {}),
    silent: () => undefined,
    garbled: () => ({ outcome: "success", costUsd: Number.NaN }),
    boasts: async (run) => {
      await run.agent("worker").finish({ outcome: "success" });
      throw new Error("after all");
    },
  };
  const crashes = {};
  const crashing = planWith({ tasks: Object.keys(agents), arms: ["raw"] });
  const report = await runExperiment(crashing, {
    ledger,
    agent: ({ arm, task }, { run }) => (arm === "raw" ? agents[task.id](run) : passing()),
    timeoutMs: 300,
    onProgress: ({ trial, crash }) => crash && Object.assign(crashes, { [trial.task.id]: crash }),
  });
  expect(report.arms.map(({ passRate }) => passRate)).toEqual([100, 100, 0]);
  expect(crashes).toEqual({
    throws: "boom",
    hangs: "it took more than 0.3 s",
    silent: expect.stringContaining("no result"),
    garbled: expect.stringContaining("costUsd"),
    boasts: "after all",
  });
  expect(await runExperiment(crashing, { ledger, agent: passing })).toEqual(report);
});

it("stops a new experiment whose first runs all crash, and goes on when asked again", async () => {
  const ledger = scratch();
  let calls = 0;
  const agent = () => Promise.reject(new Error(`typo ${++calls}`));
  await expect(runExperiment(plan, { ledger, agent })).rejects.toThrow(/first 5 runs all crashed.*typo 5/);
  const { notes } = await runExperiment(plan, { ledger, agent });
  expect(notes).toContain("Runs that crashed or were abandoned, counted as not passed: 8.");
});

it("takes no note of summaries where the sender or the receiver wrote one", async () => {
  const summarise = () => "So far";
  const agent = async (trial, { run }) => {
    if (!trial.switch) return passing();
    const sender = run.agent("first");
    await sender.turn({ role: "assistant", text: "A guess" });
    const envelope = await sender.handoff({ to: "second", shape: "escalation" }, { summarise });
    await run.agent("second").receive(envelope, { summarise });
    return passing();
  };
  const compact = planWith({ tasks: ["a"], arms: ["compact-pre", "compact-suf"] });
  const { notes, arms } = await runExperiment(compact, { ledger: scratch(), agent });
  expect(arms.map(({ passRate }) => passRate)).toEqual(Array(5).fill(100));
  expect(notes.join()).not.toContain("no summary");
});

it("resumes with the run that a stop cut short, and none that was done", async () => {
  const ledger = scratch();
  const stop = new AbortController();
  const calls = [];
  const agent = async ({ arm, task }, { run }) => {
    // Its own word that it succeeded does not make a run that was cut short a pass.
    await run.agent("worker").finish({ outcome: "success" });
    if (calls.push(`${task.id} ${arm}`) === 3) stop.abort();
    return passing();
  };
  await expect(runExperiment(plan, { ledger, agent, signal: stop.signal })).rejects.toThrow("aborted");
  expect((await qualify(plan, { ledger })).notes).toContain(
    "Runs that never finished, counted as not passed: 1.",
  );
  const report = await runExperiment(plan, { ledger, agent });
  expect([calls.length, new Set(calls).size, calls[3]]).toEqual([9, 8, calls[2]]);
  expect(report.arms.map(({ runs, passRate }) => [runs, passRate])).toEqual(Array(4).fill([2, 100]));

  const changed = runExperiment({ ...plan, seed: 2 }, { ledger, agent });
  await expect(changed).rejects.toThrow("under another plan");
});

it("leaves a control with no interface to the team's own policy", async () => {
  const ledger = scratch();
  const policy = fileWith("rules: [{ name: ours, interface: observed }]", "policy.yaml");
  const agent = async (trial, { run }) => {
    if (trial.switch) await run.agent("first").handoff({ to: "second", shape: "escalation" });
    return passing();
  };
  const ours = planWith({ tasks: ["a"], control: "today", arms: ["typed"] });
  const { arms } = await runExperiment(ours, { ledger, agent, policy });
  expect(arms.map((arm) => arm.interface)).toEqual([null, null, "observed", "typed"]);
  await expect(runExperiment(ours, { ledger, agent })).rejects.toThrow("under another policy");
});

it("leaves alone a ledger that holds other work", async () => {
  const where = scratch();
  const ledger = await openLedger(where);
  await ledger.startRun({ objective: "Real work" });
  await ledger.close();
  await expect(runExperiment(plan, { ledger: where, agent: passing })).rejects.toThrow("holds other runs");
});

it("plans each direction, switch point and repeat, and a baseline once for each repeat", () => {
  const arms = [{ name: "typed", direction: ["escalation", "downshift"] }];
  const trials = trialsOf(planWith({ tasks: ["a"], arms, switchPoints: [3, 6], repeats: 2 }));
  const count = (name) => trials.filter(({ arm }) => arm === name).length;
  expect(["cheap", "strong", "raw", "typed"].map(count)).toEqual([2, 2, 8, 8]);
  expect(trials.find((it) => it.switch?.direction === "downshift").starts).toBe("strong");
  expect(() => trialsOf(planWith({ tasks: ["a"], arms: ["mine"] }))).toThrow('give it an "interface"');
});

describe("a command as the agent", () => {
  it("gets its trial as input, passes only with status 0 and a result, and leaves no process behind", async () => {
    const [ledger, folder] = [scratch(), scratch()];
    const tasks = [{ id: "good", objective: "$(exit 9) `exit 9`" }, "status", "chatter", "slow"];
    const agent = `cd '${folder}'; read -r trial; case "$trial" in
      *'"switch"'*) ;; *) echo '{"outcome":"failure"}'; exit;; esac
      case "$trial" in
        *good*) echo "$HANDOFF_LEDGER $HANDOFF_RUN $trial" > seen; echo working; echo '{"outcome":"success","costUsd":2}';;
        *status*) echo '{"outcome":"success"}'; echo broken >&2; exit 3;;
        *chatter*) echo done;;
        *slow*) (for tick in $(seq 300); do echo >> ticks; sleep 0.05; done) & wait;;
      esac`;
    const told = {};
    await runExperiment(planWith({ tasks, arms: ["raw"] }), {
      ledger,
      agent,
      timeoutMs: 2000,
      concurrency: 4,
      onProgress: ({ trial, outcome, crash }) =>
        trial.switch && Object.assign(told, { [trial.task.id]: crash ?? outcome }),
    });
    expect(told).toEqual({
      good: "success",
      status: "the command exited with status 3: broken",
      chatter: expect.stringContaining("is not a result"),
      slow: "it took more than 2 s",
    });
    const ticks = readFileSync(join(folder, "ticks")).length;
    await sleep(200);
    expect(readFileSync(join(folder, "ticks"))).toHaveLength(ticks);
    const [, where, run, trial] = /^(\S+) (\S+) (.*)\n$/.exec(readFileSync(join(folder, "seen"), "utf8"));
    expect(where).toBe(ledger);
    expect(JSON.parse(trial)).toMatchObject({ run, task: tasks[0], switch: { interface: "raw" } });
  });
});
