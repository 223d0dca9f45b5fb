// A small ledger with signed checkpoints, and the tools to alter copies of it.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { vi } from "vitest";
import { startAuditor } from "../../services/auditor/service.js";
import { authenticate, collectFeed } from "../../services/evidence/checkpoint-store.js";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { runnerSettings } from "../../services/runtime/service-settings.js";
import { prepareSigning } from "../../services/runtime/signing.js";
import { SILENT } from "../../services/storage/logger.js";
import { scratch } from "./cli.js";
import { prefixOf, withRedis } from "./ledgers.js";

import { parseLines } from "./scenarios.js";

export const SECRET = "the door code is 4471";

const finding = (run, id, claim) => ({
  type: "finding",
  run,
  id,
  actor: "analyst",
  claim,
  provenance: "assumed",
});

export async function appendEvents(where, events) {
  const ledger = await openLedger(where);
  await ledger.append(events);
  await ledger.close();
}

export const appendFindings = (where, run, ids) =>
  appendEvents(
    where,
    ids.map((id) => finding(run, id, `claim ${id}`)),
  );

/** Two runs, a redaction, one that an agent may not make, and an unreadable record that quotes the redacted text. */
export async function writeStory(where) {
  await appendEvents(where, [
    ...["one", "two"].map((run) => ({
      type: "run.started",
      run,
      id: "start",
      actor: "user",
      objective: run,
    })),
    finding("one", "first", "pay 100"),
    finding("two", "other", "another team's business"),
    finding("one", "second", "pay on Monday"),
    finding("one", "secret", SECRET),
    { type: "redaction", run: "one", id: "hide", actor: "user", target: "secret", why: "private" },
    { type: "redaction", run: "one", id: "overreach", actor: "analyst", target: "first", why: "awkward" },
  ]);
  await withBackend(where, "write", ({ log }) =>
    log.append(log.partitionOf("one"), [{ key: "one", bytes: Buffer.from(`garbage: ${SECRET}`) }]),
  );
  await appendFindings(where, "one", ["last"]);
}

export const publishedCheckpoints = async (log) =>
  authenticate([collectFeed(await log.published("checkpoints"))]).checkpoints;

/** Runs an auditor in this process for the length of `work`, and stops it cleanly. */
export const whileAuditing = (where, work) =>
  withBackend(where, "serve", async (backend) => {
    const signing = await prepareSigning(where, SILENT);
    const auditor = startAuditor(backend, { ...runnerSettings({}, SILENT), ...signing });
    try {
      await vi.waitUntil(() => auditor.ready, { timeout: 45_000 });
      return await work(backend.log);
    } finally {
      await auditor.stop();
    }
  });

export const signCheckpoints = (where) => whileAuditing(where, () => {});

export function copyOf(folder) {
  const copy = scratch();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

export const linesOf = (folder, file) => parseLines(readFileSync(join(folder, file), "utf8"));

/** `change` alters the parsed lines in place. */
export function alterLines(folder, file, change) {
  const lines = linesOf(folder, file);
  change(lines);
  writeFileSync(join(folder, file), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

export function inDatabase({ ledger }, work) {
  const database = new Sqlite(join(ledger, "ledger.db"));
  database.exec("PRAGMA busy_timeout = 10000");
  try {
    return work(database);
  } finally {
    database.close();
  }
}

/** Puts `forged` in the state store, in place of an envelope. */
export async function alterStored(where, { run, handoff }, forged) {
  const json = JSON.stringify(forged);
  if (where.redis) {
    return withRedis(where, async (redis) => {
      const [key] = await redis.keys(`${prefixOf(where)}:*:envelope:${run}:${handoff}`);
      await redis.set(key, json);
    });
  }
  inDatabase(where, (database) =>
    database
      .prepare("UPDATE envelopes SET envelope = ? WHERE run = ? AND handoff = ?")
      .run([json, run, handoff].map((it) => Buffer.from(it))),
  );
}
