// The adapters on Kafka and through a gateway.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { startProxy } from "../faults/proxy.js";
import { tokensFile } from "../support/connections.js";
import { FRAMEWORKS } from "../support/frameworks/all.js";
import { expectEscalation } from "../support/frameworks/escalation.js";
import { runIn, teamOn, uses } from "../support/frameworks/index.js";
import { freshLedger, startService } from "../support/ledgers.js";

const ledgers = {};
let served;

beforeAll(async () => {
  const store = freshLedger("kafka");
  const roles = ["produce", "receive"];
  const tokens = tokensFile([
    { token: "the-token-of-the-team", actors: ["user", "junior", "senior", "coder"], roles },
    { token: "the-token-of-a-rival", actors: ["rival"], roles },
  ]);
  const { url } = await startService("serve", store, ["--tokens", tokens]);
  served = { store, where: { ledger: url, token: "the-token-of-the-team" } };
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
    const start = Date.now();
    let restMs = 0;
    const look = async () => {
      // The adapter leaves a ledger that failed alone for twice as long as the failure took.
      if (!proxy.losing) await new Promise((resolve) => setTimeout(resolve, restMs));
      return "seen";
    };
    const replies = [losing("requests", uses("look")), losing(undefined, uses("look")), "Done."];
    const onDown = ({ code }) => {
      failures.push(code);
      restMs = 2 * (Date.now() - start);
    };
    const options = { whenDown: "continue", onDown };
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

test("a token cannot read where another's agent stands", async () => {
  const headers = { authorization: "Bearer the-token-of-a-rival" };
  const read = (actor) => fetch(`${served.where.ledger}/v1/runs/any/trail?actor=${actor}`, { headers });
  expect([(await read("senior")).status, (await read("rival")).status]).toEqual([403, 200]);
});
