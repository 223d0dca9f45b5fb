import type { ProjectorSaved } from "../engine/progress.js";
import { Runner, type RunnerSettings } from "../engine/runner.js";
import type { ServiceFactory } from "../engine/service.js";
import { keysOf } from "../ledger/control.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { hashEvent } from "../ledger/format/hash.js";
import { type Keyring, NO_KEYS, signEvent } from "../ledger/format/signature.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import type { Backend } from "../storage/backend.js";
import { Batcher } from "../storage/batcher.js";
import { KeyHolder } from "./key-holder.js";
import { LogIndex } from "./log-index.js";
import { LATEST_KEPT, Projector, type ProjectorOutput } from "./service.js";
import { restore } from "./snapshots/restore.js";

export interface ProjectorSettings extends RunnerSettings, Pick<ProjectorOutput, "applied"> {
  keys?: Keyring;
  overdueWork?(partition: number, count: number): void;
}

export function startProjector(backend: Backend, settings: ProjectorSettings): Runner {
  const { log, snapshots } = backend;
  const { logger, applied, overdueWork, keys = NO_KEYS } = settings;
  const holder = new KeyHolder(backend, keys, logger);
  // At most one outcome of a run and one event for each limit are outstanding, so this queue is bounded by the runs in memory.
  const outcomes = new Batcher(log, {
    maxQueuedBytes: Infinity,
    timeoutMs: Infinity,
    retrying: (error) => logger.warn({ cause: messageOf(error) }, "cannot log outcomes; retrying"),
  });
  const send: ProjectorOutput["send"] = (outcome, { policy, ledger }) => {
    const partition = log.partitionOf(outcome.run);
    const listed = keysOf(policy, LEDGER_ACTOR);
    const signer = keys.among(listed);
    if (signer) {
      outcome.signature = signEvent(signer, { ledger, hash: hashEvent(outcome).hash });
    } else if (listed.length > 0) {
      holder.resign(partition);
      throw new LedgerError("unavailable", "the projector lacks the ledger's key");
    }
    void outcomes.add(partition, { key: outcome.run, bytes: log.encode(outcome) });
  };
  class KeyedRunner extends Runner {
    override get ready(): boolean {
      return holder.isMember && super.ready;
    }
  }
  const service: ServiceFactory = (partition, saved) =>
    new Projector(
      { send, applied, overdue: (count) => overdueWork?.(partition, count) },
      snapshots &&
        new LogIndex({ backend, snapshots, partition, logger }, saved as ProjectorSaved | undefined),
      LATEST_KEPT[backend.kind],
    );
  return new KeyedRunner(log, "projector", settings, {
    join: (assign) => holder.join(assign),
    async acquire(partition) {
      const ownership = await backend.state.acquire("projector", partition);
      if (snapshots) await restore({ backend, snapshots, partition, logger }, ownership);
      return { ownership, service };
    },
    // What is dropped here is still pending, and the next owner decides it alike.
    close: () => outcomes.abort(),
  });
}
