// The second promise: what release 1 stored opens whole. Release 1 works beside this release until the upgrade, and
// refuses the ledger after it.

import { beforeAll, describe, expect, test } from "vitest";
import { adoptionOf } from "../../services/ledger/control.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { fileWith, handoff, root, scratch, start } from "../support/cli.js";
import { action, finding, request, start as started } from "../support/histories.js";
import { BACKENDS, eventually, freshLedger, startService, withRedis } from "../support/ledgers.js";
import { scenarios } from "../support/scenarios.js";
import { oldHandoff, program, release1 } from "./release-1.js";

const json = async (running) => JSON.parse((await running).stdout);
const runFile = (run, ...more) =>
  fileWith([started, finding("f", "a"), ...more, request("h", "a", "b")].map((event) => ({ ...event, run })));
const derived = action("x", "a", { derived: true });
const REFUSAL = { embedded: /this ledger has format 2/, kafka: /compression\.type/ };

describe.each(BACKENDS)("a %s ledger that release 1 created", (kind) => {
  const where = { ...freshLedger(kind, { db: 2 }), keys: scratch() };
  const checkpoints = scratch();
  const [now, old] = [(...args) => handoff(args, { where }), (...args) => oldHandoff(args, { where })];
  let oldService;
  beforeAll(async () => {
    oldService = await startService("serve", where, ["--checkpoints", checkpoints], release1);
    const files = scenarios.filter(({ name }) => name !== "reserved-id").map(({ path }) => path);
    expect((await old("publish", ...files)).status).toBe(0);
  });

  test("takes this release's writers under release 1's services, and reads the same to both", async () => {
    expect(await json(now("publish", runFile("new-writer", derived), "--json"))).toMatchObject({
      sealed: 1,
      passedOver: 1,
    });
    const policy = fileWith("people: [guest]", "policy.yaml");
    expect((await now("policy", "apply", policy)).stdout).toMatch(/^Applied/);
    expect((await old("policy", "apply", policy)).stdout).toMatch(/^Already in force/);
    for (const args of [["replay"], ["audit", "--json"], ["envelope", "new-writer"]])
      expect((await now(...args)).stdout === (await old(...args)).stdout, args[0]).toBe(true);
  });

  test("takes release 1's writers under this release's services, whose outcomes release 1 would have given", async () => {
    await oldService.stop();
    const service = await startService("serve", where);
    const before = (await json(old("audit", "--json"))).violations;
    expect(await json(old("publish", runFile("old-writer"), "--json"))).toMatchObject({ sealed: 1 });
    expect((await json(old("audit", "--json"))).violations).toEqual(before);
    const { stdout, lines } = await old("replay", "--run", "old-writer");
    const policy = fileWith((await old("policy", "show")).stdout, "policy.yaml");
    const decidedAgain = await oldHandoff(["project", "-", "--policy", policy], { input: stdout });
    const outcomeIn = (all) => ({ ...all.at(-1), loggedAt: undefined });
    expect(outcomeIn(lines())).toEqual(outcomeIn(decidedAgain.lines()));
    await service.stop();
  });

  test("is still open to release 1 after a dry run", async () => {
    expect((await now("upgrade", "--dry-run")).status).toBe(0);
    expect((await old("verify")).status).toBe(0);
  });

  test("stops release 1's running processes at the upgrade, before they misread anything", async () => {
    const violations = (await json(now("audit", "--json"))).violations;
    oldService = await startService("serve", where, [], release1);
    // In a folder one of these only stands by, and must exit all the same.
    const secondService = await startService("serve", where, [], release1);
    const service = await startService("serve", where);
    const follower = start(["audit", "--follow", "--json"], { where, release: release1 });
    await eventually(
      () => follower.lines().filter((it) => violations.some(({ message }) => message === it.message)).length,
    ).toBe(violations.length);

    expect((await now("upgrade")).status).toBe(0);
    // In a folder, a process that only reads learns of the upgrade at its next check, within five seconds.
    if (kind === "embedded") expect((await follower.done).stderr).toMatch(REFUSAL.embedded);
    // Release 1 would call this action a violation.
    await now("publish", fileWith([started, derived].map((event) => ({ ...event, run: "upgraded" }))));
    for (const { done } of [oldService, secondService])
      expect(await done).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(/format 2.*upgrade handoff-ledger/),
      });
    expect(service.status).toBeUndefined();
    expect(await json(now("publish", runFile("upgraded", derived), "--json"))).toMatchObject({
      sealed: 1,
      repeated: 2,
    });

    await follower.stop();
    expect(follower.lines().filter(({ run }) => run === "upgraded")).toEqual([]);
    expect((await json(now("audit", "--json"))).violations).toEqual(violations);
    const published = await withBackend(where, "read", ({ log }) => log.published("violations"));
    expect(published.size).toBe(violations.length);
  });

  test("is refused by every command of release 1 that opens it, and none changes it", async () => {
    if (kind === "kafka") await withRedis(where, (redis) => redis.flushdb());
    const before = (await now("replay")).stdout;
    const commands = [
      ["serve", "--port", "0"],
      ["publish", runFile("too-late")],
      ["replay"],
      ["audit"],
      ["verify"],
      ["envelope", "upgraded"],
      ["policy", "show"],
      ["policy", "apply", fileWith("people: []", "policy.yaml")],
      ["export", "--out", scratch()],
    ];
    const results = await Promise.all([
      ...commands.map((args) => old(...args)),
      program(release1, where, "").done,
    ]);
    for (const [index, { status, stdout, stderr }] of results.entries()) {
      expect([status > 0, stdout], `${commands[index]}`).toEqual([true, ""]);
      expect(stderr).toMatch(REFUSAL[kind]);
    }
    expect((await now("replay")).stdout === before).toBe(true);
  });

  test("still agrees with release 1's checkpoints, and serves this release's library", async () => {
    const verified = await json(now("verify", "--json", "--checkpoints", checkpoints));
    expect(verified).toMatchObject({ ok: true, violations: [] });
    const body = `const run = await ledger.startRun({ objective: "Go on" });
      console.log((await run.agent("a").handoff({ to: "b", shape: "pipeline" })).objective);`;
    expect(await program(root, where, body).done).toMatchObject({ status: 0, stdout: "Go on\n" });
  });
});

test.each(BACKENDS)("release 1 refuses a %s ledger that this release created", async (kind) => {
  const where = freshLedger(kind);
  await program(root, where, "").done;
  for (const args of [["replay"], ["publish", runFile("old")]])
    expect(await oldHandoff(args, { where })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(REFUSAL.embedded),
    });
});

test("an upgrade that reached only some partitions is finished by the next", async () => {
  const where = freshLedger("kafka");
  await program(release1, where, "").done;
  const { policy } = await json(handoff(["policy", "show", "--json"], { where }));
  await withBackend(where, "write", async (backend) => {
    await backend.lockOutRelease1();
    const bytes = backend.log.encode(adoptionOf({ format: 2, ...policy }, 2, "user"));
    await backend.log.append(2, [{ key: null, bytes }]);
  });
  expect((await handoff(["policy", "show"], { where })).stderr).toContain('run "handoff upgrade" again');
  expect((await handoff(["upgrade", "--dry-run"], { where })).stdout).toContain("was interrupted");
  expect(await json(handoff(["upgrade", "--json"], { where }))).toMatchObject({
    from: 1,
    to: 2,
    epoch: 2,
    resumed: true,
  });
  const adoptions = (await handoff(["replay"], { where })).lines().filter(({ epoch }) => epoch === 2);
  expect(adoptions).toHaveLength(3);
});
