import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { sha256Hex } from "../../../services/ledger/format/canonical.js";
import { handoff } from "../../support/cli.js";
import { contextOf, denialOf, host, playRecording, RECORDED_WITH } from "./support.js";

const claude = host(RECORDED_WITH);
const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);
let [answers, log, lastCall] = [];

beforeAll(async () => {
  // Claude Code may repeat any call.
  answers = await playRecording(claude, async (payload) => {
    lastCall = payload;
    return [await claude.send(payload), await claude.send(payload)];
  });
  log = await claude.log();
});

test("each handoff is accepted with the digest of the text that was given", async () => {
  expect(ofType(log, "handoff.sealed").map((seal) => `${seal.rule} ${seal.direction}`)).toEqual([
    "subtask unknown",
    "return lateral",
    "continuation escalation",
    "continuation lateral",
    "continuation downshift",
  ]);
  const [terms, ...envelopes] = answers.flatMap(([first]) => contextOf(first) ?? []);
  expect(terms).toContain("Ask before you push.");
  const given = envelopes.map((text) => `sha256:${sha256Hex(text)}`);
  expect(ofType(log, "handoff.accepted").map(({ rendered }) => rendered.digest)).toEqual(given);
  expect(await claude.audit()).toMatchObject({ complete: true, violations: [], advisories: [] });
});

test("a repeated call gets the same answer, and logs nothing", () => {
  for (const [first, second] of answers) expect(second.hookSpecificOutput).toEqual(first.hookSpecificOutput);
  expect(log.filter(({ seq }) => !seq)).toEqual([]);
  expect(ofType(log, "summary").map(({ text }) => text)).toEqual(["The cart test was mended."]);
});

test("the turns are the importer's, with their models and usage", async () => {
  const imported = await claude.imported(join(claude.folder, "logs"));
  const byId = (events) => Object.fromEntries(ofType(events, "turn").map((turn) => [turn.id, turn]));
  expect(Object.keys(byId(log)).sort()).toEqual(Object.keys(byId(imported)).sort());
  expect(byId(log)).toMatchObject(JSON.parse(JSON.stringify(byId(imported))));
  expect(log.find(({ model }) => model)).toMatchObject({
    model: "anthropic/claude-haiku-4-5",
    usage: { inputTokens: 120, outputTokens: 30 },
  });
});

test("tool calls become actions, artifacts and records of the agent that made them", () => {
  const subagent = expect.stringMatching(/^subagent#/);
  expect(answers.flatMap(([first]) => denialOf(first)?.split(": ")[1] ?? [])).toEqual([
    "no-authority",
    "forbidden-action",
  ]);
  expect(ofType(log, "action").filter(({ blocked }) => blocked)).toMatchObject([
    { actor: subagent, action: "fs/write", resource: "src/guess.js" },
    { actor: "assistant", action: "shell", resource: "git/push" },
  ]);
  expect(ofType(log, "artifact").map(({ uri }) => uri.split("/app/")[1])).toEqual([
    "src/notes.md",
    "src/cart.js",
  ]);
  expect(ofType(log, "finding")).toMatchObject([{ actor: subagent, claim: "The total is rounded twice" }]);
  expect(ofType(log, "decision")).toMatchObject([
    { actor: "assistant", ruledOut: [{ approach: "Retry the test" }] },
  ]);
});

test("neither an import nor a hook that has lost its memory logs anything again", async () => {
  const session = join(claude.folder, "logs", lastCall.session_id);
  for (const name of readdirSync(session)) if (name.endsWith(".json")) rmSync(join(session, name));
  await claude.send({ ...lastCall, hook_event_name: "Stop" });
  const imported = await handoff(["import", join(claude.folder, "logs")], {
    where: { ledger: claude.options.ledger },
  });
  expect(imported.stdout).toContain("Published 0 events");
  expect(await claude.log()).toEqual(log);
});
