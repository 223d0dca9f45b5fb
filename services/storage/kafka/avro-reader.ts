// Reads Avro under its writer's schema, straight into an event's public form.
// avsc cannot be given these bytes: it trusts an array's count, and five bytes can exhaust the heap.
import { MAX_NESTING } from "../../ledger/format/limits.js";
import { type AvroComplex, type AvroField, type AvroSchema, JSON_MEDIA_TYPE } from "./avro-schemas.js";

export class MalformedAvro extends Error {}

const [SHARED, SHARED_LENGTH] = [8192, 32];
const shared = new Array<string>(SHARED).fill("");

class Input {
  depth = 0;
  /** Values may take no bytes, so their number needs a bound of its own. */
  private valuesLeft: number;

  constructor(
    readonly bytes: Buffer,
    public position: number,
  ) {
    this.valuesLeft = 4 * bytes.length + 64;
  }

  /** Returns where the next `length` bytes start, and passes them. */
  take(length: number): number {
    if (length < 0 || length > this.bytes.length - this.position) throw new MalformedAvro("it ends early");
    this.position += length;
    return this.position - length;
  }

  spend(values: number): void {
    this.valuesLeft -= values;
    if (this.valuesLeft < 0) throw new MalformedAvro("it claims more elements than its bytes can hold");
  }

  long(): number {
    let byte = this.bytes[this.take(1)] as number;
    if (byte < 0x80) return (byte >> 1) ^ -(byte & 1);
    const negative = byte & 1;
    let size = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f; scale *= 128) {
      byte = this.bytes[this.take(1)] as number;
      size += (byte & 0x7f) * scale;
      if (scale > 2 ** 62 || size > Number.MAX_SAFE_INTEGER) throw new MalformedAvro("a number is too large");
    }
    return negative ? -size - 1 : size;
  }

  text(encoding: "utf8" | "base64", length = this.long()): string {
    return this.bytes.toString(encoding, this.take(length), this.position);
  }

  /** Types, roles, models and actors repeat. Sharing them saves decoding, and memory in every run that holds them. */
  string(): string {
    const length = this.long();
    if (length > SHARED_LENGTH) return this.text("utf8", length);
    const { bytes } = this;
    const start = this.take(length);
    let slot = length;
    for (let index = 0; index < length; index += 1)
      slot = (slot * 31 + (bytes[start + index] as number)) & (SHARED - 1);
    const known = shared[slot] as string;
    let same = known.length === length;
    for (let index = 0; same && index < length; index += 1)
      same = known.charCodeAt(index) === bytes[start + index];
    if (same) return known;
    const text = bytes.toString("utf8", start, start + length);
    // Only where a byte is a character, which is what the comparison above assumes.
    if (text.length === length) shared[slot] = text;
    return text;
  }

  blocks(readOne: () => void): void {
    for (let count = this.long(); count !== 0; count = this.long()) {
      if (count < 0) this.long();
      this.spend(Math.abs(count));
      for (let left = Math.abs(count); left > 0; left -= 1) readOne();
    }
  }
}

type Read = (input: Input) => unknown;

const PRIMITIVES = new Map<string, Read>([
  ["null", () => undefined],
  ["boolean", (input) => input.bytes[input.take(1)] !== 0],
  ["int", (input) => input.long()],
  ["long", (input) => input.long()],
  ["float", (input) => input.bytes.readFloatLE(input.take(4))],
  ["double", (input) => input.bytes.readDoubleLE(input.take(8))],
  ["string", (input) => input.string()],
  ["bytes", (input) => input.text("base64")],
]);

const ABSENT_OR_PRESENT = [false, true];

function pick<Option>(options: Option[], input: Input): Option {
  const option = options[input.long()];
  if (option === undefined) throw new MalformedAvro("a union or enum index is out of range");
  return option;
}

function parseJson(field: string, text: unknown): unknown {
  try {
    return typeof text === "string" ? JSON.parse(text) : text;
  } catch {
    throw new MalformedAvro(`its field "${field}" does not hold JSON text`);
  }
}

class Compiler {
  private readonly named = new Map<string, Read>();

  compile(schema: AvroSchema | undefined): Read {
    if (schema === undefined) throw new MalformedAvro("its schema is not valid");
    if (typeof schema === "string") {
      return PRIMITIVES.get(schema) ?? this.named.get(schema.replace(/^.*\./, "")) ?? this.compile(undefined);
    }
    if (Array.isArray(schema)) {
      const branches = schema.map((branch) => this.compile(branch));
      const [, present] = branches;
      if (schema.length === 2 && schema[0] === "null" && present) {
        return (input) => (pick(ABSENT_OR_PRESENT, input) ? present(input) : undefined);
      }
      return (input) => pick(branches, input)(input);
    }
    let read: Read;
    if (schema.name) this.named.set(schema.name.replace(/^.*\./, ""), (input) => read(input));
    read = this.complex(schema);
    return read;
  }

  private complex(schema: AvroComplex): Read {
    switch (schema.type) {
      case "record":
        return this.record(schema.fields ?? []);
      case "enum":
        return (input) => pick(schema.symbols ?? [], input);
      case "fixed":
        return (input) => input.text("base64", schema.size);
      case "array": {
        const read = this.compile(schema.items);
        return (input) => {
          const elements: unknown[] = [];
          input.blocks(() => elements.push(read(input) ?? null));
          return elements;
        };
      }
      case "map": {
        const read = this.compile(schema.values);
        return (input) => {
          const entries: [string, unknown][] = [];
          input.blocks(() => entries.push([input.text("utf8"), read(input)]));
          return Object.fromEntries(entries);
        };
      }
      default:
        return this.compile(schema.type);
    }
  }

  private record(fields: AvroField[]): Read {
    const readers = fields.map(({ name, type, contentMediaType }) => {
      if (name === "__proto__") throw new MalformedAvro("its schema is not valid");
      return { name, read: this.compile(type), isJson: contentMediaType === JSON_MEDIA_TYPE };
    });
    return (input) => {
      if (++input.depth > MAX_NESTING) throw new MalformedAvro("it is nested too deep");
      input.spend(readers.length);
      const record: Record<string, unknown> = {};
      for (const { name, read, isJson } of readers) {
        const value = read(input);
        if (value !== undefined) record[name] = isJson ? parseJson(name, value) : value;
      }
      input.depth -= 1;
      return record;
    };
  }
}

/** The reader takes the bytes from `start` to their very end, or throws `MalformedAvro`. */
export function compileReader(schema: AvroSchema): (bytes: Buffer, start: number) => unknown {
  const read = new Compiler().compile(schema);
  return (bytes, start) => {
    const input = new Input(bytes, start);
    const value = read(input);
    if (input.position !== bytes.length) throw new MalformedAvro("bytes are left over");
    return value;
  };
}
