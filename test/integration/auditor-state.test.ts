// The live auditor beside someone who can write to its state store, and beside a projector that decides nothing.
import { afterEach, describe, expect, test, vi } from "vitest";
import { followLog } from "../../services/auditor/follow-log.js";
import { startAuditor } from "../../services/auditor/service.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { runnerSettings } from "../../services/runtime/service-settings.js";
import { prepareSigning } from "../../services/runtime/signing.js";
import { SILENT } from "../../services/storage/logger.js";
import { scratch } from "../support/cli.js";
import { serveHere } from "../support/console.js";
import { inDatabase } from "../support/evidence.js";
import {
  appendRaw,
  BACKENDS,
  eventually,
  freshLedger,
  liveViolations,
  prefixOf,
  withRedis,
} from "../support/ledgers.js";

afterEach(() => vi.useRealTimers());

const terms = { action: "deploy", resource: "prod" };
const opening = (run) => [
  { type: "run.started", run, id: "start", actor: "user", objective: "Ship it" },
  { type: "grant", run, id: "may", actor: "user", holder: "ops", ...terms },
  { type: "constraint", run, id: "ban", actor: "user", text: "Not today", forbids: terms },
];
const deed = (run) => ({ type: "action", run, id: "deed", actor: "ops", ...terms });

/** Runs an auditor until `work` has ended and it has caught up. Gives its warnings, and the events that it judged. */
const audited = (where, work = async () => {}) =>
  withBackend(where, "serve", async (backend) => {
    const [warnings, judged] = [[], []];
    const auditor = startAuditor(backend, {
      ...runnerSettings({}, { ...SILENT, warn: (_fields, message) => warnings.push(message) }),
      ...(await prepareSigning(where, SILENT)),
      applied: ({ event }) => judged.push(event.id),
    });
    try {
      await eventually(() => auditor.ready).toBe(true);
      await work();
      const end = await backend.log.end(0);
      await eventually(() => [auditor.ready, auditor.offsets.get(0), auditor.reloading]).toEqual([
        true,
        end,
        0,
      ]);
    } finally {
      await auditor.stop();
    }
    return { distrusted: warnings.some((it) => it.includes("not signed")), judged };
  });

const inRedis = (where, work) => withRedis(where, (redis) => work(redis, `${prefixOf(where)}:{0}:auditor`));
const inSqlite = (where, sql, ...values) =>
  inDatabase(where, (database) => database.prepare(sql).run(values));
const WRITERS = {
  embedded: {
    progress: (where, offset, snapshot) =>
      inSqlite(
        where,
        "UPDATE progress SET position = ?, snapshot = ? WHERE service = 'auditor'",
        offset,
        Buffer.from(snapshot),
      ),
    stub: (where, run, spans) =>
      spans
        ? inSqlite(
            where,
            "UPDATE runs SET spans = ? WHERE service = 'auditor' AND run = ?",
            JSON.stringify(spans),
            Buffer.from(run),
          )
        : inSqlite(where, "DELETE FROM runs WHERE service = 'auditor' AND run = ?", Buffer.from(run)),
    pending: (where, run, from) =>
      inSqlite(
        where,
        "UPDATE runs SET owed_from = ? WHERE service = 'auditor' AND run = ?",
        from,
        Buffer.from(run),
      ),
  },
  kafka: {
    progress: (where, offset, snapshot) =>
      inRedis(where, (redis, key) => redis.hset(key, { offset, snapshot })),
    stub: (where, run, spans) =>
      inRedis(where, (redis, key) =>
        spans ? redis.hset(`${key}:runs`, run, JSON.stringify(spans)) : redis.hdel(`${key}:runs`, run),
      ),
    pending: (where, run, from) => inRedis(where, (redis, key) => redis.hset(`${key}:owed`, run, from)),
  },
};

describe.each(BACKENDS)("on %s", (kind) => {
  const where = { ...freshLedger(kind, { partitions: 1 }), keys: scratch() };
  const write = WRITERS[kind];
  const stored = () =>
    withBackend(where, "serve", async ({ state }) => {
      const { offset, snapshot } = await state.acquire("auditor", 0);
      return { offset, snapshot };
    });
  const codesOf = async (run) =>
    (await liveViolations(where)).filter((it) => it.run === run).map(({ code }) => code);
  const ALTERATIONS = {
    offset: ({ offset, snapshot }) => write.progress(where, offset + 1, snapshot),
    policy: ({ offset, snapshot }) =>
      write.progress(where, offset, snapshot.replace('"id":"user"', '"id":"ops"')),
    "cut-stub": ({ offset }) => write.stub(where, "cut-stub", [[offset - 3, offset - 2]]),
    "lost-stub": () => write.stub(where, "lost-stub", undefined),
    pending: ({ offset }) => write.pending(where, "pending", offset + 1),
  };

  test("it resumes from what it signed, and judges nothing twice", async () => {
    await appendRaw(where, ["honest", "live"].flatMap(opening));
    await audited(where);
    await appendRaw(where, [deed("honest")]);
    expect(await audited(where)).toEqual({ distrusted: false, judged: ["deed"] });
    expect(await codesOf("honest")).toEqual(["forbidden-action"]);
  });

  test("a stub that is altered while it runs hides nothing", async () => {
    const { distrusted } = await audited(where, async () => {
      await write.stub(where, "live", undefined);
      await appendRaw(where, [deed("live")]);
    });
    expect([distrusted, await codesOf("live")]).toEqual([true, ["forbidden-action"]]);
  });

  test.each(Object.keys(ALTERATIONS))("nor does one to its %s while it is down", async (run) => {
    await appendRaw(where, opening(run));
    expect((await audited(where)).distrusted).toBe(false);
    await appendRaw(where, [deed(run)]);
    await ALTERATIONS[run](await stored());
    expect([(await audited(where)).distrusted, await codesOf(run)]).toEqual([true, ["forbidden-action"]]);
  });
});

test("a request that nobody decides is raised after a minute, across a restart, and so is a gated action with no twin", async () => {
  const where = { ledger: scratch() };
  const request = { type: "handoff.requested", run: "r", id: "h", actor: "ops", to: "qa", shape: "delegate" };
  const gated = [
    { ...deed("r"), gated: true },
    { ...deed("r"), id: "lost", gated: true },
    { ...deed("r"), id: "lost:blocked", blocked: true },
  ];
  await appendRaw(where, [...opening("r"), request, ...gated]);
  await audited(where);
  const auditor = await serveHere(where, ["auditor"]);
  const overdue = async () =>
    /^handoff_overdue_runs.* (\d+)$/m.exec(await (await fetch(`${auditor.url}/metrics`)).text())?.[1];
  await eventually(overdue).toBe("0");
  expect(await liveViolations(where)).toEqual([]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000, shouldAdvanceTime: true });
  await eventually(overdue).toBe("1");
  await eventually(() => liveViolations(where)).toMatchObject([{ code: "forbidden-action", event: "deed" }]);

  const [told, following] = [[], new AbortController()];
  const overdueOnce = (it) => told.push(it) && following.abort();
  await withBackend(where, "read", ({ log }) =>
    followLog(log, {}, async () => {}, following.signal, {
      without: [],
      passOver() {},
      overdue: overdueOnce,
    }),
  );
  expect(told).toMatchObject([{ run: "r", handoff: "h" }]);

  const projector = await serveHere(where, ["projector"]);
  await eventually(overdue).toBe("0");
  await Promise.all([projector.stop(), auditor.stop()]);
});
