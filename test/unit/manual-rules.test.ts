// Holds the manual's example runs against the projector and the auditor, and requires an example for every rule.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { expect, test } from "vitest";
import { ADVISORY_CODES } from "../../services/auditor/advisories/advisory.js";
import { INTERFACES, REASONS } from "../../services/ledger/fields.js";
import { FAMILY_OF } from "../../services/ledger/violation.js";
import { verifyLedger } from "../../services/runtime/evidence.js";
import { root, scratch } from "../support/cli.js";
import { appendEvents, signCheckpoints } from "../support/evidence.js";
import { play, runsOn, tableOn, wholeRun } from "../support/manual-examples.js";

const PAGES = [
  "audit-rules.md",
  "policy.md",
  "interfaces.md",
  "concepts.md",
  "bans.md",
  "events.md",
  "supervision.md",
];
const examples = PAGES.flatMap(runsOn);
const under = (heading) => examples.find((example) => example.heading === heading);
const [rewritten, allInterfaces] = [under("history-rewritten"), under("One run through all six")];
const statements = examples.flatMap(({ stated }) => stated);

/** These codes exist only as a union type, so they are read from its source. */
function membersOf(type, file) {
  const source = readFileSync(join(root, "services", file), "utf8");
  const [, union] = source.match(new RegExp(`type ${type} =([^;]*);`));
  return union.match(/(?<=")[a-z-]+(?=")/g);
}

test.each(examples.filter((it) => it !== rewritten && it !== allInterfaces))(
  "$page, $heading: the stated result is the product's",
  async (example) => {
    const { stated } = example;
    const { found, handoffs } = await play(example);
    // An example may pass over a handoff's other facts, but not over a violation or a part of what an envelope holds.
    const due = handoffs.flatMap(({ id, facts, contents }) => [
      ...facts.filter((fact) => stated.includes(fact)),
      ...(stated.some((line) => line.startsWith(`${id} delivers `)) ? contents : []),
    ]);
    expect(stated).not.toEqual([]);
    expect(stated.toSorted()).toEqual([...found, ...due].toSorted());
  },
);

test("history-rewritten: the stated message is what verify gives once the last event is deleted", async () => {
  const where = { ledger: scratch() };
  await appendEvents(where, wholeRun(rewritten.lines));
  await signCheckpoints(where);
  const database = new Sqlite(join(where.ledger, "ledger.db"));
  database.exec("DELETE FROM log WHERE position = (SELECT max(position) FROM log)");
  database.close();
  const { violations } = await verifyLedger(where, undefined);
  expect(rewritten.stated).toEqual(violations.map(({ code, message }) => `${code}: ${message}`));
});

test.each(INTERFACES)("%s delivers and withholds what its column says", async (name) => {
  const [header, ...rows] = tableOn("interfaces.md", "Item");
  const sections = { rules: [{ name, interface: name }] };
  const { found, handoffs } = await play({ ...allInterfaces, sections });
  expect(Object.fromEntries(rows.map((row) => [row[0], row[header.indexOf(name)]]))).toEqual(
    handoffs[0].fates,
  );
  expect(found).toEqual([]);
});

test("every violation and advisory has an example under its own heading", () => {
  const codes = [...Object.keys(FAMILY_OF), ...ADVISORY_CODES];
  expect(codes.filter((code) => !under(code)?.stated.some((line) => line.includes(`${code}: `)))).toEqual([]);
});

test("the table of violations has every code and its family, in order", () => {
  const [, ...rows] = tableOn("audit-rules.md", "Code");
  expect(rows.map(([code, family]) => [code, family])).toEqual(Object.entries(FAMILY_OF));
});

test("every reason to withhold is listed in order, and has an example", () => {
  const [, ...rows] = tableOn("interfaces.md", "Reason");
  expect(rows.map(([reason]) => reason)).toEqual(REASONS);
  const cells = tableOn("interfaces.md", "Item").flat();
  const isShown = (reason) => cells.includes(reason) || statements.some((it) => it.endsWith(` as ${reason}`));
  expect(REASONS.filter((reason) => !isShown(reason))).toEqual([]);
});

test("every refusal is listed in order, and has an example unless that takes 100,000 events", () => {
  const codes = membersOf("RefusalCode", "ledger/errors.ts");
  const [, ...rows] = tableOn("policy.md", "Code");
  expect(rows.map(([code]) => code)).toEqual(codes);
  const isShown = (code) => statements.some((it) => it.endsWith(` is refused as ${code}`));
  expect(codes.filter((code) => !isShown(code))).toEqual(["run-too-large"]);
});
