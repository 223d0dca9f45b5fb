import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { handoff, root, scratch, startNode } from "../support/cli.js";
import { eventually, startService } from "../support/ledgers.js";
import { parseLines } from "../support/scenarios.js";
import { seeded } from "./world.js";

const WRITER = `${root}test/faults/embedded-writer.mjs`;

async function expectNothingLost(ledger, acknowledged) {
  const where = { ledger };
  const service = await startService("projector", where);
  const audit = async () => JSON.parse((await handoff(["audit", "--json"], { where })).stdout);
  await eventually(audit).toMatchObject({ complete: true, violations: [] });
  await service.stop();
  const logged = (await handoff(["replay"], { where })).lines().filter(({ seq }) => seq);
  const name = ({ run, id }) => `${run}/${id}`;
  const wanted = new Set(acknowledged.map(name));
  const byRun = (events) => events.toSorted((a, b) => a.run.localeCompare(b.run)).map(name);
  expect(wanted.size).toBeGreaterThan(10);
  expect(byRun(logged.filter((event) => wanted.has(name(event))))).toEqual(byRun(acknowledged));
}

test("writers that are killed at random points lose nothing that was acknowledged", async () => {
  const folder = scratch();
  const random = seeded(7);
  const killed = async (run) => {
    const writer = startNode([WRITER, folder, run]);
    await eventually(() => writer.stdout).not.toBe("");
    await sleep(random.below(200));
    return (await writer.stop("SIGKILL")).lines();
  };
  const acknowledged = [];
  for (const round of [1, 2, 3, 4])
    acknowledged.push(...(await Promise.all([killed(`a${round}`), killed(`b${round}`)])).flat());
  await expectNothingLost(folder, acknowledged);
});

test("a full disk is reported, and loses nothing that was acknowledged", async () => {
  const [disk, rescued] = [scratch(), scratch()];
  const write = '"$0" "$1" "$2" full; status=$?; cp "$2"/ledger.db* "$3"; exit $status';
  const args = [process.execPath, WRITER, disk, rescued];
  // A real full file system where we may mount one; elsewhere a limit on file size fails the same writes.
  const canMount = spawnSync("unshare", ["-Urm", "mount", "-t", "tmpfs", "tmpfs", disk]).status === 0;
  const { status, stdout, stderr } = canMount
    ? spawnSync("unshare", ["-Urm", "sh", "-c", `mount -t tmpfs -o size=6m tmpfs "$2" && ${write}`, ...args])
    : spawnSync("sh", ["-c", `ulimit -f 6000; ${write}`, ...args]);
  expect([status, `${stderr}`]).toEqual([
    3,
    expect.stringMatching(canMount ? /^unconfirmed: .*disk is full/ : /^unconfirmed/),
  ]);
  await expectNothingLost(rescued, parseLines(`${stdout}`));
});
