import { expect, test } from "vitest";
import { MAX_EVENT_BYTES, MAX_NESTING } from "../../services/ledger/format/limits.js";
import { checkEvent } from "../../services/ledger/validate.js";
import {
  action,
  call,
  constraint,
  decision,
  event,
  finding,
  grant,
  receipt,
  request,
  summary,
  turn,
} from "../support/histories.js";

const problem = (value) => checkEvent(value, "writer").problem;

test.each([
  [event("findng", "x", "a"), /"type".*did you mean "finding"/],
  [event("handoff_requested", "x", "a"), /did you mean "handoff.requested"/],
  [event("zebra-crossing", "x", "a"), /names no event type: "zebra-crossing"$/],
  [finding("x", "a", { claim: undefined, clam: "y" }), /"clam" is not known; did you mean "claim"/],
  [finding("x", "a", { based_on: [] }), /did you mean "basedOn"/],
  [finding("x", "a", { provenance: "observd" }), /"provenance" must be one of.*did you mean "observed"/],
  [finding("x", undefined), /"actor" is required/],
  [finding("", "a"), /"id" must not be empty/],
  [finding("x".repeat(1025), "a"), /"id" is over the limit of 1024/],
  [finding("x", "a", { basedOn: "y" }), /"basedOn" must be a list/],
  [finding("x", "a", { time: "2026-03-02T09:00:00" }), /"time".*time zone/],
  [finding("x", "a", { time: "2026-02-30T09:00:00Z" }), /"time" must be an ISO 8601/],
  [decision("x", "a", { ruledOut: [{ approach: "y" }] }), /"ruledOut\[0\].why" is required/],
  [constraint("x", "a", { forbids: { action: "a", resouce: "b" } }), /"forbids.resouce".*"resource"/],
  [grant("x", "a", { resource: "*.ts" }), /"resource" must be an exact name/],
  [grant("x", "a", { depth: -1 }), /"depth" must be at least 0/],
  [grant("x", "a", { maxUses: 1.5 }), /"maxUses" must be a whole number/],
  [action("x", "a", { arguments: [] }), /"arguments" must be a JSON object/],
  [action("x", "a", { arguments: { n: Number.NaN } }), /"arguments.n" is not a JSON value/],
  [receipt("x", "a", { digest: "abc" }), /"digest" must be sha256:/],
  [turn("x", "a", { parts: [] }), /"text" cannot stand beside "parts"/],
  [{ ...call("x", "a"), parts: [{ kind: "txt" }] }, /"parts\[0\].kind" must be one of.*"text"/],
  [request("x", "a", "b", "escalate"), /"shape".*did you mean "escalation"/],
  [[], /must be a JSON object/],
])("case %#: the message names the field", (value, message) => {
  expect(problem(value)).toMatch(message);
});

test("no message echoes a field's value", () => {
  const samples = [finding, decision, grant, action, receipt, turn, call, constraint].map((make) =>
    make("x", "a"),
  );
  const edits = samples.flatMap((sample) =>
    [...Object.keys(sample), "time", "unknown"]
      .filter((field) => field !== "type")
      .flatMap((field) =>
        ["Swordfish *", ["Swordfish"], { text: "Swordfish" }].map((it) => ({ ...sample, [field]: it })),
      ),
  );
  const messages = edits.map(problem).filter(Boolean);
  expect(messages.length).toBeGreaterThan(100);
  expect(messages.filter((message) => /swordfish/i.test(message))).toEqual([]);
});

test.each(["x", "é", "\n"])("the limit on size counts the JSON bytes of %j", (character) => {
  const room = MAX_EVENT_BYTES - JSON.stringify(summary("x", "a", { text: "" })).length;
  const most = Math.floor(room / (Buffer.byteLength(JSON.stringify(character)) - 2));
  expect(problem(summary("x", "a", { text: character.repeat(most) }))).toBeUndefined();
  expect(problem(summary("x", "a", { text: character.repeat(most + 1) }))).toMatch("900 KiB");
});

test("the limit on nesting counts the event itself, and stops a cycle", () => {
  const nested = (depth) => (depth === 1 ? {} : { in: nested(depth - 1) });
  const cycle = {};
  cycle.self = cycle;
  expect(problem(action("x", "a", { arguments: nested(MAX_NESTING - 1) }))).toBeUndefined();
  for (const tooDeep of [nested(MAX_NESTING), cycle]) {
    expect(problem(action("x", "a", { arguments: tooDeep }))).toMatch(/"arguments.*limit of 64/);
  }
});

test("null is absent, except inside arguments", () => {
  const checked = checkEvent(action("x", "a", { under: null, arguments: { n: null } }), "writer");
  expect(checked.event).toStrictEqual(action("x", "a", { arguments: { n: null } }));
});
