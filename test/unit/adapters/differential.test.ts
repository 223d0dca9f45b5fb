import { describe } from "vitest";
import { SDKS } from "../../support/apps/all.js";
import { failureOf } from "../../support/apps/compare.js";
import { differentialTests } from "../../support/apps/differential.js";
import { play } from "../../support/apps/play.js";
import { embeddedRuns } from "../../support/frameworks/embedded.js";

const newRun = await embeddedRuns();

describe.each(SDKS)("%s", (name, sdk) => {
  async function playOn(app, run, mode) {
    const failures = [];
    const onDown = (error) => failures.push(`onDown was told that ${failureOf({ error })}`);
    const played = await play(sdk, app, run && { ...run.options, mode, onDown });
    await run?.options.ledger.flush();
    return { ...played, failures };
  }

  differentialTests(name, sdk, { play: playOn, newRun, seeds: "1-8", twice: 3 });
});
