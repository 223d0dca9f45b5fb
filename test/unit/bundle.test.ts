import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { manifestStatement } from "../../services/evidence/bundle-format.js";
import { verifyBundle } from "../../services/evidence/verify-bundle.js";
import { sha256Hex } from "../../services/ledger/format/canonical.js";
import { hashEvent } from "../../services/ledger/format/hash.js";
import { signNote } from "../../services/ledger/format/note.js";
import { KeyFolder } from "../../services/runtime/keys.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { handoff, root, scratch } from "../support/cli.js";
import {
  alterLines,
  appendFindings,
  copyOf,
  linesOf,
  SECRET,
  signCheckpoints,
  writeStory,
} from "../support/evidence.js";

const where = { ledger: scratch() };
const kept = scratch();
const bundles = { whole: scratch(), "one-run": scratch() };
const keys = new KeyFolder(where);
/** A copy from before the kept checkpoint, which went its own way. */
let fork;

beforeAll(async () => {
  await writeStory(where);
  fork = { ledger: copyOf(where.ledger), keys: keys.path };
  await appendFindings(where, "two", ["a"]);
  await signCheckpoints({ ...where, checkpoints: kept });
  await appendFindings(where, "two", ["b", "c", "d", "e"]);
  await withBackend(where, "write", async ({ log }) => {
    const lookalike = {
      type: "ledger.unreadable",
      run: "one",
      id: "lookalike",
      actor: "analyst",
      bytes: "AA==",
    };
    await log.append(0, [{ key: "one", bytes: log.encode(lookalike) }]);
  });
  const exports = await Promise.all([
    handoff(["export", "--out", bundles.whole], { where }),
    handoff(["export", "--out", bundles["one-run"], "--run", "one"], { where }),
  ]);
  expect(exports.map(({ status, stderr }) => [status, stderr])).toEqual([
    [0, ""],
    [0, ""],
  ]);
});

const problemsIn = async (folder) =>
  (await verifyBundle(folder, { pinned: undefined, kept: undefined })).violations
    .map((it) => it.message)
    .join();

/** What the key's holder could do: make the manifest fit the altered files. */
function signAgain(folder) {
  const manifest = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  for (const name of ["events", "proofs"])
    manifest[name] = `sha256:${sha256Hex(readFileSync(join(folder, `${name}.jsonl`)))}`;
  const text = JSON.stringify(manifest);
  writeFileSync(join(folder, "manifest.json"), text);
  writeFileSync(join(folder, "manifest.sig"), signNote(manifestStatement(text), keys.checkpointSigner()));
}

const at = (folder, id) => linesOf(folder, "events.jsonl").findIndex((line) => line.id === id);
const inLine = (id, change) => (folder) =>
  alterLines(folder, "events.jsonl", (lines) => change(lines, at(folder, id)));
const setting = (id, fields) => inLine(id, (lines, index) => Object.assign(lines[index], fields));
const withProofs = (id, change) => (folder) => {
  const index = at(folder, id);
  for (const file of ["events.jsonl", "proofs.jsonl"])
    alterLines(folder, file, (lines) => change(lines, index));
};
const remove = (lines, index) => lines.splice(index, 1);
const repeat = (lines, index) => lines.splice(index, 0, lines[index]);
const moveUp = (lines, index) => lines.splice(index - 1, 0, ...lines.splice(index, 1));
const outline = (lines, index) => {
  const { seq, loggedAt, ...event } = lines[index];
  lines[index] = { ...hashEvent(event).outline, seq, loggedAt };
};
const inFile = (pick, change) => (folder) => {
  const file = join(folder, pick(folder));
  writeFileSync(file, change(readFileSync(file, "utf8")));
};
const first = (subfolder) => (folder) => join(subfolder, readdirSync(join(folder, subfolder)).sort()[0]);

/** Caught even if the signer is in on it. */
const AGAINST_THE_TREE = [
  ["changed text", setting("first", { claim: "pay 900" }), /changed, added or moved/],
  [
    "a changed loggedAt",
    setting("first", { loggedAt: "2020-01-01T00:00:00.000Z" }),
    /changed, added or moved/,
  ],
  ["an added signature", setting("first", { signature: "x" }), /changed, added or moved/],
  ["a changed seq", setting("second", { seq: 9 }), /"seq" was changed/],
  ["a removed seq", setting("second", { seq: undefined }), /"seq" was changed/],
  ["a changed outline", setting("secret", { actor: "user" }), /changed, added or moved/],
  [
    "a changed unreadable record",
    inLine("last", (lines, index) => Object.assign(lines[index - 1], { key: "two" })),
    /changed/,
  ],
  ["an added event", inLine("second", repeat), /changed, added or moved/],
  ["an event added with a proof", withProofs("second", repeat), /out of its place/],
  ["a removed event", inLine("second", remove), /removed/],
  ["an event removed with its proof", withProofs("second", remove), /out of its place|"seq"/],
  ["a moved event", inLine("secret", moveUp), /moved/],
  ["an event moved with its proof", withProofs("secret", moveUp), /out of its place|"seq"/],
  ["text removed with no redaction", inLine("second", outline), /no valid redaction/],
  ["text removed under an agent's redaction", inLine("first", outline), /no valid redaction/],
  [
    "an event passed off as unreadable",
    inLine("last", (lines, index) => {
      const { seq: _seq, loggedAt, ...event } = lines[index];
      lines[index] = { type: "ledger.unreadable", hash: hashEvent(event).hash, loggedAt };
    }),
    /changed/,
  ],
  [
    "a changed policy file",
    inFile(first("policies"), (text) => text.replace('"user"', '"mallory"')),
    /not a policy/,
  ],
  ["a removed policy file", (folder) => rmSync(join(folder, first("policies")(folder))), /no such file/],
  [
    "an added policy file",
    (folder) => writeFileSync(join(folder, "policies/epoch-2.json"), "{}"),
    /not a policy/,
  ],
  [
    "a changed checkpoint",
    inFile(first("checkpoints"), (text) => text.replace(/\n\d+\n/, "\n3\n")),
    /no good signature/,
  ],
  [
    "a removed checkpoint",
    (folder) => rmSync(join(folder, first("checkpoints")(folder))),
    /not the checkpoints/,
  ],
];

const AGAINST_THE_MANIFEST = [
  ["the last event removed with its proof", withProofs("lookalike", remove), /signed/],
  ["a field that no hash covers", setting("first", { status: "approved" }), /not the file that was signed/],
  [
    "a key given twice",
    inFile(
      () => "events.jsonl",
      (text) => text.replace('"claim"', '"claim":"pay 900","claim"'),
    ),
    /not the file/,
  ],
  [
    "a file cut off",
    inFile(
      () => "events.jsonl",
      (text) => text.slice(0, -20),
    ),
    /not valid JSON/,
  ],
  [
    "a changed manifest",
    inFile(
      () => "manifest.json",
      (text) => text.replace('"exportedAt": "2', '"exportedAt": "1'),
    ),
    /not the manifest/,
  ],
  ["a removed manifest", (folder) => rmSync(join(folder, "manifest.sig")), /no such file/],
];

describe.each(Object.keys(bundles))("a %s bundle", (kind) => {
  test("verifies with no ledger, names the key that it trusted, and agrees with the kept checkpoint", async () => {
    const { status, stdout } = await handoff(["verify", bundles[kind], "--checkpoints", kept], {
      cwd: scratch(),
    });
    expect(status).toBe(0);
    expect(stdout).toContain(
      `Trusted the key that came with the evidence: ${keys.checkpointSigner().verifierKey}`,
    );
    expect(stdout).toContain("1 in agreement");
    expect(stdout).toContain("Identity was asserted");
  });

  test("raises no alarm when rewritten unchanged, signed again or given CRLF", async () => {
    const folder = copyOf(bundles[kind]);
    withProofs("first", () => {})(folder);
    signAgain(folder);
    for (const file of ["events.jsonl", "manifest.sig", first("policies")(folder)]) {
      inFile(
        () => file,
        (text) => text.replaceAll("\n", "\r\n"),
      )(folder);
    }
    expect(await problemsIn(folder)).toBe("");
  });

  test("holds no redacted text, not even in an unreadable record", () => {
    const lines = linesOf(bundles[kind], "events.jsonl");
    const text = JSON.stringify(lines.map((line) => [line, atob(line.bytes ?? "")]));
    expect(text).toContain("pay 100");
    expect(text).not.toContain(SECRET);
    expect(text.includes("another team's business")).toBe(kind === "whole");
  });

  test.each([...AGAINST_THE_TREE, ...AGAINST_THE_MANIFEST])("catches %s", async (_name, alter, message) => {
    const folder = copyOf(bundles[kind]);
    alter(folder);
    expect(await problemsIn(folder)).toMatch(message);
    if (!AGAINST_THE_TREE.some((row) => row[1] === alter)) return;
    signAgain(folder);
    expect(await problemsIn(folder)).toMatch(message);
  });

  test("of a forked log fails against the kept checkpoint, though the same key signed it", async () => {
    await appendFindings(fork, "two", [`x-${kind}`]);
    const out = scratch();
    const flags = kind === "whole" ? [] : ["--run", "one"];
    const refused = await handoff(["export", "--out", out, "--checkpoints", kept, ...flags], { where: fork });
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("history-rewritten") });
    expect(readdirSync(out)).toEqual([]);
    await signCheckpoints(fork);
    await handoff(["export", "--out", out, ...flags], { where: fork });
    const verdict = await handoff(["verify", out, "--checkpoints", kept]);
    expect(verdict).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("contradicts the kept checkpoint"),
    });
  });
});

test("verify exits 1 with file and line for a change, or for a signer that is not the pinned one", async () => {
  const folder = copyOf(bundles.whole);
  setting("first", { claim: "pay 900" })(folder);
  const [changed, pinned, stranger, none] = await Promise.all(
    [
      [folder],
      [bundles.whole, "--key", join(kept, readdirSync(kept).at(-1))],
      [bundles.whole, "--key", keys.create("stranger").verifierKey],
      [scratch()],
    ].map((flags) => handoff(["verify", ...flags])),
  );
  expect(changed).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`events.jsonl:${at(folder, "first") + 1}`),
  });
  expect(pinned).toMatchObject({ status: 0, stdout: expect.stringContaining("the pinned key") });
  expect(stranger).toMatchObject({ status: 1, stdout: expect.stringContaining("not a pinned key") });
  expect(none.status).toBe(2);
});

test("export overwrites nothing, and leaves nothing after a failure", async () => {
  const out = join(scratch(), "bundle");
  const [full, unknown] = await Promise.all([
    handoff(["export", "--out", bundles.whole], { where }),
    handoff(["export", "--out", out, "--run", "nowhere"], { where }),
  ]);
  expect(full).toMatchObject({ status: 2, stderr: expect.stringContaining("not empty") });
  expect(unknown).toMatchObject({ status: 2, stderr: expect.stringContaining('no run "nowhere"') });
  expect(existsSync(out)).toBe(false);
  expect(await problemsIn(bundles.whole)).toBe("");
});

test("Go's sumdb/note and tlog accept the key, the checkpoints and both kinds of proof", {
  timeout: 180_000,
}, ({ skip }) => {
  const go = (...args) => spawnSync("go", args, { cwd: join(root, "test/go"), encoding: "utf8" });
  if (go("version").error && !process.env.CI) skip("Go is not installed");
  const program = join(scratch(), "interop");
  expect(go("build", "-o", program, ".")).toMatchObject({ status: 0 });
  const { verifierKey, name } = keys.checkpointSigner();
  const run = (folder) =>
    spawnSync(program, [folder, verifierKey, join(kept, first(".")(kept)), keys.fileOf(name)], {
      encoding: "utf8",
    });
  expect(run(bundles["one-run"])).toMatchObject({
    stderr: "",
    stdout: "11 records are in the tree of 18, which extends that of 13\n",
  });
  const altered = copyOf(bundles["one-run"]);
  alterLines(altered, "proofs.jsonl", (lines) => lines[3].path.reverse());
  expect(run(altered).stderr).toContain("invalid transparency proof");
});
