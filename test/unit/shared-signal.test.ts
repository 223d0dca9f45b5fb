// Many waiters on one AbortSignal.
import { getEventListeners, getMaxListeners } from "node:events";
import { expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { pause } from "../../services/io/waiting.js";
import { LedgerError } from "../../services/ledger/errors.js";
import { Batcher } from "../../services/storage/batcher.js";
import { scratch } from "../support/cli.js";
import { listenerWarnings } from "../support/listener-warnings.js";

const HOUR_MS = 3_600_000;
const hundred = (make) => Array.from({ length: 100 }, (_, index) => make(index));

test("pauses leave no listener on their signal, and do not change its limit", async () => {
  const warnings = listenerWarnings();
  const stopping = new AbortController();
  const { signal } = stopping;
  const limit = getMaxListeners(signal);
  await Promise.all(hundred(() => pause(1, signal)));
  expect(getEventListeners(signal, "abort")).toEqual([]);

  const long = hundred(() => pause(HOUR_MS, signal));
  await pause(1, signal);
  stopping.abort();
  await Promise.all([...long, pause(HOUR_MS, signal)]);
  expect(getEventListeners(signal, "abort")).toEqual([]);
  expect([getMaxListeners(signal), await warnings()]).toEqual([limit, []]);
});

test("a batcher retries 100 partitions with no warning, and gives them all up when it is stopped", async () => {
  const warnings = listenerWarnings();
  const [retried, codes] = [[], []];
  const batcher = new Batcher(
    { append: () => Promise.reject(new LedgerError("unavailable", "down")) },
    {
      maxQueuedBytes: Infinity,
      timeoutMs: Infinity,
      retrying: (error) => retried.push(error),
      failed: (_records, { code }) => codes.push(code),
    },
  );
  hundred((partition) => batcher.add(partition, { key: "run", bytes: Buffer.from("x") }));
  await expect.poll(() => retried.length).toBeGreaterThanOrEqual(100);
  batcher.abort();
  await batcher.settled();
  expect([codes, await warnings()]).toEqual([hundred(() => "closed"), []]);
});

test("closing a ledger frees the signal of a subscription that its caller left unfinished", async () => {
  const { signal } = new AbortController();
  const ledger = await openLedger(scratch());
  const run = await ledger.startRun({ objective: "Listen" });
  await run.agent("lead").handoff({ to: "coder", shape: "pipeline" });
  await ledger.subscribe("coder", { signal }).next();
  expect(getEventListeners(signal, "abort")).toHaveLength(1);
  await ledger.close();
  expect(getEventListeners(signal, "abort")).toEqual([]);
});
