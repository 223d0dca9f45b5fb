// The measuring thread. It reads each record as the fold will, and measures those that are valid turns.
import { parentPort } from "node:worker_threads";
import { measureTurn } from "../ledger/turn-measures.js";
import { checkEvent } from "../ledger/validate.js";
import { compileReader, MalformedAvro } from "../storage/kafka/avro-reader.js";
import { FRAME_BYTES } from "../storage/kafka/avro-schemas.js";
import { addMeasures, type Order, type Reply } from "./measure-messages.js";

const readers = new Map<string, ReturnType<typeof compileReader>>();

function decode(schema: string, bytes: Buffer): unknown {
  const read = readers.get(schema) ?? compileReader(JSON.parse(schema));
  readers.set(schema, read);
  try {
    return read(bytes, FRAME_BYTES);
  } catch (error) {
    if (error instanceof MalformedAvro) return undefined;
    throw error;
  }
}

parentPort?.on("message", ({ text, schemas, layout, bytes }: Order) => {
  const reply: Reply = { hashes: [], json: [], tokens: [], digests: [] };
  for (let at = 0, start = 0; at < layout.length; at += 2) {
    const [schema, end = start] = [schemas[layout[at] ?? -1], layout[at + 1]];
    const value = schema && decode(schema, Buffer.from(bytes, start, end - start));
    const event = value ? checkEvent(value, "log", 1).event : undefined;
    addMeasures(reply, text, event?.type === "turn" ? measureTurn(event, text) : undefined);
    start = end;
  }
  parentPort?.postMessage(reply);
});
