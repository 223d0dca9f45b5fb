// Plays Claude Code's part in this process: writes its logs, and calls the hook.
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { auditLog } from "../../../services/auditor/audit-log.js";
import { answerCall } from "../../../services/claude-code/answer.js";
import { readCall } from "../../../services/claude-code/call.js";
import { replayPartition } from "../../../services/engine/replay.js";
import { scopedRanges } from "../../../services/engine/scoped-scan.js";
import { importPaths } from "../../../services/importers/index.js";
import { underKeyedIds } from "../../../services/ledger/keyed-ids.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { fileWith, root, scratch } from "../../support/cli.js";
import { parseLines } from "../../support/scenarios.js";

export const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext;
export const denialOf = (answer) => answer.hookSpecificOutput?.permissionDecisionReason;

export function host({ terms = undefined, ...given } = {}) {
  const folder = scratch();
  const project = join(folder, "app");
  mkdirSync(project);
  const defaults = {
    ledger: join(folder, "ledger"),
    whenDown: "continue",
    artifacts: true,
    timeout: 40,
    project,
  };
  const options = { ...defaults, terms: Array.isArray(terms) ? fileWith(terms) : terms, ...given };
  const common = { session_id: "s1", transcript_path: join(folder, "logs/s1.jsonl"), cwd: project };
  let count = 0;
  const self = {
    folder,
    options,
    transcript: common.transcript_path,
    append(path, record) {
      const file = join(folder, "logs", path);
      mkdirSync(dirname(file), { recursive: true });
      appendFileSync(file, `${JSON.stringify(record)}\n`);
    },
    /** A line of the main agent's log, or of a subagent's. */
    write(role, content, agentId = undefined) {
      const [uuid, timestamp] = [`u${++count}`, new Date(1.8e12 + count).toISOString()];
      const message =
        role === "assistant" ? { role, content, id: uuid, model: "claude-haiku-4-5" } : { role, content };
      const record = {
        type: role,
        sessionId: "s1",
        uuid,
        timestamp,
        message,
        agentId,
        isSidechain: Boolean(agentId),
      };
      self.append(agentId ? `s1/subagents/agent-${agentId}.jsonl` : "s1.jsonl", record);
    },
    send: (payload) => answerCall(readCall(JSON.stringify(payload)), options),
    fire: (hook_event_name, fields = {}) => self.send({ ...common, hook_event_name, ...fields }),
    async prompt(prompt) {
      const answer = await self.fire("UserPromptSubmit", { prompt, prompt_id: `p${++count}` });
      self.write("user", prompt);
      return answer;
    },
    before: (tool_name, tool_input, fields = {}) =>
      self.fire("PreToolUse", { tool_name, tool_input, tool_use_id: `t${++count}`, ...fields }),
    after: (tool_name, tool_input, fields = {}) =>
      self.fire("PostToolUse", { tool_name, tool_input, tool_use_id: `t${++count}`, ...fields }),
    async delegate(agent_id, prompt, parent = undefined) {
      await self.before("Agent", { prompt }, { agent_id: parent });
      const answer = await self.fire("SubagentStart", { agent_id, agent_type: "general-purpose" });
      self.write("user", prompt, agent_id);
      return contextOf(answer);
    },
    async giveBack(agent_id, report, parent = undefined) {
      self.write("assistant", report, agent_id);
      await self.fire("SubagentStop", { agent_id, agent_type: "general-purpose" });
      return contextOf(
        await self.after("Agent", {}, { agent_id: parent, tool_response: { agentId: agent_id } }),
      );
    },
    async compact(summary) {
      const written = `<analysis>Notes.</analysis><summary>${summary}</summary>`;
      await self.fire("SubagentStop", {
        agent_id: `c${++count}`,
        agent_type: "",
        last_assistant_message: written,
      });
      const answer = await self.fire("SessionStart", { source: "compact" });
      await self.fire("PostCompact", { compact_summary: written });
      return contextOf(answer);
    },
    /** Every record of the run, repeats included. */
    log: (where = options) =>
      withBackend(where, "read", async ({ log }) => {
        const lines = [];
        for await (const range of scopedRanges(log, {})) {
          for await (const batch of replayPartition(log, range)) lines.push(...batch.map(({ line }) => line));
        }
        return lines.filter(({ run }) => run);
      }),
    /** The events that an import of these logs would give the ledger. */
    async imported(path) {
      const secret = await withBackend(options, "read", ({ log }) => log.secret());
      return underKeyedIds(secret, (await importPaths([path])).runs[0].events, () => false);
    },
    audit: (where = options) => withBackend(where, "read", ({ log }) => auditLog(log, {})),
  };
  return self;
}

/** The session that test/claude-code recorded from the real program. `send` is given each call in turn. */
export async function playRecording(claude, send = claude.send) {
  const text = readFileSync(join(root, "test/claude-code/recorded.jsonl"), "utf8");
  const answers = [];
  for (const { written, payload } of parseLines(text.replaceAll("$ROOT", claude.folder))) {
    for (const [path, record] of written) claude.append(path, record);
    answers.push(await send(payload));
  }
  return answers;
}

export const RECORDED_WITH = {
  terms: join(root, "examples/claude-code/terms.jsonl"),
  authorise: ["Write", "Bash"],
};
