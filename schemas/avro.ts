// Derives the Avro records from the event types.
import { z } from "zod";
import { schemasByType } from "../services/ledger/events.js";
import { jsonObject, jsonValue } from "../services/ledger/fields.js";
import { policySchema } from "../services/ledger/policy.js";
import {
  type AvroComplex,
  type AvroField,
  type AvroSchema,
  JSON_MEDIA_TYPE,
} from "../services/storage/kafka/avro-schemas.js";

type Schema = z.core.$ZodType;

const FREE_FORM: ReadonlySet<Schema> = new Set<Schema>([jsonObject, jsonValue, policySchema]);

const pascal = (name: string): string =>
  name.replace(/(?:^|\.)(\w)/g, (_, letter: string) => letter.toUpperCase());

function field(name: string, schema: Schema, owner: string): AvroField {
  const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
  const isJson = FREE_FORM.has(inner);
  const type = isJson ? "string" : typeOf(inner, owner + pascal(name));
  const described = inner === schema ? { name, type } : { name, type: ["null", type], default: null };
  if (schema instanceof z.ZodLiteral) return { ...described, default: schema.value };
  return isJson ? { ...described, contentMediaType: JSON_MEDIA_TYPE } : described;
}

function fieldsOf(shape: Record<string, Schema>, owner: string): AvroField[] {
  return Object.entries(shape).map(([name, schema]) => field(name, schema, owner));
}

/** One record with every kind's fields, since a union that grows breaks older readers. */
function flatten(union: z.ZodDiscriminatedUnion): Record<string, Schema> {
  const shape: Record<string, Schema> = { [union.def.discriminator]: z.string() };
  for (const option of union.options as z.ZodObject[]) {
    for (const [name, schema] of Object.entries(option.shape)) {
      shape[name] ??= schema instanceof z.ZodOptional ? schema : z.optional(schema);
    }
  }
  return shape;
}

function typeOf(schema: Schema, name: string): AvroSchema {
  if (schema instanceof z.ZodNumber) return schema.format === "safeint" ? "long" : "double";
  if (schema instanceof z.ZodBoolean) return "boolean";
  if (schema instanceof z.ZodLiteral && schema.value === true) return "boolean";
  if (schema instanceof z.ZodArray) return { type: "array", items: typeOf(schema.element, name) };
  if (schema instanceof z.ZodTuple)
    return { type: "array", items: typeOf(schema.def.items[0] as Schema, name) };
  if (schema instanceof z.ZodRecord) return { type: "map", values: typeOf(schema.valueType, name) };
  if (schema instanceof z.ZodObject) return { type: "record", name, fields: fieldsOf(schema.shape, name) };
  if (schema instanceof z.ZodDiscriminatedUnion)
    return { type: "record", name, fields: fieldsOf(flatten(schema), name) };
  // Enumerations are strings too: an Avro enum with a new symbol breaks older readers.
  if (["string", "enum", "literal"].includes(schema._zod.def.type)) return "string";
  throw new Error(`no Avro type for ${name}`);
}

/** By file name. */
export function avroSchemas(): Map<string, AvroComplex> {
  return new Map(
    Array.from(schemasByType, ([type, { shape }]) => {
      const name = pascal(type);
      return [`${name}.avsc`, { type: "record", namespace: "handoff", name, fields: fieldsOf(shape, name) }];
    }),
  );
}
