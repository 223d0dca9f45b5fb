import { messageOf } from "../ledger/errors.js";
import type { Backend } from "../storage/backend.js";
import { Batcher } from "../storage/batcher.js";
import { Runner, type RunnerSettings } from "../storage/partition/runner.js";
import { Projector, type ProjectorOutput } from "./service.js";

export interface ProjectorSettings extends RunnerSettings, Pick<ProjectorOutput, "applied"> {}

export function startProjector(backend: Backend, settings: ProjectorSettings): Runner {
  const { log } = backend;
  const { logger, applied } = settings;
  // At most one outcome of a run is outstanding, so this queue is bounded by the runs in memory.
  const outcomes = new Batcher(log, {
    maxQueuedBytes: Infinity,
    timeoutMs: Infinity,
    retrying: (error) => logger.warn({ cause: messageOf(error) }, "cannot log outcomes; retrying"),
  });
  const send: ProjectorOutput["send"] = (outcome) => {
    void outcomes.add(log.partitionOf(outcome.run), { key: outcome.run, bytes: log.encode(outcome) });
  };
  return new Runner(backend, "projector", settings, {
    service: () => new Projector({ send, applied }),
    // What is dropped here is still owed, and the next owner decides it alike.
    close: () => outcomes.abort(),
  });
}
