// The auditor on one partition of a live ledger.
import { existsSync } from "node:fs";
import type { Erasure } from "../engine/erasure.js";
import type { LogRecord } from "../engine/records.js";
import { Runner, type RunnerSettings } from "../engine/runner.js";
import type { Step } from "../engine/service.js";
import { authenticate, type Checkpoint, collectFeed, collectFolder } from "../evidence/checkpoint-store.js";
import { Checkpointer, type SavedTrees, type Signing } from "../evidence/checkpointer.js";
import type { ControlState } from "../ledger/control.js";
import { originOf } from "../ledger/format/checkpoint.js";
import type { Violation } from "../ledger/violation.js";
import type { Backend } from "../storage/backend.js";
import type { Log } from "../storage/log.js";
import { PartitionAudit } from "./partition-audit.js";
import { resumeSigned } from "./signed-state.js";
import { type SavedVigil, Vigil } from "./vigil.js";

export interface AuditorSettings extends RunnerSettings, Signing {
  /** For metrics. */
  applied?(step: Step): void;
  published?(violation: Violation): void;
  overdue?(partition: number, runs: number): void;
}

type Saved = SavedTrees & SavedVigil;

/** By position, so that one published again after a restart replaces itself. */
function violationKey(log: Log, violation: Violation): string {
  if (!("offset" in violation)) return "";
  const position = `${log.created.ledger}/${violation.partition}/${violation.offset}`;
  // It is no charge against the record there, which may have one of its own.
  return violation.code === "history-rewritten" ? `${position}/history` : position;
}

class Auditor extends PartitionAudit {
  private checkpointer: Checkpointer | undefined;
  private readonly vigil: Vigil;

  constructor(
    private readonly partition: number,
    private readonly log: Log,
    private readonly settings: AuditorSettings,
    private readonly past: { saved: Saved | undefined; published(): Promise<Checkpoint[]> },
    private readonly found: Violation[] = [],
  ) {
    super(partition, (violation) => found.push(violation));
    this.vigil = new Vigil(this.judge.held, past.saved);
  }

  async start(offset: number, stopped: AbortSignal, control: ControlState): Promise<void> {
    const { log, partition, settings, past } = this;
    this.checkpointer = new Checkpointer(
      log,
      partition,
      settings,
      await past.published(),
      past.saved,
      control,
    );
    await this.checkpointer.catchUp(offset, stopped);
  }

  record(record: LogRecord): void {
    this.checkpointer?.add(record);
    this.vigil.record(record);
  }

  override event(step: Step): void {
    this.settings.applied?.(step);
    super.event(step);
    this.vigil.event(step);
  }

  override async erased(erasure: Erasure): Promise<void> {
    await super.erased(erasure);
    for (const run of erasure.runs.keys()) this.vigil.undecided.forget(run);
  }

  /** Violations go out before the offset moves past them: a crash repeats one, and never loses one. */
  async save(): Promise<Saved | undefined> {
    await this.publish(this.found.splice(0));
    return this.checkpointer && { ...this.checkpointer.saved, ...this.vigil.saved };
  }

  async idle(offset: number): Promise<void> {
    const { log, partition, settings, vigil } = this;
    const isAtEnd = async (): Promise<boolean> => offset >= (await log.end(partition));
    for (const { run, handoff } of await vigil.look(isAtEnd))
      settings.logger.warn({ partition, run, handoff }, "a request has had no outcome for a minute");
    settings.overdue?.(partition, vigil.undecided.overdue);
    await this.publish([...this.found.splice(0), ...((await this.checkpointer?.checkpoint(offset)) ?? [])]);
  }

  private async publish(violations: Violation[]): Promise<void> {
    if (violations.length === 0) return;
    const entries = violations.map((it) => ({ key: violationKey(this.log, it), text: JSON.stringify(it) }));
    await this.log.publish("violations", entries);
    for (const violation of violations) {
      // The message stays out of the log, since it may name a resource.
      const { message: _message, related: _related, ...fields } = violation;
      this.settings.logger.warn(fields, "violation");
      this.settings.published?.(violation);
    }
  }
}

/** Under any key, since this process may have lost the one that signed them. */
async function publishedCheckpoints(log: Log, { folder }: Signing): Promise<Checkpoint[]> {
  const sources = [collectFeed(await log.published("checkpoints"))];
  if (folder !== undefined && existsSync(folder)) sources.push(await collectFolder(folder));
  return authenticate(sources).checkpoints;
}

export function startAuditor(backend: Backend, settings: AuditorSettings): Runner {
  // Partitions that are taken together share one reading.
  let reading: Promise<Checkpoint[]> | undefined;
  const published = (): Promise<Checkpoint[]> => {
    reading ??= publishedCheckpoints(backend.log, settings).finally(() => {
      reading = undefined;
    });
    return reading;
  };
  return new Runner(backend.log, "auditor", settings, {
    join: (assign) => backend.join("auditor", assign),
    acquire: async (partition) => ({
      ownership: await resumeSigned(
        await backend.state.acquire("auditor", partition),
        { signer: settings.signer, origin: originOf({ ...backend.log.created, partition }) },
        () =>
          settings.logger.warn(
            { partition },
            "the stored state is not signed by this key; auditing from the start",
          ),
      ),
      service: (_, saved) =>
        new Auditor(partition, backend.log, settings, { saved: saved as Saved | undefined, published }),
    }),
  });
}
