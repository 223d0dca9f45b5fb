import { join } from "node:path";
import type { FolderUpkeep } from "../storage/embedded/upkeep.js";
import type { RawRecord } from "../storage/log.js";
import type { Remainder, Vault } from "./vault.js";
import { dropSpans, type SpanKeeper, tagsOfRows } from "./waiting-spans.js";

/** Writers wait while the file is written afresh, so a long-lived process rests this many times as long as that took. */
const REST = 20;

export class FolderVault implements Vault {
  private restUntil = 0;

  constructor(
    private readonly upkeep: FolderUpkeep,
    private readonly backend: SpanKeeper,
    private readonly partition: number,
  ) {}

  async load(): Promise<string | undefined> {
    return this.upkeep.progress(this.partition);
  }

  async save(progress: string): Promise<void> {
    this.upkeep.saveProgress(this.partition, progress);
  }

  async secure(): Promise<boolean> {
    return true;
  }

  async replace(rows: RawRecord[], isOrdered: boolean): Promise<void> {
    await this.forget(tagsOfRows(this.backend, rows), isOrdered);
    this.upkeep.replace(this.partition, rows);
  }

  async forget(tags: string[], isOrdered: boolean): Promise<void> {
    if (isOrdered && tags.length > 0) await dropSpans(this.backend, this.partition, tags);
  }

  async republish(entries: { key: string; text: string }[]): Promise<void> {
    await this.backend.log.publish("violations", entries);
    this.upkeep.noteLeftovers();
  }

  /** The state is in the log's own file. */
  async wipeState(): Promise<void> {}

  async maintain(): Promise<boolean> {
    if (!this.upkeep.hasLeftovers) return true;
    const started = Date.now();
    if (started < this.restUntil) return false;
    const isWiped = this.upkeep.wipeLeftovers();
    if (isWiped) this.restUntil = Date.now() + REST * (Date.now() - started);
    return isWiped;
  }

  async remainders(): Promise<Remainder[]> {
    const file = join(this.upkeep.database.folder, "ledger.db");
    const where = `the free pages and write-ahead log of ${file}, until no other process is in the way`;
    return this.upkeep.hasLeftovers ? [{ where }] : [];
  }
}
