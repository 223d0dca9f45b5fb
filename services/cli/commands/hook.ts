import { text } from "node:stream/consumers";
import { answerCall, type HookOptions } from "../hook/answer.js";
import { readCall } from "../hook/call.js";
import { print, Refused } from "../output.js";

export async function hook(options: HookOptions): Promise<void> {
  if (process.stdin.isTTY)
    throw new Refused('Claude Code runs this command; "handoff hook settings" sets that up');
  const call = readCall(await text(process.stdin));
  // A hook starts wherever the agent's shell last went, and a relative path must not follow it.
  if (process.env.CLAUDE_PROJECT_DIR) process.chdir(process.env.CLAUDE_PROJECT_DIR);
  const answer = await answerCall(call, { ...options, project: process.cwd() });
  if (Object.keys(answer).length > 0) await print(JSON.stringify(answer));
}
