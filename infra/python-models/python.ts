// JSON Schema as Python. What a caller gives is checked, so it becomes typed dictionaries. What the gateway gives is
// only read, and must survive byte for byte for its digest, so it becomes views of the JSON.

export interface Schema {
  $ref?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  description?: string;
}

const HEADER = "# Generated from the gateway's OpenAPI document by `npm run python:models`. Do not edit.";
const SCALARS: Record<string, string> = { string: "str", integer: "int", number: "float", boolean: "bool" };

const snake = (field: string): string =>
  field === "from" ? "from_" : field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

const pascal = (text: string): string =>
  text.replace(/(?:^|[._])(\w)/g, (_, letter: string) => letter.toUpperCase());

function alternativesOf(schema: Schema): Schema[] {
  const types = Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : undefined;
  return (schema.anyOf ?? schema.oneOf ?? types)?.flatMap(alternativesOf) ?? [schema];
}

const isNull = ({ type }: Schema): boolean => type === "null";

const union = (types: string[]): string => (types.includes("Any") ? "Any" : [...new Set(types)].join(" | "));

/** The fields of several forms of one object. One is required only if every form requires it. */
function fieldsOf(forms: Schema[]): { field: string; schema: Schema; isRequired: boolean }[] {
  return [...new Set(forms.flatMap(({ properties = {} }) => Object.keys(properties)))].map((field) => {
    const anyOf = forms.flatMap(({ properties }) => properties?.[field] ?? []);
    const isRequired = forms.every(({ required }) => required?.includes(field));
    return { field, schema: { anyOf, description: anyOf[0]?.description }, isRequired };
  });
}

abstract class Module {
  protected readonly classes = new Map<string, string>();

  protected abstract objectType(name: string, forms: Schema[]): string;
  protected abstract scalarType(schema: Schema): string;

  protected typeOf(name: string, schema: Schema): string {
    const forms = alternativesOf(schema).filter((form) => !isNull(form));
    const objects = forms.filter(({ properties }) => properties);
    const lists = forms.filter(({ type }) => type === "array");
    const items = { anyOf: lists.map((list) => list.items ?? {}) };
    return union([
      ...(objects.length > 0 ? [this.objectType(name, objects)] : []),
      ...(lists.length > 0
        ? [`list[${this.typeOf(name.replace(/ies$/, "y").replace(/s$/, ""), items)}]`]
        : []),
      ...forms
        .filter((form) => !objects.includes(form) && !lists.includes(form))
        .map((form) => {
          if (form.type !== "object") return this.scalarType(form);
          const values = typeof form.additionalProperties === "object" ? form.additionalProperties : {};
          return `dict[str, ${this.typeOf(name, values)}]`;
        }),
    ]);
  }

  /** Fields of one name share a class where their shapes agree. */
  protected define(name: string, body: string): string {
    if ((this.classes.get(name) ?? body) !== body) return this.define(`${name}_`, body);
    this.classes.set(name, body);
    return name;
  }
}

export class Replies extends Module {
  private readonly named = new Set<string>();

  constructor(private readonly components: Record<string, Schema>) {
    super();
  }

  add(name: string, schema: Schema): void {
    this.named.add(name);
    this.typeOf(name, schema);
  }

  source(): string {
    const imports = "from typing import Any\n\nfrom ._view import Field, View";
    const classes = Array.from(this.classes, ([name, body]) => `class ${name}(View):\n${body}\n`);
    return [`${HEADER}\n"""What the gateway answers."""\n\n${imports}\n`, ...classes].join("\n\n");
  }

  protected objectType(name: string, forms: Schema[]): string {
    const lines = fieldsOf(forms).map(({ field, schema, isRequired }) => {
      const type = this.typeOf(pascal(field), schema);
      const view = type.match(/\w+/g)?.find((word) => this.classes.has(word));
      const mayLack = type !== "Any" && (!isRequired || alternativesOf(schema).some(isNull));
      const line = `    ${snake(field)} = Field[${type}${mayLack ? " | None" : ""}]("${field}"${view ? `, ${view}` : ""})`;
      return schema.description ? `${line}\n    """${schema.description}."""` : line;
    });
    return this.define(name, lines.join("\n"));
  }

  /** A later gateway may add to an enumeration, so those are plain text. */
  protected scalarType({ $ref, type = "" }: Schema): string {
    const name = $ref?.split("/").at(-1);
    if (!name) return SCALARS[String(type)] ?? "Any";
    if (!this.named.has(name)) this.add(name, this.components[name] as Schema);
    return name;
  }
}

export class Inputs extends Module {
  private readonly events = new Map<string, string>();

  add(name: string, forms: Schema[], without: string[] = []): string {
    const lines = fieldsOf(forms)
      .filter(({ field }) => !without.includes(field))
      .map(({ field, schema, isRequired }) => {
        const type = this.typeOf(pascal(field), schema);
        return `    ${snake(field)}: ${isRequired ? type : `NotRequired[${union([type, "None"])}]`}`;
      });
    return this.define(name, lines.join("\n"));
  }

  addEvent(type: string, forms: Schema[], without: string[]): void {
    this.events.set(type, this.add(`${pascal(type)}Fields`, forms, without));
  }

  source(): string {
    const imports = [
      "from typing import Annotated, Any, Literal\n",
      "from pydantic import Discriminator, with_config",
      "from typing_extensions import NotRequired, TypedDict\n",
      "from ._json import FIELDS_CONFIG",
    ].join("\n");
    const classes = Array.from(
      this.classes,
      ([name, body]) => `@with_config(FIELDS_CONFIG)\nclass ${name}(TypedDict):\n${body}\n`,
    );
    const table = Array.from(this.events, ([type, name]) => `    "${type}": ${name},\n`).join("");
    const head = `${HEADER}\n"""The fields that a caller gives for each type of event."""\n\n${imports}\n`;
    return [head, ...classes, `FIELDS_BY_TYPE: dict[str, type] = {\n${table}}\n`].join("\n\n");
  }

  protected objectType(name: string, forms: Schema[]): string {
    const kinds = new Map(forms.map((form) => [form.properties?.kind?.const, form]));
    if (kinds.has(undefined)) return this.add(`${name}Fields`, forms);
    const types = Array.from(kinds, ([kind, form]) => this.add(`${pascal(String(kind))}Part`, [form]));
    return `Annotated[${types.join(" | ")}, Discriminator("kind")]`;
  }

  protected scalarType({
    type = "",
    const: only,
    enum: values = only === undefined ? [] : [only],
  }: Schema): string {
    const literals = values.map((value) => (value === true ? "True" : JSON.stringify(value)));
    return literals.length > 0 ? `Literal[${literals.join(", ")}]` : (SCALARS[String(type)] ?? "Any");
  }
}
