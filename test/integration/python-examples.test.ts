// The examples in another language, on Kafka.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { handoff, root, startNode } from "../support/cli.js";
import { servedLedger } from "../support/connections.js";
import { PYTHON_ENV, testPython } from "../support/python.js";

const interpreter = testPython("the Python examples");

describe.skipIf(!interpreter)("the Python examples", () => {
  let where;
  let store;

  function python(file, { ledger, redis = "", registry = "" }) {
    const settings = {
      HANDOFF_LEDGER: ledger,
      HANDOFF_REDIS: redis,
      HANDOFF_REGISTRY: registry,
      HANDOFF_TOKEN: where.token,
    };
    const options = { cwd: join(root, "examples/python"), env: { ...PYTHON_ENV, ...settings } };
    return promisify(execFile)(interpreter, [file], options);
  }

  beforeAll(async () => {
    ({ where, store } = await servedLedger("http"));
  });

  test("first_handoff.py accepts its envelope through a gateway", async () => {
    expect((await python("first_handoff.py", where)).stdout).toMatch(/3 runs in 20.*Accepted: True\n$/s);
  });

  test("over_kafka.py publishes a run with no gateway, and accepts its envelope", async () => {
    expect(JSON.parse((await python("over_kafka.py", store)).stdout)).toMatchObject({
      findings: [{ claim: "It fails 3 runs in 20" }],
      conversation: [{ parts: [{ arguments: { repeat: 20, only: "café" } }] }],
    });
  });

  test("a Python worker takes over from one that an orchestrator in TypeScript has killed", async () => {
    const { status, stdout, stderr } = await startNode(["examples/python/orchestrator.mjs", where.ledger], {
      where: { ...store, token: where.token },
      env: { PYTHON: interpreter },
      cwd: root,
    }).done;
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(/porter#[23] takes over "Port \w+", knowing: Begun by porter#1/);
    expect(stdout.match(/success at attempt \d/g).sort()).toEqual(
      [1, 1, 2].map((it) => `success at attempt ${it}`),
    );
  });

  test("the audit of all three is clean", async () => {
    const report = JSON.parse((await handoff(["audit", "--json"], { where: store })).stdout);
    expect(report).toMatchObject({ complete: true, violations: [] });
  });
});
