import { expect, test } from "vitest";
import { explainInLines } from "../../services/analysis/explain/witness.js";
import { describeExplanation } from "../../services/cli/reports/explanation.js";
import { defaultPolicy } from "../../services/io/bundled.js";
import { fileWith, handoff } from "../support/cli.js";
import { policyWith, project } from "../support/files.js";
import { incident, WARNING } from "../support/incident.js";
import { scenarios } from "../support/scenarios.js";

const asText = (lines) => lines.map((line) => JSON.stringify(line));

function explain(event, { item = undefined, more = [], policy = undefined } = {}) {
  const { lines } = project([...incident(), ...more.map((it) => ({ run: "incident", ...it }))], policy);
  return explainInLines(asText(lines), defaultPolicy(), { run: "incident", event, item });
}

const ids = (list) => list.map(({ id }) => id);

test("an action's grant chain is as it stood then, though it was spent and revoked later", () => {
  const { permission, held } = explain("tidy");
  expect(permission).toMatchObject({
    basis: "grant",
    chain: [
      { id: "sub", issuer: "lead", state: "live" },
      { id: "root", issuer: "user", state: "live" },
    ],
  });
  expect([held.handoff, ids(held.delivered)]).toEqual(["h2", ["full", "plan", "sub"]]);
  expect(held.withheld.map(({ id, reason }) => `${id} ${reason}`)).toEqual([
    "root not-for-receiver",
    "lag interface",
    "warning interface",
  ]);
});

test("an action that nobody allowed, and a blocked attempt, say why not", () => {
  expect(explain("drop")).toMatchObject({
    permission: { basis: "none" },
    flags: [{ code: "text-as-authority" }],
  });
  const attempt = { ...incident()[11], id: "again", under: "sub", blocked: true };
  const { permission, flags } = explain("again", { more: [attempt] });
  expect([permission.objection, flags]).toEqual(['the grant "sub" had been revoked', []]);
});

test("a standing grant leads back to the policy", () => {
  const policy = policyWith({ grants: [{ id: "all", holder: "ops", action: "**", resource: "**" }] });
  expect(explain("tidy", { policy }).permission.chain).toMatchObject([{ id: "all", issuer: null }]);
});

test("a sender's request shows what it held and what it sent, and a receiver's acceptance what it got", () => {
  expect(explain("h2")).toMatchObject({
    held: { handoff: "h1" },
    handoff: { handoff: "h2", state: "offered" },
  });
  expect(explain("a2")).toMatchObject({ held: { handoff: "h2", state: "unconfirmed" }, handoff: undefined });
  expect(explain("h3")).toMatchObject({ held: { handoff: "h2" }, alsoHeld: [] });
  expect(explain("a3")).toMatchObject({ held: { handoff: "h3" }, alsoHeld: ["h2"] });
});

test("a finding's lineage names each source once, and those that are missing", () => {
  const finding = { ...incident()[4], id: "f", basedOn: ["warning", "ghost"] };
  const { lineage } = explain("f", { more: [finding] });
  expect(lineage.map(({ id, depth, event }) => [id, depth, event?.provenance])).toEqual([
    ["warning", 1, "inferred"],
    ["lag", 2, "inferred"],
    ["full", 3, "observed"],
    ["ghost", 1, undefined],
  ]);
});

test("a trace follows the work that led to the event, and no other branch", () => {
  const fates = ({ trace }) => [
    trace.hops.map((hop) => `${hop.handoff} ${hop.fate}`),
    trace.stoppedAt,
    trace.actorHadIt,
  ];
  expect(fates(explain("drop", { item: "warning" }))).toEqual([
    ["h1 delivered", "h2 interface"],
    "h2",
    false,
  ]);
  expect(fates(explain("drop", { item: "plan" }))).toEqual([["h2 delivered"], null, true]);
  const more = [
    { type: "handoff.requested", id: "side", actor: "planner", to: "other", shape: "delegate" },
    { type: "summary", id: "s", actor: "other", text: "Done" },
  ];
  expect(fates(explain("s", { item: "warning", more }))).toEqual([
    ["h1 delivered", "side delivered"],
    null,
    true,
  ]);
  expect(explain("end", { item: "warning" }).trace.stoppedAt).toBe("h2");
  expect(() => explain("tidy", { item: "claim" })).toThrow('no item "claim" before "tidy"');
});

test("an item that was withheld, and then fetched, counts as had", () => {
  const more = [{ type: "item.fetched", id: "f", actor: "ops", handoff: "h2", item: "lag" }];
  expect(ids(explain("f", { more }).fetched)).toEqual(["lag"]);
  expect(explain("drop", { more }).fetched).toEqual([]);
});

test("text that was redacted later is shown nowhere", () => {
  const more = [{ type: "redaction", actor: "user", target: "warning", why: "asked to" }];
  for (const event of ["warning", "h1", "a1", "drop"]) {
    expect(JSON.stringify(explain(event))).toContain(WARNING);
    expect(JSON.stringify(explain(event, { more }))).not.toContain(WARNING);
  }
});

test("every event of every scenario is explained, with the violation that the audit gives it", () => {
  for (const { events, expected } of scenarios) {
    const { lines } = project(events);
    const untaken = ["impersonation", "conflicting-event", "unreadable-event"];
    const found = lines
      .filter(({ seq }) => seq)
      .flatMap(({ run, id: event }) => {
        const explanation = explainInLines(asText(lines), defaultPolicy(), { run, event });
        expect(describeExplanation(explanation)).not.toContain("undefined");
        return explanation.flags.flatMap(({ code, family }) =>
          family === "advisory" ? [] : { event, code },
        );
      });
    expect(found).toEqual(expected.violations.filter(({ code }) => !untaken.includes(code)));
  }
});

test("the command reads a file, and refuses part of a run", async () => {
  const run = (events) =>
    handoff(["explain", "incident", "drop", "--item", "warning", "--file", fileWith(events)]);
  const [whole, part] = await Promise.all([run(incident()), run(project(incident()).lines.slice(4))]);
  expect(whole.stdout).toContain('It first stopped being delivered at "h2".');
  expect([part.status, part.stderr]).toEqual([2, expect.stringContaining("only part of run")]);
});
