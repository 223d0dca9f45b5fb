import { text } from "node:stream/consumers";
import { answerCall, type HookOptions } from "../../claude-code/answer.js";
import { readCall } from "../../claude-code/call.js";
import { messageOf } from "../../ledger/errors.js";
import { print, Refused } from "../output.js";

/** To Claude Code, the status 2 means "block", so input that cannot be read must end with 1. */
function refuse(error: unknown): never {
  throw new Refused(messageOf(error));
}

export async function hook(options: HookOptions): Promise<void> {
  if (process.stdin.isTTY)
    throw new Refused('Claude Code runs this command; "handoff hook settings" sets that up');
  const call = await text(process.stdin).then(readCall).catch(refuse);
  // A hook starts wherever the agent's shell last went, and a relative path must not follow it.
  if (process.env.CLAUDE_PROJECT_DIR) process.chdir(process.env.CLAUDE_PROJECT_DIR);
  const answer = await answerCall(call, { ...options, project: process.cwd() });
  if (Object.keys(answer).length > 0) await print(JSON.stringify(answer));
}
