// The adapters on Kafka and through a gateway.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { startProxy } from "../faults/proxy.js";
import { servedLedger } from "../support/connections.js";
import { expectEscalation } from "../support/frameworks/escalation.js";
import { FRAMEWORKS, runIn, teamOn, uses } from "../support/frameworks/index.js";

const ledgers = {};
let served;

beforeAll(async () => {
  served = await servedLedger("http");
  ledgers.kafka = await openLedger(served.store);
  ledgers.http = await openLedger(served.where);
});
afterAll(() => Promise.all(Object.values(ledgers).map((ledger) => ledger.close())));

describe.concurrent.each(FRAMEWORKS)("%s", (_, framework) => {
  test.each(["kafka", "http"])("escalates over %s", (kind) =>
    expectEscalation(framework, runIn(ledgers[kind], served.store), kind === "http"),
  );

  test("goes on when the connection is cut, and catches up", async () => {
    const proxy = await startProxy();
    proxy.target = Number(new URL(served.where.ledger).port);
    const ledger = await openLedger({
      ...served.where,
      ledger: `http://127.0.0.1:${proxy.port}`,
      timeoutMs: 1000,
    });
    const run = runIn(ledger, served.store);
    const losing = (direction, reply) => () => {
      proxy.losing = direction;
      return reply;
    };
    const failures = [];
    const look = async () => {
      // The adapter leaves a ledger that failed alone for twice as long as the failure took.
      if (!proxy.losing) await new Promise((resolve) => setTimeout(resolve, 4000));
      return "seen";
    };
    const replies = [losing("requests", uses("look")), losing(undefined, uses("look")), "Done."];
    const options = { whenDown: "continue", onDown: ({ code }) => failures.push(code) };
    expect(
      await teamOn(framework, run, { coder: { tools: { look }, replies } }, options).say("coder", "Go"),
    ).toBe("Done.");
    expect(failures).toEqual(["unconfirmed"]);
    expect((await run.events("turn")).map(({ role }) => role[0]).join("")).toBe("uatata");
    await run.expectClean();
    await ledger.close();
    proxy.close();
  });
});
