// The policy's constraints: in verdicts, in envelopes, and wherever either is shown.
import { describe, expect, test } from "vitest";
import { explainInLines } from "../../services/analysis/explain/witness.js";
import { comparePolicy } from "../../services/analysis/policy-diff.js";
import { describeExplanation } from "../../services/cli/reports/explanation.js";
import { render } from "../../services/client/render/index.js";
import { envelope as envelopeSchema } from "../../services/gateway/schemas.js";
import { openLedger } from "../../services/index.js";
import { defaultPolicy } from "../../services/io/bundled.js";
import { adoptionOf } from "../../services/ledger/control.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { scratch } from "../support/cli.js";
import { serveHere } from "../support/console.js";
import { audit, policyWith, project } from "../support/files.js";
import {
  accept,
  action,
  always,
  constraint,
  decision,
  forge,
  grant,
  play,
  replacing,
  request,
  revoke,
  start,
  verdicts,
} from "../support/histories.js";
import { appendRaw, eventually } from "../support/ledgers.js";

const keep = {
  id: "keep",
  text: "Leave the sources alone.",
  forbids: { action: "write", resource: "**/*.ts" },
};
const prose = { id: "prose", text: "Write plainly." };
const sections = { constraints: [keep, prose] };
const write = (id, fields) => action(id, "a", { derived: true, ...fields });
const adopt = (epoch, more) => adoptionOf(policyWith(more), epoch, "user");

test.each([
  ["beats a grant", [grant("g", "user"), action("x", "a")], ["x: forbidden-action"]],
  [
    "is not lifted by a principal",
    [revoke("r", "user", "keep"), write("x")],
    ["r: unauthorised-change", "x: forbidden-action"],
  ],
  [
    "outlasts a constraint that took its id",
    [constraint("keep", "a"), revoke("r", "a", "keep"), write("x")],
    ["x: forbidden-action"],
  ],
  [
    "does not shield a grant that took its id",
    [grant("prose", "user"), revoke("r", "user", "prose"), action("x", "a", { resource: "src/x" })],
    ["x: no-authority"],
  ],
  ["is no permission", [action("x", "a", { resource: "y", under: "prose" })], ["x: text-as-authority"]],
  ["may be cited as a reason", [decision("d", "a", { basedOn: ["prose"] })], []],
])("a standing constraint %s", async (_, events, expected) => {
  expect(await verdicts(play(events, sections).lines)).toEqual(expected);
});

test("one with unlessApproved yields to an approval, once", async () => {
  const constraints = [{ ...keep, forbids: { ...keep.forbids, unlessApproved: true } }];
  const exact = { arguments: { n: 1 } };
  const events = [
    write("early", exact),
    grant("ok", "user", { ...exact, maxUses: 1 }),
    write("x", exact),
    write("late", exact),
  ];
  expect(await verdicts(play(events, { constraints }).lines)).toEqual([
    "early: forbidden-action",
    "late: spent-grant",
  ]);
});

test("they hold from their policy to the next, and under format 1 the section means nothing", async () => {
  const unread = {
    ...adoptionOf({ ...defaultPolicy(1), constraints: "any" }, 1, "user"),
    loggedAt: "2026-03-02T09:00:00Z",
  };
  const step = (n) => [action(`x${n}`, "a"), request(`h${n}`, "a", "b", "delegate")];
  const events = [
    unread,
    start,
    grant("g", "user"),
    ...step(1),
    adopt(2, sections),
    ...step(2),
    adopt(3, {}),
    ...step(3),
  ];
  const { lines } = project(events);
  expect(await verdicts(events)).toEqual(["x2: forbidden-action"]);
  expect(lines.flatMap((it) => (it.standing ? [it.standing] : []))).toEqual([[], ["keep", "prose"], []]);
});

test.each([
  [{ constraints: [keep, keep] }, /"constraints" has two with one id/],
  [
    { constraints: [{ ...keep, forbids: { action: "x", resource: "!a" } }] },
    /"constraints\[0\].forbids.resource" may use only/,
  ],
  [
    { ...sections, grants: [{ id: "prose", holder: "a", action: "x", resource: "y" }] },
    /"constraints\[1\].id" is also a grant's/,
  ],
])("a bad section is refused in a file, and has no effect in the log: %#", async (bad, message) => {
  expect(() => policyWith(bad)).toThrow(message);
  const logged = {
    ...adoptionOf({ ...defaultPolicy(), ...bad }, 2, "user"),
    loggedAt: "2026-03-02T09:00:00Z",
  };
  expect((await audit([adopt(1, {}), logged, start, write("x")])).violations).toMatchObject([
    { code: "unauthorised-change", message: expect.stringMatching(message) },
  ]);
});

describe("an envelope", () => {
  const events = [constraint("own", "user"), request("h", "a", "b")];
  const { envelope, outcome, run, lines } = play(
    [...events, accept("h", "b"), decision("d", "b", { basedOn: ["prose"] })],
    sections,
  );

  test("shows them first, to a program and to a model", () => {
    expect(envelope("h").constraints).toEqual([
      ...sections.constraints.map((it) => ({ type: "constraint", run: "r", actor: "policy", ...it })),
      expect.objectContaining({ id: "own", seq: 2 }),
    ]);
    expect(render(envelope("h"), { format: "markdown" }).body).toMatch(
      /## Constraints\nconstraint `keep` by `policy`.*Leave the sources.*\*\*\/\*\.ts.*Write plainly.*Keep the API/s,
    );
    const { constraints } = envelope("h");
    expect(
      envelopeSchema.safeParse({ ...envelope("h"), constraints: constraints.slice(0, 2) }).error,
    ).toBeUndefined();
  });

  test("counts them in its tokens and its budget", () => {
    const { tokens } = outcome("h");
    expect(tokens).toBeGreaterThan(play(events).outcome("h").tokens + 20);
    const within = (budget) => play(events, { ...sections, ...always("raw", budget) }).outcome("h").code;
    expect([within(tokens), within(tokens - 1)]).toEqual([undefined, "over-budget"]);
  });

  test("that leaves one out is reported", async () => {
    const { violations } = await audit(
      replacing(lines, forge(run, outcome("h"), {}, { standing: ["prose"] })),
    );
    expect(violations).toMatchObject([
      { code: "protected-item-withheld", message: expect.stringContaining('the standing constraint "keep"') },
    ]);
  });

  test("is explained with them", () => {
    const explanation = explainInLines(
      lines.map((it) => JSON.stringify(it)),
      defaultPolicy(),
      { run: "r", event: "d" },
    );
    expect(describeExplanation(explanation)).toMatch(
      /Standing constraints: "keep", "prose"\n.*"keep": "Leave the sources alone." \(forbids "write" on "\*\*\/\*\.ts"\).*"prose" is a standing constraint/s,
    );
  });
});

test("on a ledger, the gate, the console and the policy diff know them", async () => {
  const where = { ledger: scratch() };
  const service = await serveHere(where);
  await appendRaw(where, [adopt(2, sections)]);
  const ledger = await openLedger({ ledger: service.url });
  try {
    await ledger.append([start, grant("g", "user"), write("x")]);
    const agent = ledger.run("r").agent("a");
    expect(await agent.authorise({ action: "write", resource: "src/y.ts" })).toMatchObject({
      allowed: false,
      code: "forbidden-action",
    });
    expect(await agent.authorise({ action: "write", resource: "src/y.md" })).toMatchObject({ allowed: true });
    const { constraints } = await agent.handoff({ id: "h", to: "b", shape: "pipeline" });
    expect(constraints).toMatchObject([keep, prose]);
    expect((await ledger.run("r").agent("b").trail()).envelopes).toMatchObject([{ constraints }]);

    expect(await service.ask("handoff", { run: "r", handoff: "h" })).toMatchObject({
      standing: [keep, prose].map(({ id }) => ({ id })),
      proof: { digestMatches: true },
    });
    await eventually(async () => (await service.ask("violations")).found.rows).toHaveLength(1);
    const [{ key }] = (await service.ask("violations")).found.rows;
    expect((await service.ask("violation", { key })).related).toMatchObject([
      { id: "keep", standing: { text: keep.text } },
    ]);

    const other = policyWith({
      constraints: [
        { ...prose, text: "Write well." },
        { ...prose, id: "new" },
      ],
    });
    await withBackend(where, "read", async ({ log }) => {
      const found = [];
      for await (const comparison of comparePolicy(log, other, {})) found.push(comparison);
      expect(found).toMatchObject([{ changed: true, added: ["prose", "new"], removed: ["keep", "prose"] }]);
    });
  } finally {
    await ledger.close();
    await service.stop();
  }
});
