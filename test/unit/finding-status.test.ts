import { expect, test } from "vitest";
import { draft, finding, play, request, review } from "../support/histories.js";

const found = [
  finding("f", "a"),
  request("to-b", "a", "b", "delegate"),
  request("to-c", "a", "c", "delegate"),
];
const verdict = (id, actor, word, fields = {}) =>
  review(id, actor, { target: "f", verdict: word, checked: undefined, ...fields });
const rival = (fields = {}) => finding("other", "b", { supersedes: "f", ...fields });
const onward = request("h", "a", "z");
const statusIn = (envelope) => envelope.findings.find(({ id }) => id === "f").status;

test.each([
  ["no review", [], "unreviewed"],
  ["passed by an agent that was given it", [verdict("1", "b", "pass")], "verified"],
  ["checked in a passing review of a draft", [draft("d", "b"), review("1", "c")], "verified"],
  [
    "checked in a failing review of a draft",
    [draft("d", "b"), review("1", "c", { verdict: "fail" })],
    "unreviewed",
  ],
  ["passed by its author", [verdict("1", "a", "pass")], "unreviewed"],
  ["passed by an agent that never saw it", [verdict("1", "e", "pass")], "unreviewed"],
  [
    "repeated by others from the same source",
    [finding("2", "b"), finding("3", "c", { basedOn: ["f"] })],
    "unreviewed",
  ],
  ["failed", [verdict("1", "b", "fail")], "disputed"],
  ["failed by one and passed by another", [verdict("1", "b", "fail"), verdict("2", "c", "pass")], "disputed"],
  ["failed and then passed by the same", [verdict("1", "b", "fail"), verdict("2", "b", "pass")], "verified"],
  [
    "failed and then passed by a person",
    [verdict("1", "b", "fail"), verdict("2", "user", "pass")],
    "verified",
  ],
  [
    "passed by a person and then failed",
    [verdict("1", "user", "pass"), verdict("2", "b", "fail")],
    "disputed",
  ],
  ["contradicted by another's finding", [rival()], "disputed"],
  ["contradicted in a finding that the receiver may not read", [rival({ audience: ["c"] })], "unreviewed"],
  [
    "failed in a review that the receiver may not read",
    [verdict("1", "b", "fail", { audience: ["c"] })],
    "unreviewed",
  ],
])("a finding: %s", (_, events, status) => {
  expect(statusIn(play([...found, ...events, onward]).envelope("h"))).toBe(status);
});

test("an envelope keeps the status as of its request", () => {
  const { envelope } = play([...found, verdict("1", "b", "fail"), onward]);
  expect([statusIn(envelope("to-b")), statusIn(envelope("h"))]).toEqual(["unreviewed", "disputed"]);
});

test("a finding that its author replaced is superseded, whatever its reviews", () => {
  const { run } = play([...found, verdict("1", "user", "pass"), finding("new", "a", { supersedes: "f" })]);
  expect(run.reviews.statusOf(run.entries.get("f"), run.seq + 1)).toBe("superseded");
});
