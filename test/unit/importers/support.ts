import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { importPaths } from "../../../services/importers/index.js";
import { checkEvent } from "../../../services/ledger/validate.js";
import { audit, project } from "../../support/files.js";
import { parseLines } from "../../support/scenarios.js";
import { sharedData } from "../../support/shared-data.js";

export const jsonLines = (values) => `${values.map((value) => JSON.stringify(value)).join("\n")}\n`;

/** A folder of these files. Anything but text or bytes is written as JSON. */
export function folderOf(files) {
  const folder = mkdtempSync(join(tmpdir(), "import-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 1));
  }
  return folder;
}

export const importFiles = (files, options = {}) => importPaths([folderOf(files)], options);

export async function expectSound(events) {
  expect(events.map((event) => checkEvent(event, "writer").problem).filter(Boolean)).toEqual([]);
  expect(new Set(events.map(({ id }) => id)).size).toBe(events.length);
  const { lines } = project(events);
  expect(lines.filter(({ type }) => type === "handoff.refused")).toEqual([]);
  expect((await audit(lines)).violations).toEqual([]);
}

/** The events of the one run in these files, checked to project and audit cleanly. */
export async function runOf(files) {
  const { runs, failures } = await importFiles(files);
  expect(failures).toEqual([]);
  expect(runs).toHaveLength(1);
  await expectSound(runs[0].events);
  return runs[0].events;
}

export const turnsIn = (events) => events.filter(({ type }) => type === "turn");
export const partsIn = (events, kind) =>
  turnsIn(events).flatMap(({ parts }) => parts.filter((part) => part.kind === kind));
export const textOf = ({ parts }) =>
  parts.flatMap(({ kind, text }) => (kind === "text" || kind === "result" ? [text] : [])).join("\n");

/** One line for each turn, summary and request. */
export const outline = (events) =>
  events.flatMap((event) => {
    if (event.type === "turn") return `${event.actor} ${event.role}: ${textOf(event)}`.trim();
    if (event.type === "summary") return `${event.actor} summary: ${event.text}`;
    return event.type === "handoff.requested" ? `${event.actor} ${event.shape} ${event.to}` : [];
  });

export const handoffsIn = (events) => outline(events.filter(({ type }) => type === "handoff.requested"));

export function samples(folder, pattern) {
  const root = sharedData(`traces/${folder}`);
  const found = readdirSync(root, { recursive: true }).filter((name) => pattern.test(name));
  expect(found.length).toBeGreaterThan(0);
  return found.map((name) => join(root, name));
}

export function sourceOf(path) {
  const text = readFileSync(path, "utf8");
  return path.endsWith(".jsonl") ? parseLines(text) : JSON.parse(text);
}

export const eventsOf = async (path) => (await importPaths([path])).runs.flatMap(({ events }) => events);
