// The Python adapters are held to the checks of the TypeScript ones, on the same generated apps.
import { afterAll, beforeAll, describe } from "vitest";
import { openLedger } from "../../../services/index.js";
import { differentialTests } from "../../support/apps/differential.js";
import { PYTHON_SDKS, pythonPlayer } from "../../support/apps/python.js";
import { scratch } from "../../support/cli.js";
import { runIn } from "../../support/frameworks/index.js";
import { gatewayOn } from "../../support/gateway.js";
import { testPython } from "../../support/python.js";

const python = testPython("the Python adapters' differential tests");

describe.skipIf(!python)("in Python", () => {
  const store = { ledger: scratch() };
  let [ledger, gateway] = [];

  beforeAll(async () => {
    ledger = await openLedger(store);
    gateway = await gatewayOn(store);
    return () => gateway.close().finally(() => ledger.close());
  });

  describe.each(PYTHON_SDKS)("%s", (name, sdk) => {
    let player;
    beforeAll(() => {
      player = pythonPlayer(python, name, gateway.url);
    });
    afterAll(() => player.close());

    differentialTests(`Python's ${name}`, sdk, {
      play: (app, run, mode) => player.play(app, run && { run: run.id, mode, when_down: "stop" }),
      newRun: () => runIn(ledger, store),
      // Between them: subagents, approvals, edits, failures, filters, records, a constraint and streaming.
      seeds: "2,23,27",
      twice: 0,
    });
  });
});
