import { readdirSync } from "node:fs";
import { bundledPath, readBundled } from "../../io/bundled.js";

/** Confluent's framing: a zero, then the schema id in four bytes. */
export const FRAME_BYTES = 5;

export type AvroSchema = string | AvroSchema[] | AvroComplex;

export interface AvroComplex {
  type: AvroSchema;
  name?: string;
  namespace?: string;
  fields?: AvroField[];
  items?: AvroSchema;
  values?: AvroSchema;
  symbols?: string[];
  size?: number;
}

export interface AvroField {
  name: string;
  type: AvroSchema;
  default?: unknown;
  /** "application/json" on a string that holds free-form JSON. */
  contentMediaType?: string;
}

export const JSON_MEDIA_TYPE = "application/json";

export interface OwnSchema {
  type: string;
  subject: string;
  schema: AvroComplex;
  /** Without white space, since some registries tell schemas apart by their exact text. */
  text: string;
}

/** The event type that a schema is for: the default of its `type` field. */
export function typeOfSchema(schema: AvroComplex): unknown {
  return schema.fields?.find((field) => field.name === "type")?.default;
}

function described(schema: AvroComplex): OwnSchema {
  const subject = `${schema.namespace}.${schema.name}`;
  return { type: String(typeOfSchema(schema)), subject, schema, text: JSON.stringify(schema) };
}

export function ownSchemas(): OwnSchema[] {
  return readdirSync(bundledPath("schemas", "avro")).map((file) =>
    described(JSON.parse(readBundled("schemas", "avro", file))),
  );
}

/** `policy.adopted` under another name, and so with another id, for the adoption that leaves format 1. */
export function formatAdoptionSchema(): OwnSchema {
  return described({
    ...JSON.parse(readBundled("schemas", "avro", "PolicyAdopted.avsc")),
    name: "FormatAdopted",
  });
}
