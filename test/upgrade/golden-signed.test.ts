// The golden ledgers with checkpoints, keys, cuts and garbage. Today's code must say of them what their release said.
import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { alteredBuild } from "../support/altered-build.js";
import { fileWith, handoff, scratch } from "../support/cli.js";
import { NEVER_IDLE, restoreGolden } from "../support/golden.js";
import { BACKENDS, eventually, liveViolations, startService } from "../support/ledgers.js";
import { parseLines } from "../support/scenarios.js";

const json = async (running) => JSON.parse((await running).stdout);
const isOutcome = ({ type }) => type === "handoff.sealed" || type === "handoff.refused";

const LEDGERS = [1, 2].flatMap((format) => BACKENDS.map((kind) => [kind, format]));

describe.each(LEDGERS)("the signed %s ledger of format %i", (kind, format) => {
  let golden;
  let where;
  beforeAll(async () => {
    golden = await restoreGolden(format, kind);
    ({ where } = golden);
  });

  test("replays, audits and verifies as it did", async () => {
    expect((await handoff(["replay"], { where })).lines()).toEqual(parseLines(golden.read("replay.jsonl")));
    expect(await json(handoff(["audit", "--json"], { where }))).toEqual(
      JSON.parse(golden.read("audit.json")),
    );
    const verified = handoff(["verify", "--json", "--checkpoints", golden.path("checkpoints")], { where });
    expect(await json(verified)).toEqual(JSON.parse(golden.read("verify.json")));
  });

  test.each(["bundle", "bundle-of-one-run"])("its %s verifies", async (name) => {
    const args = ["verify", golden.path(name), "--checkpoints", golden.path("checkpoints"), "--json"];
    expect(await json(handoff(args))).toMatchObject({ ok: true, violations: [] });
  });

  test("exports the lines and proofs that it did", async () => {
    const out = scratch();
    expect((await handoff(["export", "--out", out], { where })).status).toBe(0);
    const digestsIn = ({ bundle, events, proofs, partitions }) => ({ bundle, events, proofs, partitions });
    expect(digestsIn(JSON.parse(readFileSync(`${out}/manifest.json`, "utf8")))).toEqual(
      digestsIn(JSON.parse(golden.read("bundle/manifest.json"))),
    );
  });

  test("today's projector cuts as its release did", async () => {
    const lines = parseLines(golden.read("replay.jsonl")).filter(({ run }) =>
      /^(budgets-|return-\d)/.test(run),
    );
    const { rules, grants } = JSON.parse(golden.read("policy.yaml"));
    const policy = fileWith(JSON.stringify({ rules, grants, ...(format > 1 && { format }) }), "policy.yaml");
    const projected = await handoff(["project", fileWith(lines), "--policy", policy]);
    // The policy lacks the keys here, so its digest differs, and with it the envelope's.
    const decisions = (all) =>
      all.filter(isOutcome).map(({ policy: _, digest: _1, signature: _2, loggedAt: _3, ...rest }) => rest);
    expect(decisions(projected.lines())).toEqual(decisions(lines));
  });

  test("the services give its envelopes again, and find and log nothing new", async () => {
    const service = await startService("serve", where, NEVER_IDLE);
    const ledger = await openLedger(where);
    for (const envelope of parseLines(golden.read("envelopes.jsonl")))
      await eventually(() => ledger.envelope(envelope.run, envelope.handoff)).toEqual(envelope);
    await ledger.close();
    await service.stop();
    // What the auditor publishes has no triage.
    const published = JSON.parse(golden.read("audit.json")).violations.map(
      ({ state, triage: _, assignee: _1, ...rest }) => (state === "erased" ? { ...rest, state } : rest),
    );
    expect(await liveViolations(where)).toEqual(published);
    expect((await handoff(["replay"], { where })).lines()).toEqual(parseLines(golden.read("replay.jsonl")));
  });
});

test("the backup of format 2 restores with its erasure, holds and triage", async () => {
  const { path, read } = await restoreGolden(2, "embedded");
  const where = { ledger: scratch(), keys: path("keys") };
  expect((await handoff(["restore", path("backup")], { where })).status).toBe(0);
  expect((await handoff(["replay"], { where })).lines()).toEqual(parseLines(read("replay.jsonl")));
  expect(await json(handoff(["audit", "--json"], { where }))).toEqual(JSON.parse(read("audit.json")));
  const erasing = await handoff(["erase", "--run", "held", "--why", "test"], { where });
  expect(erasing).toMatchObject({ status: 1, stdout: expect.stringMatching(/hold/) });
});

describe("a change to what format 1 fixes is noticed", () => {
  test("the order of cuts, reversed for projector and auditor alike", async () => {
    const { where, read } = await restoreGolden(1, "embedded");
    const reversed = "function cutTier(...given) { return -tier(...given); }\nfunction tier(";
    const altered = alteredBuild(["tiers.js", "function cutTier(", reversed]);
    const { violations } = await json(altered.handoff(["audit", "--json"], { where }));
    const isFalseReason = ({ code }) => code === "false-reason";
    expect(JSON.parse(read("audit.json")).violations.filter(isFalseReason)).toEqual([]);
    expect(violations.filter(isFalseReason).length).toBeGreaterThan(20);
  });

  test.each([
    ["an event's", '`"event","', '`"event", "'],
    ["an unreadable record's", '`"unreadable",', '`"garbage",'],
  ])("the encoding of %s leaf", async (_, text, replacement) => {
    const { where, path } = await restoreGolden(1, "embedded");
    const altered = alteredBuild(["leaf.js", text, replacement]);
    const rewritten = { ok: false, violations: [{ code: "history-rewritten" }] };
    expect(await json(altered.handoff(["verify", "--json"], { where }))).toMatchObject(rewritten);
    expect(await json(altered.handoff(["verify", path("bundle"), "--json"]))).toMatchObject(rewritten);
  });
});
