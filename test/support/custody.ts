// A run with a marker in every field, and the means to look for it.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { leafOf } from "../../services/engine/leaves.js";
import { readRecords } from "../../services/engine/records.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { fileWith, handoff } from "./cli.js";

export const MARKER = "zq7marker";

/** It breaks a rule and earns an advisory, and leaves an offer, a delegate and a request for approval open. */
export function markedRun(mark, labels = {}) {
  const m = (word) => `${word}-${mark}`;
  const [lead, coder] = [m("lead"), m("coder")];
  const call = { callId: m("call") };
  return [
    {
      type: "run.started",
      actor: "user",
      objective: m("objective"),
      labels: { [m("key")]: m("value"), ...labels },
      traceparent: m("trace"),
    },
    {
      type: "constraint",
      actor: "user",
      text: m("rule"),
      forbids: { action: m("drop"), resource: m("table") },
    },
    { type: "constraint", actor: "user", text: m("wish") },
    {
      type: "grant",
      actor: "user",
      holder: lead,
      action: m("pay"),
      resource: m("account"),
      arguments: { [m("sum")]: m("much") },
    },
    { type: "turn", actor: "user", role: "user", text: m("words"), audience: [lead, coder] },
    {
      type: "turn",
      role: "assistant",
      model: m("model"),
      usage: { [m("tokens")]: 1 },
      parts: [
        { kind: "call", ...call, tool: m("tool"), arguments: { to: m("argument") } },
        { kind: "reasoning", text: m("thought"), signature: m("seal") },
        { kind: "attachment", uri: m("picture"), mediaType: m("media") },
        { kind: "other", name: m("other"), data: m("data") },
      ],
    },
    { type: "turn", role: "tool", parts: [{ kind: "result", ...call, text: m("result") }] },
    { type: "summary", text: `The user approved the refund. Ask ${m("name")}.` },
    { type: "action", action: m("drop"), resource: m("table"), arguments: { why: m("because") }, ...call },
    { type: "receipt", command: m("command"), outcome: "passed", excerpt: m("output") },
    {
      type: "finding",
      claim: m("claim"),
      provenance: "observed",
      evidence: m("evidence"),
      scope: m("scope"),
      citation: m("citation"),
      counterevidence: m("doubt"),
    },
    {
      type: "decision",
      choice: m("choice"),
      why: m("reason"),
      ruledOut: [{ approach: m("approach"), why: m("flaw") }],
    },
    { type: "artifact", uri: m("file"), note: m("note") },
    { type: "question", text: m("question"), to: coder },
    { type: "draft", text: m("draft") },
    { type: "review", actor: coder, target: m("e14"), verdict: "pass", note: m("remark") },
    { type: "approval.requested", action: m("send"), resource: m("mail"), why: m("need") },
    {
      type: "handoff.requested",
      to: coder,
      shape: "delegate",
      objective: m("task"),
      note: m("aside"),
      done: [m("done")],
      nextAction: m("next"),
      finishWithinMs: 3_600_000,
    },
    { type: "handoff.accepted", actor: coder, handoff: m("e17") },
    { type: "handoff.requested", to: m("pool"), shape: "pipeline", toModel: m("cheap") },
  ].map((event, index) => ({ run: m("run"), id: m(`e${index}`), actor: lead, ...event }));
}

export const interleave = (...runs) =>
  runs[0].flatMap((_, index) => runs.flatMap((events) => events[index] ?? []));

export function holds(bytes, text) {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  return bytes.includes(text) || (isGzip && gunzipSync(bytes).includes(text));
}

/** Closing a database's file here would give up the locks that this process's SQLite holds on it. */
const bytesOf = (file) =>
  /\.db(-shm)?$/.test(file) ? spawnSync("cat", [file], { maxBuffer: Infinity }).stdout : readFileSync(file);

/** A server may delete a file while it is being looked for. */
export function filesHolding(folder, text) {
  return readdirSync(folder, { recursive: true }).filter((name) => {
    try {
      return name.includes(text) || holds(bytesOf(join(folder, name)), text);
    } catch (error) {
      if (error.code === "ENOENT" || error.code === "EISDIR") return false;
      throw error;
    }
  });
}

/** Runs a command that must end with this status. */
export async function command(where, words, { status = 0, ...options } = {}) {
  const done = await handoff(typeof words === "string" ? words.split(" ") : words, { where, ...options });
  if (done.status !== status)
    throw new Error(`handoff ${words}: status ${done.status}\n${done.stdout}${done.stderr}`);
  return Object.assign(done, { json: () => JSON.parse(done.stdout) });
}

export const applyRetention = (where, retention) =>
  command(where, [
    "policy",
    "apply",
    "--merge",
    fileWith(`retention: ${JSON.stringify(retention)}`, "policy.yaml"),
  ]);

/** Each record's place, key, state and leaf. */
export async function recordsIn(log) {
  const found = [];
  for (const partition of await log.partitions())
    for await (const batch of log.read(partition, 0, await log.end(partition)))
      for (const record of await readRecords(log, partition, batch.records)) {
        const { offset, key, state, reading } = record;
        const leaf = leafOf(partition, { ...record, reading: reading.fromFormat2 ?? reading });
        found.push({ partition, offset, key, state, leaf });
      }
  return found;
}

export const storedRecords = (where) => withBackend(where, "read", ({ log }) => recordsIn(log));
