import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { readAllJsonRecords } from "../../services/io/event-file.js";
import { readText } from "../../services/io/text-file.js";
import { readLine } from "../../services/ledger/file-fold.js";
import { asFileLines } from "../support/files.js";
import { start, turn } from "../support/histories.js";

const folder = mkdtempSync(join(tmpdir(), "event-file-"));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(content) {
  const path = join(folder, "events");
  writeFileSync(path, content);
  return path;
}
const read = (content) => readAllJsonRecords(saved(content));

const events = [start, turn("t", "a", { text: 'Café } ] " \\ \u2028 😀' })];
const [first, second] = events.map((it) => JSON.stringify(it));
const plain = `${first}\n${second}\n`;
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["no last newline", plain.trimEnd(), [1, 2]],
  ["a byte order mark", `\ufeff${plain}`, [1, 2]],
  ["files with marks, joined", `\ufeff${first}\n\ufeff${second}`, [1, 2]],
  ["UTF-16LE", utf16(`\ufeff${plain}`), [1, 2]],
  ["UTF-16BE", utf16(`\ufeff${plain}`).swap16(), [1, 2]],
  ["UTF-16 with no mark", utf16(plain), [1, 2]],
  ["CRLF", plain.replaceAll("\n", "\r\n"), [1, 2]],
  ["CR", plain.replaceAll("\n", "\r"), [1, 2]],
  ["blank lines", `\n${first}\n \t\n${second}\n\n`, [2, 4]],
  ["an array", JSON.stringify(events), [1, 1]],
  ["a pretty-printed array", JSON.stringify(events, null, 2), [2, 9]],
  ["pretty-printed objects", events.map((it) => JSON.stringify(it, null, 2)).join("\n"), [1, 8]],
  ["gzip", gzipSync(plain), [1, 2]],
  ["gzipped UTF-16", gzipSync(utf16(`\ufeff${plain}`)), [1, 2]],
])("reads %s", async (_, content, lines) => {
  expect(await read(content)).toMatchObject(
    events.map((value, index) => ({ value, line: lines[index], ordinal: index + 1 })),
  );
});

test("a character may straddle two chunks", async () => {
  const value = { text: "€".repeat(800_000) };
  expect((await read(`${JSON.stringify(value)}\n${first}`)).map((it) => it.value)).toEqual([value, start]);
});

test.each(["", "\ufeff", "\n\n", "[]"])("%j holds no records", async (content) => {
  expect(await read(content)).toEqual([]);
});

test.each([
  ["a cut-off line", second.slice(0, 40), /cut off/],
  ["Latin-1", Buffer.from('{"text":"Café"}', "latin1"), /not UTF-8/],
  ["prose", "Swordfish", /^not valid JSON: expected an object, which starts with \{$/],
  ["a bare word", '{"text": Swordfish}', /^not valid JSON(, at character \d+)?$/],
])("%s spoils only its own line", async (_, bad, problem) => {
  const records = await read(Buffer.concat([`${first}\n`, bad, `\n${first}`].map((it) => Buffer.from(it))));
  expect(records).toMatchObject([
    { value: start },
    { line: 2, problem: expect.stringMatching(problem) },
    { value: start },
  ]);
});

test.each([`[${first},\n`, `[${first},\n${second.slice(0, 40)}`])(
  "a cut-off array is noticed: %#",
  async (content) => {
    expect(await read(content)).toMatchObject([
      { value: start },
      { problem: expect.stringMatching(/cut off/) },
    ]);
  },
);

test("a file that cannot be read is named", async () => {
  await expect(readAllJsonRecords(join(folder, "absent"))).rejects.toThrow(/absent: .*no such file/);
  await expect(readAllJsonRecords(folder)).rejects.toThrow(/it is a folder/);
  await expect(read(gzipSync(plain).subarray(0, 60))).rejects.toThrow(/events: cannot be read/);
});

test("whole text is decoded alike, and Latin-1 is refused by line", async () => {
  expect(await readText(saved(utf16("\ufeffa: é\r\nb: 2")))).toBe("a: é\nb: 2");
  await expect(readText(saved(Buffer.from("a: 1\nb: é", "latin1")))).rejects.toThrow(/events:2: .*not UTF-8/);
});

const readOne = (value) => readLine(asFileLines([value])[0]).reading;

test.each([
  "2026-03-02T09:00:00.000000Z",
  "2026-03-02T10:00:00+01:00",
  "2026-03-02 10:00:00 +0100",
  "2026-03-02 09:00:00+00",
  "2026/03/02 09:00:00 UTC",
  "2026-03-02t09:00:00,0z",
  "2026-03-02T09:00Z",
])("%s is nine o'clock UTC", (time) => {
  expect(Date.parse(readOne({ ...start, time }).event?.time)).toBe(Date.UTC(2026, 2, 2, 9));
});

test.each(["2026-03-02 09:00:00", "02/03/2026 09:00 UTC", 1772442000])(
  "%s is refused, not guessed at",
  (time) => {
    expect(readOne({ ...start, time }).problem).toMatch('field "time"');
  },
);

test("a missing id comes from the record's number and content, whatever the layout", async () => {
  const bare = { ...events[1], id: undefined };
  const ids = async (content) => (await read(content)).map((it) => readLine(it).reading.event.id);
  const fromLines = await ids(`${JSON.stringify(bare)}\n`.repeat(2));
  expect(new Set(fromLines).size).toBe(2);
  expect(await ids(JSON.stringify([bare, bare], null, 2))).toEqual(fromLines);
  expect(await ids(JSON.stringify({ ...bare, text: "Other." }))).not.toContain(fromLines[0]);
});
