import { randomUUID } from "node:crypto";
import type { LogEvent } from "../../ledger/events.js";
import { formatOf } from "../../ledger/format/versions.js";
import type { Decoded, RawRecord } from "../log.js";
import { decodeRow } from "../rows.js";
import { FRAME_BYTES, formatAdoptionSchema, type OwnSchema, ownSchemas } from "./avro-schemas.js";
import { compileWriter } from "./avro-writer.js";
import type { Registry } from "./registry.js";
import type { Dismissal, Meaning, SchemaRecord } from "./schema-record.js";

const NOT_FRAMED = { problem: "it is not Avro in Confluent framing", final: true };

function schemaIdOf({ bytes }: RawRecord): number {
  return bytes.length >= FRAME_BYTES && bytes[0] === 0 ? bytes.readInt32BE(1) : 0;
}

export class AvroCodec {
  private readonly writers = new Map<string, (event: unknown) => Buffer>();
  private readonly pending = new Map<string, () => (event: unknown) => Buffer>();
  private writeFormatAdoption: ((event: unknown) => Buffer) | undefined;

  constructor(
    private readonly registry: Registry,
    private readonly record: SchemaRecord,
    private readonly readOnly: boolean,
  ) {}

  async register(): Promise<void> {
    const schemas = ownSchemas();
    const ids = await this.idsOf(schemas);
    this.writers.clear();
    for (const [index, { type, schema }] of schemas.entries()) {
      this.pending.set(type, () => compileWriter(schema, ids[index] as number));
    }
  }

  /** From now on this process adopts policies of later formats under a schema that release 1 has not seen. */
  async registerFormatAdoption(): Promise<void> {
    const own = formatAdoptionSchema();
    const [id] = await this.idsOf([own]);
    this.writeFormatAdoption = compileWriter(own.schema, id as number);
  }

  encode(event: LogEvent): Buffer {
    if (this.writeFormatAdoption && event.type === "policy.adopted" && formatOf(event.policy) > 1)
      return this.writeFormatAdoption(event);
    let write = this.writers.get(event.type);
    if (!write) {
      write = this.pending.get(event.type)?.();
      if (!write) throw new Error(`no schema is registered for ${event.type}`);
      this.writers.set(event.type, write);
    }
    return write(event);
  }

  async decode(partition: number, records: RawRecord[]): Promise<Decoded[]> {
    const read = (record: RawRecord): Decoded & { final: boolean } => {
      if (record.state) return { ...decodeRow(partition, record), final: true };
      const id = schemaIdOf(record);
      return id > 0 ? this.record.read(partition, record, id) : NOT_FRAMED;
    };
    const decoded = records.map(read);
    if (decoded.every(({ final }) => final)) return decoded;
    await this.record.refresh();
    const undecided = records.filter((record, index) => !decoded[index]?.final && !read(record).final);
    await this.settle(partition, undecided, read);
    return records.map(read);
  }

  async secret(): Promise<string | undefined> {
    const { record } = this;
    if (record.secret === undefined) await record.refresh();
    if (record.secret === undefined && !this.readOnly) await record.append([{ secret: randomUUID() }]);
    return record.secret;
  }

  turnSchema(record: RawRecord): string | undefined {
    return this.record.turnSchema(schemaIdOf(record));
  }

  /** Registers the schemas, and records their ids before any event uses them. */
  private async idsOf(schemas: OwnSchema[]): Promise<number[]> {
    const [ids] = await Promise.all([this.registry.register(schemas), this.record.refresh()]);
    const meanings = schemas.map(({ text }, index) => ({ id: ids[index] as number, schema: text }));
    await this.record.append(meanings.filter((meaning) => !this.record.has(meaning)));
    return ids;
  }

  /** Asks the registry about ids that the record cannot explain, and writes down the answer for every reader. */
  private async settle(
    partition: number,
    records: RawRecord[],
    read: (record: RawRecord) => Decoded,
  ): Promise<void> {
    const meanings: Meaning[] = [];
    for (const id of new Set(records.map(schemaIdOf))) {
      const schema = await this.registry.schemaText(id);
      if (schema !== undefined && !this.record.has({ id, schema })) meanings.push({ id, schema });
    }
    if (this.readOnly) {
      for (const meaning of meanings) this.record.remember(JSON.stringify(meaning));
      return;
    }
    await this.record.append(meanings);
    const dismissals = new Map<number, Dismissal>();
    for (const record of records.filter((it) => read(it).problem !== undefined)) {
      const id = schemaIdOf(record);
      const loggedAt = Math.max(record.loggedAt, dismissals.get(id)?.loggedAt ?? 0);
      dismissals.set(id, { id, partition, offset: record.offset, loggedAt });
    }
    await this.record.append([...dismissals.values()]);
  }
}
