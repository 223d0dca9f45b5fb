// Segments, their catalogue, and backups.
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { readBackup } from "../../../services/backup/read-backup.js";
import { Archive } from "../../../services/storage/archive/archive.js";
import { Overtaken } from "../../../services/storage/archive/catalog.js";
import { FolderStore } from "../../../services/storage/archive/folder-store.js";
import { erasedRow, rowOf } from "../../../services/storage/rows.js";
import { fileWith, scratch } from "../../support/cli.js";
import { command, interleave, MARKER, markedRun } from "../../support/custody.js";
import { copyOf, signCheckpoints } from "../../support/evidence.js";

const row = (offset, key, text = "") =>
  key === ""
    ? erasedRow(0, offset, "0".repeat(64))
    : rowOf(0, { offset, loggedAt: 1, key }, "whole", { event: { text } });

const comparable = (record) => ({ ...record, bytes: `${record.bytes}` });

async function read(archive, reading) {
  const found = [];
  for await (const { records } of archive.read({ partition: 0, from: 0, ...reading })) found.push(...records);
  return found.map(comparable);
}

test("any stretch of any runs reads back as it was written, and gzip alone reads every row", async () => {
  const keys = fc.constantFrom(null, "", "a", 'b","state":"erased', "c\n\u2028");
  const rows = fc.array(fc.tuple(fc.integer({ min: 1, max: 3 }), keys, fc.constantFrom(0, 40_000)), {
    minLength: 1,
    maxLength: 20,
  });
  const property = fc.asyncProperty(rows, fc.uniqueArray(keys), fc.nat(30), async (drawn, wanted, from) => {
    const offsetOf = (at) => drawn.slice(0, at + 1).reduce((sum, [step]) => sum + step, -1);
    const offset = offsetOf(drawn.length);
    const written = drawn.map(([, key, size], at) => row(offsetOf(at), key, "x".repeat(size)));
    const archive = new Archive(new FolderStore(scratch()), "l");
    const head = await archive.head(0);
    const segment = await archive.upload(head, written, [0, offset + 1]);
    await archive.catalog(0).commit(head, [segment], undefined);
    expect(await read(archive, { to: offset + 1 })).toEqual(written.map(comparable));
    expect(await read(archive, { from, to: offset + 1, keys: new Set(wanted) })).toEqual(
      written.filter((it) => it.offset >= from && wanted.includes(it.key)).map(comparable),
    );
    const file = join(archive.store.address, archive.catalog(0).pathOf("segments", segment.name));
    expect(`${gunzipSync(readFileSync(file))}`.split("\n").slice(0, -1).sort()).toEqual(
      written.map(({ bytes }) => `${bytes}`).sort(),
    );
  });
  await fc.assert(property, { seed: 19, numRuns: 15 });
});

test("one run is read without the rest of its segment", async () => {
  const archive = new Archive(new FolderStore(scratch()), "l");
  const head = await archive.head(0);
  const rows = Array.from({ length: 400 }, (_, at) =>
    row(at, `run-${at % 40}`, crypto.randomUUID().repeat(200)),
  );
  const segment = await archive.upload(head, rows, [0, 400]);
  await archive.catalog(0).commit(head, [segment], undefined);
  const get = vi.spyOn(archive.store, "get");
  expect(await read(archive, { to: 400, keys: new Set(["run-7"]) })).toHaveLength(10);
  const ranges = get.mock.calls.filter(([name]) => name.includes("segments")).map(([, range]) => range);
  const { length } = await archive.store.get(archive.catalog(0).pathOf("segments", segment.name));
  expect(ranges).toHaveLength(1);
  expect(ranges[0][1]).toBeLessThan(length / 20);
});

test("a catalogue pages its segments, lets one of two writers win, and sweeps only what can never count", async () => {
  const folder = scratch();
  const [archive, rival] = [0, 1].map(() => new Archive(new FolderStore(folder), "l"));
  const first = await archive.head(0);
  const real = await archive.upload(first, [row(0, "a", "old")], [0, 1]);
  const rest = Array.from({ length: 600 }, (_, at) => ({
    ...real,
    from: at + 1,
    to: at + 2,
    name: real.name.replace(/^\d+/, `${at + 1}`.padStart(15, "0")),
  }));
  const head = await archive.catalog(0).commit(first, [real, ...rest], undefined);
  expect([head.pages.length, head.segments.length]).toEqual([2, 89]);
  for (const offset of [0, 255, 256, 600])
    expect((await archive.catalog(0).segmentAt(head, offset)).from).toBe(offset);

  expect(`${(await read(rival, { to: 1 }))[0].bytes}`).toContain("old");
  const [won, lost] = await Promise.all(
    ["new", "lost"].map((text) => archive.upload(head, [row(0, "a", text)], [0, 1])),
  );
  const next = await archive.catalog(0).commit(head, [won], undefined);
  await expect(rival.catalog(0).commit(head, [lost], undefined)).rejects.toThrow(Overtaken);
  const underWay = await rival.upload(next, [row(601, "a")], [601, 602]);
  await archive.catalog(0).sweep();
  expect(readdirSync(join(folder, "0/segments"))).toEqual(
    [won, underWay].map(({ name }) => `${name}.jsonl.gz`),
  );
  expect(`${(await read(rival, { to: 1 }))[0].bytes}`).toContain("new");
  await expect(new Archive(new FolderStore(folder), "other").head(0)).rejects.toThrow("is that of ledger l");
});

describe("a backup", () => {
  const [where, out] = [{ ledger: scratch() }, scratch()];

  beforeAll(async () => {
    await command(where, ["publish", fileWith(interleave(markedRun(MARKER), markedRun("kept")))]);
    await command(where, ["redact", "run-kept", "e10-kept", "--why", "x"]);
    await command(where, ["erase", "--run", `run-${MARKER}`, "--why", "x"]);
    await signCheckpoints(where);
    await command(where, ["backup", "--out", out]);
  });

  test("restores to a folder with the same lines, proofs and offers, and never over a ledger", async () => {
    const restored = { ledger: join(scratch(), "new") };
    await command(restored, ["restore", out]);
    for (const words of ["replay", "verify --json", "envelope run-kept e19-kept"])
      expect((await command(restored, words)).stdout, words).toEqual((await command(where, words)).stdout);
    expect((await command(restored, ["restore", out], { status: 2 })).stderr).toContain(
      "holds a ledger already",
    );
    await command(where, ["backup", "--out", out], { status: 2 });
  });

  const only = (folder, kind) => join(folder, "0", kind, readdirSync(join(folder, "0", kind))[0]);
  const edit = (file, from, to) => writeFileSync(file, `${readFileSync(file)}`.replace(from, to));

  test.each([
    [
      "a segment edited",
      (it) =>
        writeFileSync(
          only(it, "segments"),
          gzipSync(`${gunzipSync(readFileSync(only(it, "segments")))}`.replace("task-kept", "task-lost")),
        ),
      /edited or swapped/,
    ],
    ["a segment removed", (it) => rmSync(only(it, "segments")), /is missing/],
    [
      "an index swapped",
      (it) => copyFileSync(join(it, "violations.json"), only(it, "indexes")),
      /edited or swapped/,
    ],
    ["its head removed", (it) => rmSync(only(it, "heads")), /offset 0 of partition 0 is neither/],
    ["a feed edited", (it) => writeFileSync(join(it, "violations.json"), "[]"), /violations.json was edited/],
    ["a shorter end", (it) => edit(join(it, "backup.json"), /"end": \d+/, '"end": 5'), /now holds 5/],
    [
      "a bad field",
      (it) => edit(join(it, "backup.json"), '"backup": 1', '"backup": 9'),
      /backup.json:1: field "backup"/,
    ],
    [
      "a damaged secret",
      (it) => edit(join(it, "backup.json"), '"value": "', '"value": "0'),
      /"secret" does not match/,
    ],
    ["no manifest", (it) => rmSync(join(it, "backup.json")), /writes that file last/],
  ])("with %s is refused", async (_, damage, expected) => {
    const copy = copyOf(out);
    damage(copy);
    await expect(readBackup(copy)).rejects.toThrow(expected);
  });

  test("that is refused leaves no ledger", async () => {
    const ledger = join(scratch(), "new");
    await command({ ledger }, ["restore", scratch()], { status: 2 });
    expect(existsSync(ledger)).toBe(false);
  });
});
