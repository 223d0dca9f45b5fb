import { z } from "zod";
import { jsonObject, pattern } from "../ledger/fields.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { MEANINGS } from "./failures.js";
import { paramsOf, type Route } from "./route.js";
import { components, failure } from "./schemas.js";

/** `isPattern`, as a regular expression. */
const PATTERN = String.raw`^(?:\*\*|(?!(?:[^*]*/)?\.\.(?:/|$))(?:[^*]+|[^*]*/\*\*))$`;

/** In an event, null reads as absent, even under an unknown name. */
function allowNulls(schema: z.core.JSONSchema.BaseSchema): void {
  if (schema.additionalProperties === false) schema.additionalProperties = { type: "null" };
  else if (isObject(schema.additionalProperties) && schema.additionalProperties.type)
    schema.additionalProperties = { anyOf: [schema.additionalProperties, { type: "null" }] };
  for (const [field, own] of Object.entries(schema.properties ?? {})) {
    if (schema.properties && typeof own === "object" && !schema.required?.includes(field))
      schema.properties[field] = { anyOf: [own, { type: "null" }] };
  }
}

type Holds = "events" | "answer";

class Schemas {
  readonly named: JsonObject = {};

  of(root: z.core.$ZodType, holds?: Holds): JsonObject {
    const { $schema: _, ...converted } = z.toJSONSchema(root, {
      io: "input",
      unrepresentable: "any",
      override: ({ zodSchema, jsonSchema }) => {
        if (zodSchema === (jsonObject as z.core.$ZodType)) jsonSchema.type = "object";
        if (zodSchema === (pattern as z.core.$ZodType)) jsonSchema.pattern = PATTERN;
        if (holds === "events" && !jsonSchema.properties?.events) allowNulls(jsonSchema);
        // The log keeps fields that a later release wrote, at any depth, and an answer passes them on.
        if (holds === "answer" && jsonSchema.additionalProperties === false)
          jsonSchema.additionalProperties = {};
        const id = components.get(zodSchema)?.id;
        if (id === undefined) return;
        this.named[id] = { ...jsonSchema };
        for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
        jsonSchema.$ref = `#/components/schemas/${id}`;
      },
    });
    return converted;
  }
}

function operation(route: Route, schemas: Schemas): JsonObject {
  const json = (schema: z.ZodType, holds?: Holds) => ({
    "application/json": { schema: schemas.of(schema, holds) },
  });
  const asText = (type: string | undefined) => type && { [type]: { schema: { type: "string" } } };
  const parameters = (place: string, shape: z.ZodRawShape = {}) =>
    Object.entries(shape).map(([name, schema]) => ({
      name,
      in: place,
      required: !z.safeParse(schema, undefined).success,
      schema: schemas.of(schema),
    }));
  const failed = json(route.protocol?.failureSchema ?? failure);
  const body = route.events ?? route.body;
  const failures = Object.entries(MEANINGS).filter(
    ([status]) => body || !["413", "415", "504"].includes(status),
  );
  return {
    operationId: route.id,
    summary: route.summary,
    description: route.roles ? `Needs the role ${route.roles.join(" or ")}.` : "Any token will do.",
    parameters: [...parameters("path", paramsOf(route)), ...parameters("query", route.query)],
    requestBody: body && {
      required: route.events !== undefined || !body.safeParse({}).success,
      content: { ...json(body, route.events && "events"), ...(route.alsoTakes && { [route.alsoTakes]: {} }) },
    },
    responses: {
      200: route.answer && {
        description: "Done",
        content: { ...json(route.answer, "answer"), ...asText(route.alsoGives) },
      },
      204: route.empty && { description: route.empty },
      ...Object.fromEntries(
        failures.map(([status, description]) => [status, { description, content: failed }]),
      ),
      500: { description: "The gateway failed. Its log says where", content: failed },
    },
  };
}

export function openApiDocument(routes: Route[], needsToken: boolean): JsonObject {
  const schemas = new Schemas();
  const paths: Record<string, JsonObject> = {};
  for (const route of routes)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route, schemas) };
  return {
    openapi: "3.1.0",
    info: { title: "Handoff Ledger gateway", version: "1" },
    security: needsToken ? [{ token: [] }] : [],
    paths,
    components: { schemas: schemas.named, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}
