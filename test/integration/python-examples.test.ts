// The examples in another language. HANDOFF_TEST_PYTHON names a Python that has examples/python/requirements.txt.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { fileWith, handoff, root } from "../support/cli.js";
import { servedLedger } from "../support/connections.js";
import { eventually } from "../support/ledgers.js";

const interpreter = process.env.HANDOFF_TEST_PYTHON;

describe.skipIf(!interpreter)("the Python examples", () => {
  let where;
  let store;

  function python(...args) {
    const { ledger, redis, registry } = store;
    const settings = {
      HANDOFF_LEDGER: ledger,
      HANDOFF_REDIS: redis,
      HANDOFF_REGISTRY: registry,
      HANDOFF_TOKEN: where.token,
    };
    const options = { cwd: join(root, "examples/python"), env: { ...process.env, ...settings } };
    return promisify(execFile)(interpreter, ["-B", ...args], options);
  }

  beforeAll(async () => {
    ({ where, store } = await servedLedger("http"));
  });

  test.each(["over_http.py", "over_kafka.py"])(
    "%s publishes a run, and accepts its envelope",
    async (file) => {
      const envelope = JSON.parse((await python(file, where.ledger)).stdout);
      expect(envelope).toMatchObject({
        findings: [{ claim: "It fails 3 runs in 20" }],
        conversation: [{ parts: [{ arguments: { repeat: 20, only: "café" } }] }],
      });
      const report = JSON.parse((await handoff(["audit", "--json"], { where: store })).stdout);
      expect(report).toMatchObject({ complete: true, violations: [] });
    },
  );

  test("their digest holds over a redacted turn and a superseded decision, and fails on a changed word", async () => {
    const ledger = await openLedger(where);
    const run = await ledger.startRun({ objective: "Ship it" });
    const lead = run.agent("lead");
    const target = await lead.turn({ role: "assistant", text: "card 4111" });
    const supersedes = await lead.decision({ choice: "Retry", why: "", ruledOut: [] });
    await lead.decision({ choice: "Lock", why: "A race", supersedes });
    await lead.action({ action: "rm", resource: "db", arguments: { ratio: 1e-7 }, blocked: true });
    const { handoff: id } = await lead.handoff({ to: "coder", shape: "downshift" });
    await run.agent("user").redaction({ target, why: "personal data" });
    const stored = async () => JSON.stringify(await ledger.envelope(run.id, id));
    await eventually(stored).toContain('"redacted"');
    const text = await stored();
    await ledger.close();
    const script =
      "import json, sys, envelope_digest; envelope_digest.check_digest(json.load(open(sys.argv[1])))";
    await python("-c", script, fileWith(text));
    await expect(python("-c", script, fileWith(text.replace("A race", "A leak")))).rejects.toThrow(
      "does not match",
    );
  });
});
