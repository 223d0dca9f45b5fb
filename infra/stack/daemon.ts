import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode, StackError } from "./errors.js";
import { livePid, pidFileText } from "./pid-file.js";
import type { Command } from "./run.js";
import { waitFor } from "./wait.js";

const STOP_TIMEOUT_MS = 30_000;

/** A detached process known only by its folder, so that a later command can find and stop it. */
export class Daemon {
  readonly logFile: string;
  private readonly pidFile: string;

  constructor(readonly home: string) {
    this.logFile = join(home, "server.log");
    this.pidFile = join(home, "server.pid");
  }

  isRunning(): boolean {
    return livePid(this.pidFile) !== undefined;
  }

  async launch({ program, args, env, uid }: Command): Promise<void> {
    const log = openSync(this.logFile, "a");
    try {
      const child = spawn(program, args, {
        cwd: this.home,
        env: { ...process.env, ...env },
        uid,
        gid: uid,
        detached: true,
        stdio: ["ignore", log, log],
      });
      if (child.pid !== undefined) writeFileSync(this.pidFile, pidFileText(child.pid));
      child.unref();
      await once(child, "spawn");
    } finally {
      closeSync(log);
    }
  }

  signal(signal: NodeJS.Signals): void {
    const pid = livePid(this.pidFile);
    try {
      if (pid !== undefined) process.kill(pid, signal);
    } catch (error) {
      if (!hasCode(error, "ESRCH")) throw error;
    }
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    const isGone = (): boolean => !this.isRunning();
    this.signal(signal);
    // A paused process acts on the signal only once it runs again.
    this.signal("SIGCONT");
    if (!(await waitFor(isGone, STOP_TIMEOUT_MS))) this.signal("SIGKILL");
    if (!(await waitFor(isGone, STOP_TIMEOUT_MS))) {
      throw new StackError(`The process named in ${this.pidFile} does not stop.`);
    }
    rmSync(this.pidFile, { force: true });
  }
}
