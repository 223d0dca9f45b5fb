import { spawn } from "node:child_process";
import { StackError } from "./errors.js";

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd?: string;
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** The user and group to run it as. */
  readonly uid?: number | undefined;
}

const LINES_QUOTED = 15;

/** Runs a command to its end and returns both of its output streams as one text. */
export function run({ program, args, cwd, env, uid }: Command): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd,
      uid,
      gid: uid,
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => (output += text));
    }
    child.on("error", (cause) => {
      reject(new StackError(`Cannot run ${program}: ${cause.message}`, { cause }));
    });
    child.on("close", (status, signal) => {
      const tail = output.trim().split("\n").slice(-LINES_QUOTED).join("\n");
      if (status === 0) resolve(output);
      else reject(new StackError(`${program} failed (${signal ?? `status ${String(status)}`}):\n${tail}`));
    });
  });
}
