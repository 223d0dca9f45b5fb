// A compaction's summary. Its envelope is due before the summary reaches the log or PostCompact, so it is taken
// from the helper that wrote it, whose stop does not say for which agent.
import { asText, type JsonObject } from "../message-formats/json.js";
import { HOOK_ID, shortDigest } from "./call.js";
import type { Memory } from "./memory.js";

export const SUMMARY_ID = `${HOOK_ID}summary-`;
const [OPEN, CLOSE] = ["<summary>", "</summary>"];

/** The model's notes come first, and Claude Code drops them. */
function summaryIn(written: string): string | undefined {
  const start = written.indexOf(OPEN, written.indexOf("</analysis>"));
  const end = written.lastIndexOf(CLOSE);
  return start >= 0 && end > start ? written.slice(start + OPEN.length, end).trim() : undefined;
}

export function noteWrittenSummary(memory: Memory, payload: JsonObject): void {
  const text = summaryIn(asText(payload.last_assistant_message));
  const key = shortDigest(text, payload.prompt_id);
  if (!text || memory.summary?.key === key) return;
  // With two in flight, either could be this agent's. Each is then logged once PostCompact names its agent.
  memory.summary = memory.summary && !memory.summary.actor ? { key, text, actor: null } : { key, text };
}

export function claimSummary({ summary, unsent }: Memory, actor: string): void {
  if (summary && summary.actor === undefined) summary.actor = actor;
  if (summary?.actor !== actor) return;
  unsent.push({
    type: "summary",
    id: SUMMARY_ID + shortDigest(summary.key, actor),
    actor,
    text: summary.text,
  });
}

export function noteFinalSummary(memory: Memory, actor: string, payload: JsonObject): void {
  const written = asText(payload.compact_summary);
  const text = summaryIn(written) ?? written.trim();
  if (!text) return;
  const key = memory.summary?.text === text ? memory.summary.key : shortDigest(text, payload.prompt_id);
  memory.summary = { key, text, actor };
  claimSummary(memory, actor);
}
