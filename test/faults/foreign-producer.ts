// Writes as another team's service might: with the registry's own client, transactions and compression.
import confluent from "@kafkajs/confluent-schema-registry";
import kafkajs from "kafkajs";
import { connected, kafkaClient, prefixOf } from "../support/ledgers.js";

const { CompressionCodecs, CompressionTypes, Partitioners } = kafkajs;

// Valid Snappy that compresses nothing: the length, then one literal. There is no way back, as for our services.
CompressionCodecs[CompressionTypes.Snappy] = () => ({
  async compress({ buffer }) {
    const head = [];
    let size = buffer.length;
    for (; size > 0x7f; size >>= 7) head.push((size & 0x7f) | 0x80);
    const literal = Buffer.from([63 << 2, 0, 0, 0, 0]);
    literal.writeUInt32LE(buffer.length - 1, 1);
    return Buffer.concat([Buffer.from([...head, size]), literal, buffer]);
  },
});

async function messagesOf(where, turns) {
  const registry = new confluent.SchemaRegistry({ host: where.registry });
  const id = await registry.getLatestSchemaId("handoff.Turn");
  const encode = ({ text, ...turn }) => registry.encode(id, { ...turn, parts: [{ kind: "text", text }] });
  return Promise.all(turns.map(async (turn) => ({ key: turn.run, value: await encode(turn) })));
}

const producerOf = (where, options = {}) =>
  kafkaClient(where).producer({
    createPartitioner: Partitioners.DefaultPartitioner,
    retry: { retries: 10 },
    ...options,
  });

export async function sendCompressed(where, turns, codec) {
  const batch = { topic: `${prefixOf(where)}.events`, messages: await messagesOf(where, turns) };
  await connected(producerOf(where), (producer) =>
    producer.send({ ...batch, compression: CompressionTypes[codec] }),
  );
}

export async function sendInTransaction(where, turns, ending) {
  const topic = `${prefixOf(where)}.events`;
  const messages = await messagesOf(where, turns);
  await connected(
    producerOf(where, { transactionalId: `${topic}-${turns[0].run}-${ending}` }),
    async (producer) => {
      const transaction = await producer.transaction();
      await transaction.send({ topic, messages });
      await transaction[ending]();
    },
  );
}
