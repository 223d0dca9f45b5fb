import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { Daemon } from "./daemon.js";
import { StackError } from "./errors.js";
import { address, isFree } from "./ports.js";
import type { Command } from "./run.js";
import type { Server } from "./types.js";
import { waitFor } from "./wait.js";

export const START_TIMEOUT_MS = 120_000;

/** What differs between Kafka, the registry and Redis. */
export interface ServerSpec {
  /** The server's own folder, whose name is the server's name in messages. */
  readonly home: string;
  readonly port: number;
  readonly otherPorts?: readonly number[];
  /** Writes what the server needs on disk and returns the command that runs it. */
  prepare(dataDir: string): Command | Promise<Command>;
  /** A rejection counts as not ready yet. */
  isReady(): Promise<boolean>;
}

export class LocalServer extends Daemon implements Server {
  readonly port: number;
  readonly dataDir: string;
  private readonly name: string;

  constructor(private readonly spec: ServerSpec) {
    super(spec.home);
    this.port = spec.port;
    this.dataDir = join(spec.home, "data");
    this.name = basename(spec.home);
  }

  async start(abort?: AbortSignal): Promise<void> {
    if (!this.isRunning()) {
      await this.checkPorts();
      await mkdir(this.dataDir, { recursive: true });
      await this.launch(await this.spec.prepare(this.dataDir));
    }
    const ready = await waitFor(async () => {
      abort?.throwIfAborted();
      const answers = await this.spec.isReady().catch(() => false);
      if (!this.isRunning())
        throw new StackError(`${this.name} died while starting. Its log: ${this.logFile}`);
      return answers;
    }, START_TIMEOUT_MS);
    if (!ready) throw new StackError(`${this.name} runs but does not answer. Its log: ${this.logFile}`);
  }

  async checkPorts(): Promise<void> {
    for (const port of [this.port, ...(this.spec.otherPorts ?? [])]) {
      if (await isFree(port)) continue;
      throw new StackError(`Cannot start ${this.name}: another program is listening on ${address(port)}.`);
    }
  }
}
