// The index against the log, in SQLite on a folder and in PostgreSQL on Kafka.
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { startPostgres } from "../../infra/stack/postgres.js";
import { auditLog } from "../../services/auditor/audit-log.js";
import { replayPartition } from "../../services/engine/replay.js";
import { scanRanges } from "../../services/engine/scan.js";
import { openLedger } from "../../services/index.js";
import { query } from "../../services/indexer/query/answers.js";
import { costsOf, groupingOf } from "../../services/indexer/query/costs.js";
import { filterOf } from "../../services/indexer/query/filter.js";
import { violationTotals } from "../../services/indexer/query/totals.js";
import { openBackend } from "../../services/runtime/open-backend.js";
import { openIndex, withIndex } from "../../services/runtime/open-index.js";
import { SILENT } from "../../services/storage/logger.js";
import { scratch } from "../support/cli.js";
import { serveHere } from "../support/console.js";
import { command, interleave, MARKER, markedRun } from "../support/custody.js";
import { contentsOf, rowsOf, whenIndexed } from "../support/index.js";
import { appendRaw, eventually, freshLedger } from "../support/ledgers.js";
import { randomRunOf } from "../support/random-runs.js";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres({ dir: scratch(), ports: "free" });
  return () => postgres.server.stop();
});

const HOSTILE = ["'); DROP TABLE runs; --", "100%_", "a\0b", "$1?{rows}", "ΟΔΟΣ 😀", "é".repeat(1000), "\\"];

/** The ledger logs the first three. A rebuild cannot count the tokens of text that a redaction has removed. */
const LEFT_OUT = ["policy.adopted", "handoff.sealed", "handoff.refused", "redaction"];

/** As a producer would log them, in their order but mixed with one another. */
function randomRuns() {
  const runs = fc
    .sample(randomRunOf({ formats: [2], maxSteps: 40 }), { seed: 20, numRuns: 30 })
    .map((events, at) =>
      events
        .filter(({ type }) => !LEFT_OUT.includes(type))
        .map((event) => ({
          ...event,
          run: `job-${at}`,
          // Its violation would be held for a minute.
          gated: undefined,
          ...(event.type === "run.started" && { labels: { ticket: `${at}`, team: `t${at % 3}` } }),
          ...(event.type === "turn" &&
            !event.parts && { text: undefined, parts: [{ kind: "text", text: event.text }] }),
        })),
    );
  return interleave(
    Array.from({ length: 200 }, () => []),
    ...runs,
  );
}

async function linesIn(log) {
  const lines = [];
  for (const range of await scanRanges(log))
    for await (const batch of replayPartition(log, range)) lines.push(...batch.map(({ line }) => line));
  return lines.filter(({ seq }) => seq);
}

const namesOf = (rows) => rows.map(({ run, id }) => JSON.stringify([run, id])).sort();
const placesOf = (flags) =>
  flags.map(({ code, partition, offset, message }) => `${partition} ${offset} ${code} ${message}`).sort();

describe.each([
  ["embedded", "SQLite"],
  ["kafka", "PostgreSQL"],
])("on %s, in %s", (kind) => {
  const where = { ...freshLedger(kind), keys: scratch(), ...(kind === "kafka" && { archive: scratch() }) };
  let [service, backend, index, lines] = [];
  const rows = (...request) => index.catchUp().then(() => rowsOf(index, ...request));

  beforeAll(async () => {
    if (kind === "kafka") where.index = postgres.url;
    service = await serveHere(where, ["projector", "auditor", "gateway"]);
    const events = randomRuns();
    backend = await openBackend(where, "write");
    // Each stretch has an indexer of its own, which must go on from what the last one stored, and reloads runs.
    for (let from = 0; from < events.length; from += 350) {
      await index?.close();
      index = await openIndex(where, backend.log, { logger: SILENT, idleMs: 1e9, memoryBytes: 100_000 });
      await appendRaw(where, events.slice(from, from + 350));
      await index.catchUp();
    }
    await appendRaw(
      where,
      HOSTILE.flatMap((text) => [
        { type: "run.started", run: text, id: "s", actor: "user", objective: text, labels: { [text]: text } },
        { type: "action", run: text, id: text, actor: text, action: text, resource: text },
      ]),
    );
    await vi.waitUntil(async () => !(await auditLog(backend.log)).gaps.join().includes("no outcome"), 45_000);
    lines = await linesIn(backend.log);
  });
  afterAll(async () => {
    await index?.close();
    await backend?.close();
    await service?.stop();
  });

  test("it has each event, violation and advisory that a replay and an audit have", async () => {
    const { violations, advisories } = await auditLog(backend.log);
    expect([lines.length > 500, violations.length > 50, advisories.length > 0]).toEqual([true, true, true]);
    expect(namesOf(await rows("events", {}, 97))).toEqual(namesOf(lines));
    expect(placesOf(await rows("violations", {}, 7))).toEqual(placesOf(violations));
    expect(placesOf(await rows("advisories"))).toEqual(placesOf(advisories));
  });

  test.each([
    [{ run: "job-1" }, ({ run }) => run === "job-1"],
    [{ run: "job-1*" }, ({ run }) => run.startsWith("job-1")],
    [{ label: "ticket=2" }, ({ run }) => run === "job-2"],
    [{ label: ["ticket=2*", "team=t2"] }, ({ run }) => /^job-(2|20|23|26|29)$/.test(run)],
    [{ actor: "a" }, ({ actor }) => actor === "a"],
    [{ actor: "ledger" }, ({ actor }) => actor === "ledger"],
    [{ actor: "*#*", type: "action" }, ({ actor, type }) => actor.includes("#") && type === "action"],
    [{ type: "handoff.*" }, ({ type }) => type.startsWith("handoff.")],
    [{ type: "finding", label: "team=t1" }, ({ type, run }) => type === "finding" && run.slice(4) % 3 === 1],
  ])("%j finds just those events, and their runs once each, in pages of any size", async (given, matches) => {
    const wanted = lines.filter(matches);
    expect(wanted.length).toBeGreaterThan(0);
    expect(namesOf(await rows("events", given, 11))).toEqual(namesOf(wanted));
    if (given.actor === "ledger") return;
    const runs = [...new Set(wanted.map(({ run }) => run))].sort();
    expect((await rows("runs", given, 2)).map(({ run }) => run).sort()).toEqual(runs);
  });

  test.each(HOSTILE.map((text) => [text.slice(0, 12), text]))(
    "the name %j stays text",
    async (_name, text) => {
      for (const field of ["run", "actor", "action", "resource"])
        expect(
          (await rows("events", { type: "action", [field]: text })).map(({ id }) => id),
          field,
        ).toEqual([text]);
      expect(await rows("runs", { label: `${text}=${text}` })).toMatchObject([{ run: text }]);
      expect(await rows("violations", { resource: text })).toMatchObject([{ run: text, state: "open" }]);
    },
  );

  test("the sums are those of the rows", async () => {
    const everyRun = { run: "*" };
    for (const by of ["pair,interface", "direction,label:team"]) {
      const [summed, counted] = await Promise.all(
        [{}, everyRun].map((it) => costsOf(index.store, filterOf(it), groupingOf(by), {})),
      );
      expect(summed.rows.length).toBeGreaterThan(2);
      expect(new Set(summed.rows)).toEqual(new Set(counted.rows));
    }
    const [summed, counted] = await Promise.all(
      [{}, { code: "*" }].map((it) => violationTotals(index, filterOf(it), 10_000, {})),
    );
    expect([summed.states, new Set(summed.groups)]).toEqual([counted.states, new Set(counted.groups)]);
  });

  test("/v1/runs lists every run by name, a page at a time", async () => {
    const names = [];
    for (let after = ""; after !== undefined; ) {
      const page = await (
        await fetch(`${service.url}/v1/runs?${new URLSearchParams({ after, limit: 9 })}`)
      ).json();
      names.push(...page.runs.map(({ run }) => run));
      after = page.next;
    }
    expect(names).toEqual([...new Set(lines.map(({ run }) => run))].sort());
  });

  test("an actor of a long run is on the first page, though thousands of events came later", async () => {
    const said = (run, actor, length) =>
      Array.from({ length }, (_, n) => ({ type: "summary", run, id: `s${n}`, actor, text: "." }));
    const other = { ...freshLedger("embedded"), index: where.index };
    await appendRaw(other, [...said("old", "rare", 9990), ...said("older", "rare", 20)]);
    await appendRaw(other, said("new", "common", 3100));
    const page = await whenIndexed(other, (it) =>
      query(it, "events", filterOf({ actor: "rare" }), { limit: 21 }),
    );
    expect(page.rows.map(({ id }) => id).slice(-2)).toEqual(["s0", "s9989"]);
  });

  test("a reading that another process's rebuild overtakes is done again, and lacks nothing", async () => {
    const whole = namesOf(await rows("runs"));
    let readings = 0;
    const found = await index.whenCurrent(async () => {
      if (++readings === 1) await withIndex(where, ({ store }) => store.drop());
      return rowsOf(index, "runs");
    });
    expect([readings, namesOf(found)]).toEqual([2, whole]);
  });

  test("it forgets an erased run, and a rebuild gives what it had after that and a triage", async () => {
    const ledger = await openLedger(where);
    await ledger.append(markedRun(MARKER).slice(0, 18));
    await ledger.close();
    await backend.log.append(backend.log.partitionOf("junk"), [{ key: "junk", bytes: Buffer.from("?") }]);
    await eventually(() => rows("events", { run: `run-${MARKER}`, type: "handoff.sealed" })).toHaveLength(1);
    await command(where, ["triage", "--all", "--as", "resolved", "--why", "Done"]);
    const { stdout } = await command(where, ["erase", "--run", `run-${MARKER}`, "--why", "request"]);
    expect(stdout).toMatch(kind === "kafka" ? /the index\n.*dead rows/s : /the index\n/);
    await index.catchUp();
    await index.settle();
    const contents = await contentsOf(index);
    expect(JSON.stringify([contents, await index.store.read({ sql: "SELECT * FROM alerts" })])).not.toContain(
      MARKER,
    );
    expect(await rows("violations", { state: "erased" })).toMatchObject([
      { code: "verification-theatre", run: null },
      { code: "forbidden-action", run: null },
    ]);
    expect(await rows("violations", { state: "open" })).toEqual([]);
    await index.store.drop();
    await index.catchUp();
    await index.settle();
    expect(await contentsOf(index)).toEqual(contents);
  });
});

test("with the index down, handoffs and audits go on, and it catches up afterwards", async () => {
  const where = { ledger: scratch(), index: postgres.url.replace("@", ":hunter2@") };
  const service = await serveHere(where, ["projector", "auditor", "indexer", "gateway"]);
  const get = async (path) => {
    const response = await fetch(service.url + path);
    return `${response.status} ${await response.text()}`;
  };
  const ledger = await openLedger(service.url);
  try {
    const run = await ledger.startRun({ run: "r", objective: "Go on" });
    expect(await get("/v1/query/runs")).toContain("Go on");
    await postgres.server.stop("SIGQUIT");
    await run.agent("a").action({ action: "deploy", resource: "prod" });
    expect(await run.agent("a").handoff({ to: "b", shape: "pipeline" })).toMatchObject({ to: "b" });
    await eventually(() => get("/v1/violations")).toContain("no-authority");
    expect(await get("/v1/query/runs")).toMatch(/^503 (?!.*hunter2).*the index at postgres:/);
    await eventually(() => get("/readyz")).toMatch(/^200 ready\nthe index at/);
    await postgres.server.start();
    await eventually(() => get("/v1/query/violations?run=r")).toContain("no-authority");
    expect(await whenIndexed(where, (index) => rowsOf(index, "runs"))).toMatchObject([
      { events: 4, violations: 1 },
    ]);
  } finally {
    await ledger.close();
    await service.stop();
  }
});
