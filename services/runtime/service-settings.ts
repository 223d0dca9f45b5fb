import { cacheBytes } from "../engine/memory.js";
import type { RunnerSettings } from "../engine/runner.js";
import type { Logger } from "../storage/logger.js";
import { numberSetting } from "./settings.js";

export interface ServiceSettings {
  /** A folder that gets a copy of each checkpoint. */
  checkpoints?: string | undefined;
  /** The file that says where alerts go. */
  webhooks?: string | undefined;
  host?: string | undefined;
  port?: number | string | undefined;
  idleSeconds?: number | string | undefined;
  memoryMb?: number | string | undefined;
}

export function runnerSettings(settings: ServiceSettings, logger: Logger): RunnerSettings {
  const memoryMb = numberSetting(settings, "memoryMb", [1, 1e6]);
  return {
    logger,
    idleMs: (numberSetting(settings, "idleSeconds", [1, 1e9]) ?? 3600) * 1000,
    memoryBytes: memoryMb === undefined ? cacheBytes(512 * 2 ** 20) : memoryMb * 2 ** 20,
  };
}
