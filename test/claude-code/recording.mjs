// Turns what record-call.mjs noted into the recording that the unit tests replay.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const RECORD_FIELDS = `type subtype uuid parentUuid sessionId agentId isSidechain isMeta isCompactSummary
  timestamp origin message`.split(/\s+/);
const linesOf = (file) => readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);

/** Claude Code's own prompts and bookkeeping are left out. */
function conversationIn(records) {
  return records
    .filter(({ type, subtype }) => type === "user" || type === "assistant" || subtype === "compact_boundary")
    .map((record) => Object.fromEntries(RECORD_FIELDS.map((field) => [field, record[field]])));
}

export function writeRecording(notes, scratchFolder, target) {
  const calls = linesOf(notes);
  const transcript = calls[0].payload.transcript_path;
  const seen = {};
  const steps = calls.map(({ payload, lines }) => {
    const written = Object.entries(lines).flatMap(([name, count]) => {
      const path = name === basename(transcript) ? name : join(payload.session_id, "subagents", name);
      const records = linesOf(join(dirname(transcript), path)).slice(seen[name] ?? 0, count);
      seen[name] = Math.max(count, seen[name] ?? 0);
      return conversationIn(records).map((record) => [path, record]);
    });
    return `${JSON.stringify({ written, payload })}\n`;
  });
  const text = steps
    .join("")
    .replaceAll(dirname(transcript), "$ROOT/logs")
    .replaceAll(scratchFolder, "$ROOT");
  const checkout = resolve(import.meta.dirname, "../..");
  writeFileSync(target, text.replaceAll(basename(dirname(transcript)), "app").replaceAll(checkout, "."));
}
