// Makes the calls that Claude Code makes when it starts a subagent, and prints what the subagent is told.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const logs = mkdtempSync(join(tmpdir(), "handoff-example-"));
const session = { session_id: randomUUID(), transcript_path: join(logs, "session.jsonl") };

function hook(hook_event_name, fields) {
  const command = [here("../../dist/services/cli/main.js"), "hook", "--terms", here("terms.jsonl")];
  const input = JSON.stringify({ ...session, hook_event_name, ...fields });
  return JSON.parse(execFileSync(process.execPath, command, { input, encoding: "utf8" }) || "{}");
}

const tool = (tool_name, tool_input) => ({ tool_name, tool_input, tool_use_id: randomUUID() });
const ruledOut = [{ approach: "Retry the test", why: "It hides the fault" }];

console.log(hook("UserPromptSubmit", { prompt: "Mend the cart test" }).systemMessage);
hook(
  "PostToolUse",
  tool("mcp__handoff-hook__record_decision", { choice: "Read the code", why: "It fails often", ruledOut }),
);
hook("PreToolUse", tool("Agent", { prompt: "Find why the cart test fails" }));
const start = hook("SubagentStart", { agent_id: "a1", agent_type: "general-purpose" });
console.log(start.hookSpecificOutput.additionalContext);
rmSync(logs, { recursive: true });
