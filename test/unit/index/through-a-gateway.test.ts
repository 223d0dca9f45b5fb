// `query` through a gateway gives the whole answer, or says that it is short and fails.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { onceCaughtUp } from "../../../services/cli/index-access.js";
import { openLedger } from "../../../services/index.js";
import { scratch, start } from "../../support/cli.js";
import { serveHere } from "../../support/console.js";
import { command } from "../../support/custody.js";
import { whenIndexed } from "../../support/index.js";

// The gateway itself waits for a lag of 10,000 records, so the log must be longer.
const [RUNS, ACTIONS, GROUPS] = [12, 1000, 1001];
let [where, service] = [];

beforeAll(async () => {
  where = { ledger: scratch() };
  const ledger = await openLedger(where);
  for (let at = 0; at < RUNS; at++) {
    const run = `r${at}`;
    const actions = Array.from({ length: ACTIONS }, (_, step) => ({
      type: "action",
      run,
      actor: "bot",
      action: "deploy",
      resource: `host-${(at * ACTIONS + step) % GROUPS}`,
    }));
    await ledger.append([{ type: "run.started", run, actor: "user", objective: "Deploy" }, ...actions]);
  }
  await ledger.close();
  await whenIndexed(where, () => {});
  service = await serveHere(where, ["gateway"]);
});
afterAll(() => service.stop());

test("groups past the limit of a request are not left out in silence", async () => {
  const all = await command({ ledger: service.url }, "query groups --json", { status: 1 });
  expect(all.lines()).toHaveLength(1000);
  expect(all.stderr).toContain("counted only part");
  const few = await command({ ledger: service.url }, "query groups --json --limit 3");
  expect([few.lines().length, few.stderr]).toEqual([3, ""]);
});

test("groups that count only the newest rows fail, whatever the limit", async () => {
  const { stderr } = await command({ ledger: service.url }, "query groups --actor bot --limit 3", {
    status: 1,
  });
  expect(stderr).toContain("counted only part");
});

test("the wait lasts while the index gains, and ends when it does not", async () => {
  const answers =
    (...lags) =>
    async () => ({ behind: lags.length > 1 ? lags.shift() : lags[0] });
  expect(await onceCaughtUp(answers(9, 5, 2, 0), 100)).toEqual({ behind: 0 });
  expect(await onceCaughtUp(answers(9, 5, 7), 100)).toEqual({ behind: 7 });
});

test("a list is whole though the index is deleted after its first page", async () => {
  const asking = start(["query", "violations", "--json"], { where: { ledger: service.url } });
  onTestFinished(() => void asking.child.kill());
  asking.child.stdout.once("data", () => rmSync(join(where.ledger, "index"), { recursive: true }));
  const { status, stderr, lines } = await asking.done;
  const places = lines().map(({ run, seq }) => `${run} ${seq}`);
  expect([status, stderr, places.length, new Set(places).size]).toEqual([
    0,
    "",
    RUNS * ACTIONS,
    RUNS * ACTIONS,
  ]);
});
