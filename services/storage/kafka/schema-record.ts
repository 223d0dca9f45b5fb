// The ledger's own record of what each schema id means, in a topic of one partition. It only grows, and the
// first entry that fits a record decides it, so a record reads the same for ever, whatever the registry says later.
import { isObject } from "../../ledger/format/canonical.js";
import type { Decoded, Log, RawRecord } from "../log.js";
import { compileReader, MalformedAvro } from "./avro-reader.js";
import { FRAME_BYTES, typeOfSchema } from "./avro-schemas.js";
import type { KafkaConnection } from "./connection.js";
import { patiently, readRange } from "./topic-reader.js";

export interface Meaning {
  id: number;
  schema: string;
}

/** Records of this id that fit no earlier meaning, up to this point of a partition, are unreadable for good. */
export interface Dismissal {
  id: number;
  partition: number;
  offset: number;
  loggedAt: number;
}

/** For people who read the topic. It decides nothing. */
interface Note {
  note: string;
}

/** Once records leave the topic, this says which ledger it holds and where they went. The first stands. */
export interface ArchiveNote {
  archive: string;
  /** The server that the archiver was given, if it is not Amazon's. */
  endpoint?: string | undefined;
  created: Log["created"];
}

/** Before these offsets, each partition's records are rows from a backup. It counts only as the first entry of all. */
export interface RestoreNote {
  restored: number[];
  /** Tells one backup from another, so that a restore can be resumed. */
  backup: string;
}

/** The first stands. */
interface SecretNote {
  secret: string;
}

interface Reader {
  type: unknown;
  read(bytes: Buffer): unknown;
}

type Entry = (Meaning & Reader) | Dismissal;

function readerFor(text: string): Reader {
  const schema = JSON.parse(text);
  const read = compileReader(schema);
  const type = typeOfSchema(schema);
  const readOfType = (bytes: Buffer): unknown => {
    const value = read(bytes, FRAME_BYTES);
    if (type !== undefined && isObject(value) && value.type !== type)
      throw new MalformedAvro("it is of another type");
    return value;
  };
  return { type, read: readOfType };
}

export class SchemaRecord {
  /** Whether what has been read holds a batch that stops release 1. See lock-out.ts. */
  hasZstd = false;
  archived: ArchiveNote | undefined;
  restore: RestoreNote | undefined;
  secret: string | undefined;
  private readonly entries = new Map<number, Entry[]>();
  private offset = 0;
  private refreshing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly connection: KafkaConnection,
    private readonly topic: string,
  ) {}

  has({ id, schema }: Meaning): boolean {
    return this.entries.get(id)?.some((entry) => "schema" in entry && entry.schema === schema) ?? false;
  }

  /** The id's first meaning, if that is a turn. It decides every record that fits it. */
  turnSchema(id: number): string | undefined {
    const first = this.entries.get(id)?.[0];
    return first && "read" in first && first.type === "turn" ? first.schema : undefined;
  }

  /** `final` is false while an entry that is yet to come could make the record readable. */
  read(partition: number, record: RawRecord, id: number): Decoded & { final: boolean } {
    let problem = `its schema id ${id} is unknown`;
    for (const entry of this.entries.get(id) ?? []) {
      if ("read" in entry) {
        try {
          return { value: entry.read(record.bytes), final: true };
        } catch (error) {
          if (!(error instanceof MalformedAvro)) throw error;
          problem = `it is not Avro of schema ${id}: ${error.message}`;
        }
      } else if (
        entry.partition === partition &&
        record.offset <= entry.offset &&
        record.loggedAt <= entry.loggedAt
      ) {
        return { problem, final: true };
      }
    }
    return { problem, final: false };
  }

  refresh(): Promise<void> {
    const refreshed = this.refreshing.then(async () => {
      const { connection, topic } = this;
      const to = await patiently(() => connection.offset(topic, 0, "end"));
      for await (const { records, next, hasZstd = false } of readRange(connection, {
        topic,
        partition: 0,
        from: this.offset,
        to,
      })) {
        for (const { bytes, offset } of records) this.remember(bytes.toString(), offset);
        this.offset = next;
        this.hasZstd ||= hasZstd;
      }
    });
    this.refreshing = refreshed.catch(() => {});
    return refreshed;
  }

  async append(
    entries: (Meaning | Dismissal | Note | ArchiveNote | RestoreNote | SecretNote)[],
  ): Promise<void> {
    for (let start = 0; start < entries.length; start += 100) {
      const messages = entries
        .slice(start, start + 100)
        .map((entry) => ({ key: null, bytes: Buffer.from(JSON.stringify(entry)) }));
      await patiently(() => this.connection.produce(this.topic, 0, messages));
    }
    if (entries.length > 0) await this.refresh();
  }

  /** Takes an entry into this process only. One that makes no sense decides nothing. */
  remember(json: string, offset?: number): void {
    try {
      const entry: Meaning | Dismissal | ArchiveNote | RestoreNote | SecretNote = JSON.parse(json);
      if ("archive" in entry) this.archived ??= entry;
      if ("restored" in entry && offset === 0) this.restore = entry;
      if ("secret" in entry) this.secret ??= String(entry.secret);
      if (!("id" in entry)) return;
      if ("schema" in entry && this.has(entry)) return;
      const known = this.entries.get(entry.id) ?? [];
      known.push("schema" in entry ? { ...entry, ...readerFor(entry.schema) } : entry);
      this.entries.set(entry.id, known);
    } catch {
      // The records that it was meant for are reported as unreadable.
    }
  }
}
