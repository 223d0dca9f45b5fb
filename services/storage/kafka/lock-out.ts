// Makes release 1 refuse a ledger on Kafka, where the record that names the first format cannot be rewritten.
//
// Release 1 reads the whole schemas topic when it opens a ledger, and fails at a batch that is compressed with zstd.
// One such batch therefore shuts it out for good. A process that is already running reads that topic again only when
// it meets a schema id that is new to it. So the new format is adopted under a schema that is recorded behind the
// batch, and such a process stops exactly at the adoption.
import { LedgerError } from "../../ledger/errors.js";
import type { AvroCodec } from "./codec.js";
import type { SchemaRecord } from "./schema-record.js";
import type { KafkaSettings } from "./settings.js";
import { patiently } from "./topic-reader.js";
import { setTopicConfigs, topicName } from "./topics.js";

const NOTE =
  "This ledger has moved past format 1. This entry is compressed with zstd so that release 1 stops here.";

export async function putZstdNote(settings: KafkaSettings, record: SchemaRecord): Promise<void> {
  // The broker compresses what it stores as the topic says, whatever the producer sent.
  await patiently(() => setTopicConfigs(settings, "schemas", { "compression.type": "zstd" }));
  // A topic's new setting takes a moment to reach its leader.
  await patiently(async () => {
    await record.append([{ note: NOTE }]);
    if (record.hasZstd) return;
    const topic = topicName(settings, "schemas");
    throw new LedgerError(
      "unavailable",
      `Kafka does not compress ${topic} with zstd, so release 1 could still read it`,
    );
  });
}

export class LockOut {
  constructor(
    private readonly settings: KafkaSettings,
    private readonly record: SchemaRecord,
    private readonly codec: AvroCodec,
  ) {}

  get isSeen(): boolean {
    return this.record.hasZstd;
  }

  async isInPlace(): Promise<boolean> {
    if (!this.isSeen) await this.record.refresh();
    return this.isSeen;
  }

  async putInPlace(): Promise<void> {
    if (!(await this.isInPlace())) await putZstdNote(this.settings, this.record);
    await patiently(() => this.codec.registerFormatAdoption());
  }
}
