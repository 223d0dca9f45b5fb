// Generated apps run on a real SDK, with and without an adapter. HANDOFF_TEST_SEEDS=17,23 or 1-500 picks the seeds.
import { describe, expect, test } from "vitest";
import { deliveredRun, failureOf, rightRetractions, sameRun, wholeLog } from "./compare.js";
import { appFrom, describeApp } from "./generate.js";

const appsFrom = (seeds) =>
  seeds.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => appFrom(first + index));
  });

/**
 * `play(app, run, mode)` plays it through an adapter, or plainly if it is given no run. Observing throws nothing, so
 * what it gives also has the `failures` that the adapter reported. Seeds up to `twice` also test the harness.
 */
export function differentialTests(name, sdk, { play, newRun, seeds, twice }) {
  describe.each(appsFrom(process.env.HANDOFF_TEST_SEEDS ?? seeds))("seed $seed", (app) => {
    function expectNone(problems) {
      const [problem] = problems;
      if (problem)
        expect.fail(`HANDOFF_TEST_SEEDS=${app.seed} on ${name}: ${problem}\n\nThe app:\n${describeApp(app)}`);
    }

    let played;
    async function plainRun() {
      played ??= await play(app);
      if (played.error) expectNone([`with no adapter ${failureOf(played)}`]);
      return played;
    }

    async function expectThrough(mode, compare) {
      const plain = await plainRun();
      const run = newRun();
      const adapted = await play(app, run, mode);
      expectNone(compare(plain, adapted));
      expectNone(adapted.failures);
      const events = await run.events();
      expectNone(wholeLog(app, plain, events));
      expectNone(rightRetractions(app, plain, events));
      const { complete, violations } = await run.audit();
      expectNone(violations.map((violation) => `the audit finds ${JSON.stringify(violation)}`));
      expectNone(complete ? [] : ["the audit is not complete"]);
    }

    test.runIf(process.env.HANDOFF_TEST_SEEDS || app.seed <= twice)("two plain runs are the same", async () =>
      expectNone(sameRun(await plainRun(), await play(app))),
    );

    test("observing changes nothing and logs everything", () => expectThrough("observe", sameRun));

    test("delivering sends nothing that the host removed", () =>
      expectThrough("deliver", (plain, adapted) => deliveredRun(sdk, app, plain, adapted)));
  });
}
