// A shell command as the agent. A task's text reaches it on standard input alone, never in the command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { TrialAgent, TrialResult } from "./runner.js";

const KEPT_CHARACTERS = 64 * 1024;
/** Of standard error, after a crash: room for a short stack trace. */
const SHOWN_CHARACTERS = 1000;
const DRAIN_MS = 2000;

function tailOf(stream: Readable): () => string {
  let tail = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    tail = (tail + text).slice(-KEPT_CHARACTERS);
  });
  return () => tail.trim();
}

/** `environment` tells the command where the ledger is. */
export function commandAgent(command: string, environment: Record<string, string>): TrialAgent {
  return async (trial, { run, signal }) => {
    const env = { ...process.env, ...environment, HANDOFF_RUN: run.id };
    // A process group of its own, so that what it started ends with it.
    const detached = process.platform !== "win32";
    const child = spawn(command, { shell: true, detached, env });
    const endAll = (): void => {
      try {
        if (child.pid) process.kill(detached ? -child.pid : child.pid, "SIGKILL");
      } catch {
        // It has already gone.
      }
    };
    signal.addEventListener("abort", endAll);
    const [output, complaint] = [tailOf(child.stdout), tailOf(child.stderr)];
    child.stdin.on("error", () => {}).end(`${JSON.stringify({ run: run.id, ...trial })}\n`);
    const closed = new Promise((resolve) => child.once("close", resolve));
    const [status, killedBy] = await once(child, "exit");
    endAll();
    // A daemon that it left behind may hold the pipes open.
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    if (status !== 0) {
      const how = killedBy ? `was ended by ${killedBy}` : `exited with status ${status}`;
      throw new Error(
        [`the command ${how}`, complaint().slice(-SHOWN_CHARACTERS)].filter(Boolean).join(": "),
      );
    }
    try {
      return JSON.parse(output().split("\n").at(-1) ?? "") as TrialResult;
    } catch {
      throw new Error('the last line of its output is not a result, such as {"outcome": "success"}');
    }
  };
}
