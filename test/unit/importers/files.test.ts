import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { importPaths } from "../../../services/importers/index.js";
import { policyWith, project } from "../../support/files.js";
import { folderOf, importFiles, jsonLines, outline, partsIn, runOf, textOf, turnsIn } from "./support.js";

const chat = (...texts) =>
  texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
const messages = chat("Où est le café ?", "Upstairs.", "Thanks.", "Welcome.");

describe("ids", () => {
  it("are the same however the file is saved", async () => {
    const expected = await runOf({ "a.json": messages });
    const text = JSON.stringify(messages, null, 2);
    const forms = [
      `\ufeff${text.replaceAll("\n", "\r\n")}`,
      gzipSync(text),
      Buffer.from(`\ufeff${text}`, "utf16le"),
      JSON.stringify(messages),
      jsonLines(messages),
      { messages },
    ];
    for (const form of forms) expect(await runOf({ "other.log": form })).toEqual(expected);
  });

  it("stay as a log grows", async () => {
    const before = await runOf({ a: messages.slice(0, 2) });
    expect((await runOf({ a: messages })).slice(0, before.length)).toEqual(before);
  });

  it("part conversations that only open alike, and join copies", async () => {
    const other = chat("Où est le café ?", "Upstairs.", "No.");
    const { runs } = await importFiles({
      "1/t.json": messages.slice(0, 3),
      "2/t.json": other,
      "3/t.json": messages,
    });
    expect(runs.map(({ events }) => turnsIn(events).length)).toEqual([4, 3]);
    const logged = async (run) => runs.flatMap(({ events }) => events).filter((event) => event.run === run);
    expect((await importFiles({ "t.json": other }, { logged })).runs[0].events).toEqual(runs[1].events);
  });
});

describe("bad input", () => {
  it("fails a named file that is no run log, and passes over one in a folder", async () => {
    const folder = folderOf({ "notes.txt": "hello", "package.json": { name: "x" }, empty: "" });
    expect(await importPaths([folder])).toMatchObject({ runs: [], failures: [], passedOver: { length: 3 } });
    const { failures } = await importPaths([join(folder, "package.json"), join(folder, "absent")]);
    expect(failures.map(({ message }) => message)).toEqual([
      expect.stringContaining("not a run log"),
      expect.stringContaining("no such file"),
    ]);
  });

  it("names the line and field of a broken run, and keeps the others", async () => {
    const { runs, failures } = await importFiles({
      a: jsonLines([{ messages }, { messages: [messages[0], { content: "x" }] }]),
    });
    expect(runs).toHaveLength(1);
    expect(failures[0].message).toMatch(/a:2: messages\[1\]\.role is required/);
  });

  it("reports a last line that is cut off, even inside a character", async () => {
    const cut = Buffer.concat([
      Buffer.from(jsonLines(messages)),
      Buffer.from('{"role":"user","content":"é').subarray(0, -1),
    ]);
    const { runs, failures, passedOver } = await importFiles({ a: cut });
    expect(turnsIn(runs[0].events)).toHaveLength(4);
    expect(failures).toEqual([]);
    expect(passedOver).toMatchObject([{ line: 5, what: "a last record that is cut off" }]);
  });

  it("reads the NaN that Python writes, and leaves the word in text", async () => {
    const events = await runOf({ a: '[{"role": "user", "content": "Why NaN?", "score": NaN}]' });
    expect(outline(events)).toEqual(["user user: Why NaN?"]);
  });

  it("says when it cannot tell who spoke", async () => {
    const { failures, passedOver } = await importFiles({
      chat: [...messages, { role: "critic", content: "Hm." }],
      steps: { schema_version: "ATIF-v1.5", steps: [{ source: "Agent" }, { source: "critic" }] },
    });
    expect(passedOver[0].what).toContain('unknown role "critic"');
    expect(failures[0].message).toContain("steps[1].source must be");
  });

  it("fails a damaged line in the middle", async () => {
    const { failures } = await importFiles({ a: `${jsonLines(messages)}{oops\n${jsonLines(messages)}` });
    expect(failures[0].message).toMatch(/a:5: not valid JSON/);
  });
});

describe("limits", () => {
  it("splits oversized text and loses none", async () => {
    const huge = "\u0001😀é".repeat(300_000);
    const events = await runOf({ a: chat(huge, "Done.") });
    expect(events[0].objective).toHaveLength(500);
    expect(
      turnsIn(events)
        .slice(0, -1)
        .flatMap(({ parts }) => parts.map(({ text }) => text))
        .join("") === huge,
    ).toBe(true);
  });

  it("turns inline binaries into references", async () => {
    const url = `data:image/png;base64,${"QUJD".repeat(1000)}`;
    const events = await runOf({ a: chat([{ type: "image_url", image_url: { url } }], `See ${url}`) });
    const [{ uri, mediaType }] = partsIn(events, "attachment");
    expect([uri, mediaType]).toEqual([expect.stringMatching(/^urn:sha256:\w{64}$/), "image/png"]);
    expect(textOf(events.at(-1))).toBe(`See ${uri}`);
  });

  it("keeps arguments that are no JSON, or nested too deep", async () => {
    const deep = `${'{"a":'.repeat(100)}1${"}".repeat(100)}`;
    const calls = ["{broken", deep].map((text, id) => ({ id, function: { name: "f", arguments: text } }));
    const events = await runOf({ a: [messages[0], { role: "assistant", tool_calls: calls }] });
    expect(partsIn(events, "call").map((call) => Object.keys(call.arguments))).toEqual([["input"], ["a"]]);
  });

  it("counts the handoffs that the policy would refuse", async () => {
    const history = Array.from({ length: 10 }, (_, index) => ({
      role: "user",
      name: index % 2 ? "b" : "a",
      content: "Again.",
    }));
    expect(turnsIn(await runOf({ a: { history } }))).toHaveLength(10);
    expect((await importFiles({ a: { history } })).passedOver).toMatchObject([
      { what: "a handoff past the policy's limits.repeats", count: 3 },
    ]);
  });

  it.each([
    [1, 1],
    [2, 2],
  ])(
    "under format %i, with a limit of one, logs %i of two handoffs around a person's turn",
    async (format, due) => {
      const says = (name) => ({ role: "assistant", name, content: `I am ${name}.` });
      const policy = policyWith({ format, limits: { handoffs: 1 } });
      const { runs } = await importFiles({ a: [says("a"), says("b"), messages[0], says("c")] }, { policy });
      const outcomes = project(runs[0].events, policy).lines.filter(({ actor }) => actor === "ledger");
      expect(outcomes.map(({ type }) => type)).toEqual(Array(due).fill("handoff.sealed"));
    },
  );

  it("lets no agent pass for a person or the ledger", async () => {
    const named = ["user", "ledger"].map((name) => ({ role: "assistant", name, content: "Hi." }));
    expect(outline(await runOf({ a: named }))).toContain("agent:user pipeline agent:ledger");
  });
});
