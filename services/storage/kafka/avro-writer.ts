import avro from "avsc";
import type { JsonObject } from "../../ledger/format/canonical.js";
import { type AvroComplex, type AvroSchema, FRAME_BYTES, JSON_MEDIA_TYPE } from "./avro-schemas.js";

const SLAB_BYTES = 256 * 1024;

type Convert = (value: unknown) => unknown;

/** Turns the free-form JSON fields of a value into text. Undefined where the schema has none. */
function stringifier(schema: AvroSchema): Convert | undefined {
  if (typeof schema === "string") return undefined;
  if (Array.isArray(schema)) return schema.map(stringifier).find(Boolean);
  if (schema.items) {
    const convert = stringifier(schema.items);
    return convert && ((value) => (value as unknown[]).map(convert));
  }
  const converters = (schema.fields ?? []).flatMap(({ name, type, contentMediaType }) => {
    const convert =
      contentMediaType === JSON_MEDIA_TYPE ? (value: unknown) => JSON.stringify(value) : stringifier(type);
    return convert ? [{ name, convert }] : [];
  });
  if (converters.length === 0) return undefined;
  return (value) => {
    const record = { ...(value as JsonObject) };
    for (const { name, convert } of converters)
      if (record[name] !== undefined) record[name] = convert(record[name]);
    return record;
  };
}

// Records are cut from a shared buffer, which saves an allocation and a copy for each.
let slab = Buffer.allocUnsafe(0);
let used = 0;

export function compileWriter(schema: AvroComplex, id: number): (event: unknown) => Buffer {
  const type = avro.Type.forSchema(schema as avro.Schema, { wrapUnions: false });
  const convert = stringifier(schema) ?? ((event) => event);
  return (event) => {
    const record = convert(event);
    let end = type.encode(record, slab, used + FRAME_BYTES);
    if (end < 0) {
      slab = Buffer.allocUnsafeSlow(Math.max(SLAB_BYTES, slab.length - end - used));
      used = 0;
      end = type.encode(record, slab, FRAME_BYTES);
    }
    const bytes = slab.subarray(used, end);
    bytes[0] = 0;
    bytes.writeInt32BE(id, 1);
    used = end;
    return bytes;
  };
}
