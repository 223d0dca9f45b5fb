// The events topic and its archive, read as one log. Kafka is asked first, and the archive for what Kafka has let go.
import { backoff, pause } from "../../io/waiting.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { Archive, type ArchiveReading } from "../archive/archive.js";
import { endpointOf, openObjectStore } from "../archive/open-store.js";
import type { Batch, Follower, RawRecord } from "../log.js";
import { recordOfRow } from "../rows.js";
import type { KafkaConnection } from "./connection.js";
import type { SchemaRecord } from "./schema-record.js";
import type { Tail } from "./tail.js";
import { patiently, readRange } from "./topic-reader.js";
import { topicName } from "./topics.js";

export class EventsTopic {
  readonly name: string;
  /** By partition, as last seen. A start never moves back. */
  private readonly starts = new Map<number, number>();
  private opened: Promise<Archive> | undefined;
  private wasMoved = false;

  constructor(
    readonly connection: KafkaConnection,
    readonly record: SchemaRecord,
  ) {
    this.name = topicName(connection.settings, "events");
  }

  /** The archiver's own serves where none is given, unless this process would look for it on another server. */
  get address(): string | undefined {
    const { archived } = this.record;
    const isSameServer = archived && archived.endpoint === endpointOf(archived.archive);
    return this.connection.settings.archive ?? (isSameServer ? archived.archive : undefined);
  }

  get hasArchive(): boolean {
    return this.connection.settings.archive !== undefined || this.record.archived !== undefined;
  }

  /** Undefined if the ledger has none. */
  async archive(ledger: string): Promise<Archive | undefined> {
    if (!this.hasArchive) await this.record.refresh();
    const { address } = this;
    if (address === undefined && this.hasArchive) {
      const { archive, endpoint = "Amazon S3" } = this.record.archived ?? {};
      const hint = `--archive (HANDOFF_ARCHIVE) must be given: this ledger's is ${archive}, at ${endpoint}`;
      throw new LedgerError("invalid-setting", hint);
    }
    if (address === undefined) return undefined;
    this.opened ??= openObjectStore(address).then((store) => new Archive(store, ledger));
    const archive = await this.opened;
    await this.refuseSecond(archive);
    return archive;
  }

  async start(partition: number): Promise<number> {
    const start = await this.connection.offset(this.name, partition, "start");
    this.starts.set(partition, Math.max(start, this.starts.get(partition) ?? 0));
    return start;
  }

  /** An archive that cannot be reached is no sign of a loss, and stops only those who read from it. */
  async mayBeArchived(ledger: string, partition: number, before: number): Promise<boolean> {
    try {
      return (await (await this.archive(ledger))?.reaches(partition, before)) ?? false;
    } catch (error) {
      if (hasCode(error, "halted")) throw error;
      return true;
    }
  }

  /** A restore writes each record as a row, and an empty one for each offset that had none. */
  asLogged(partition: number, records: RawRecord[]): RawRecord[] {
    const restored = this.record.restore?.restored[partition] ?? 0;
    if ((records[0]?.offset ?? restored) >= restored) return records;
    return records.flatMap((record) => {
      if (record.offset >= restored) return record;
      const row = recordOfRow(record.bytes);
      return row?.offset === record.offset ? row : record.bytes.length > 0 ? record : [];
    });
  }

  /** From Kafka alone. */
  async *readKept({ keys, ...range }: ArchiveReading, mostBytes?: number): AsyncGenerator<Batch> {
    for await (const batch of readRange(this.connection, { ...range, topic: this.name }, mostBytes)) {
      const records = this.asLogged(range.partition, batch.records);
      yield { records: keys ? records.filter(({ key }) => keys.has(key)) : records, next: batch.next };
    }
  }

  async *read(ledger: string, reading: ArchiveReading): AsyncGenerator<Batch> {
    const { partition, to } = reading;
    if (this.hasArchive && !this.starts.has(partition)) await patiently(() => this.start(partition));
    for (let from = reading.from; from < to; ) {
      const start = this.starts.get(partition) ?? 0;
      const archive = from < start ? await this.archive(ledger) : undefined;
      if (archive) {
        yield* archive.read({ ...reading, from, to: Math.min(to, start) });
        from = start;
        continue;
      }
      try {
        for await (const batch of this.readKept({ ...reading, from })) {
          from = batch.next;
          yield batch;
        }
        return;
      } catch (error) {
        if (!(await this.wasTrimmed(ledger, partition, from, error))) throw error;
      }
    }
  }

  /** A follower that is behind the topic's start catches up through the archive. */
  follow(
    ledger: string,
    tail: Tail,
    { partition, from }: { partition: number; from: number },
    follower: Follower,
  ): () => void {
    let [next, isStopped, unfollow] = [from, false, (): void => {}];
    const batch = ({ records, next: after }: Batch): Promise<void> => {
      next = after;
      return follower.batch({ records: this.asLogged(partition, records), next });
    };
    const catchUp = async (error: Error): Promise<void> => {
      for (let failures = 0; !isStopped; failures += 1) {
        try {
          if (!(await this.wasTrimmed(ledger, partition, next, error))) throw error;
          const to = this.starts.get(partition) ?? 0;
          for await (const archived of this.read(ledger, { partition, from: next, to })) {
            if (isStopped) return;
            next = archived.next;
            await follower.batch(archived);
          }
          return join();
        } catch (failure) {
          if (!hasCode(failure, "unavailable") || failures > 3) throw failure;
          await pause(backoff(failures));
        }
      }
    };
    const fail = (error: Error): void =>
      void catchUp(error).catch((failure) => isStopped || follower.fail(failure));
    const join = (): void => {
      if (!isStopped) unfollow = tail.follow(partition, next, { batch, fail });
    };
    // A fetch from before the start would fail, and hold up the tail's other partitions.
    if (from < (this.starts.get(partition) ?? 0))
      fail(new LedgerError("halted", `${this.name} no longer holds offset ${from}`));
    else join();
    return () => {
      isStopped = true;
      unfollow();
    };
  }

  async close(): Promise<void> {
    await Promise.all([
      this.connection.close(),
      this.opened?.then(
        (it) => it.store.close(),
        () => {},
      ),
    ]);
  }

  /** An archive may be moved. With two, each would lack what Kafka gave up to the other, and keep what that erased. */
  private async refuseSecond({ store }: Archive): Promise<void> {
    const { archived } = this.record;
    if (!archived || this.wasMoved) return;
    if (archived.archive === store.address && archived.endpoint === endpointOf(store.address)) return;
    for (let partition = 0; partition < archived.created.partitions && !this.wasMoved; partition += 1)
      this.wasMoved = (await store.list(`${partition}/heads`)).length > 0;
    if (this.wasMoved) return;
    const own = archived.endpoint ? `${archived.archive}, at ${archived.endpoint}` : archived.archive;
    throw new LedgerError(
      "invalid-setting",
      `--archive (HANDOFF_ARCHIVE) names ${store.address}, which holds nothing of this ledger: its archive is ${own}`,
    );
  }

  private async wasTrimmed(
    ledger: string,
    partition: number,
    offset: number,
    error: unknown,
  ): Promise<boolean> {
    if (!hasCode(error, "halted") || !(await this.archive(ledger))) return false;
    return (await patiently(() => this.start(partition))) > offset;
  }
}
