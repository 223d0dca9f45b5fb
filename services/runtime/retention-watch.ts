// Warns before the topic's own retention deletes what is not archived. Every service does, since the archiver may be dead.
import { pause } from "../io/waiting.js";
import { reachOf } from "../storage/archive/catalog.js";
import type { Backend } from "../storage/backend.js";
import type { KafkaUpkeep } from "../storage/kafka/upkeep.js";
import type { Logger } from "../storage/logger.js";

const [SHORTEST_MS, LONGEST_MS] = [1000, 60_000];
const ALARM_SHARE = 0.5;

export class RetentionWatch {
  /** By partition, the share of `retention.ms` that its oldest unarchived record has used up. Empty where that is infinite. */
  readonly used = new Map<number, number>();
  /** As last seen. While the archive cannot be reached, nothing more is taken to be in it. */
  private readonly reaches = new Map<number, number>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly backend: Backend,
    private readonly logger: Logger,
  ) {
    if (backend.upkeep.kind === "kafka") void this.follow(backend.upkeep);
  }

  get endangered(): number[] {
    return [...this.used].flatMap(([partition, share]) => (share >= ALARM_SHARE ? partition : []));
  }

  stop(): void {
    this.stopping.abort();
  }

  private async follow(upkeep: KafkaUpkeep): Promise<void> {
    const { signal } = this.stopping;
    let retentionMs = Infinity;
    while (!signal.aborted) {
      try {
        retentionMs = await upkeep.retentionMs();
        if (retentionMs === Infinity) this.used.clear();
        else await this.look(upkeep, retentionMs);
      } catch {
        // The services report an outage of Kafka themselves.
      }
      await pause(Math.min(LONGEST_MS, Math.max(SHORTEST_MS, retentionMs / 20)), signal, {
        keepAlive: false,
      });
    }
  }

  private async look(upkeep: KafkaUpkeep, retentionMs: number): Promise<void> {
    const { log } = this.backend;
    let archive = await upkeep.archive().catch(() => undefined);
    for (let partition = 0; partition < log.created.partitions; partition += 1) {
      const head = await archive?.head(partition).catch(() => undefined);
      if (head) this.reaches.set(partition, reachOf(head));
      else archive = undefined;
      const from = Math.max(this.reaches.get(partition) ?? 0, await upkeep.start(partition));
      const takenAt = await upkeep.takenAt(partition, from, await log.end(partition));
      this.used.set(partition, Math.max(0, Date.now() - (takenAt ?? Infinity)) / retentionMs);
    }
    const { endangered: partitions } = this;
    if (partitions.length > 0)
      this.logger.error(
        { partitions, retentionMs },
        "records that are not archived have used half of the topic's retention; are an auditor and an archiver running?",
      );
  }
}
