// Holds a gateway's replies against its OpenAPI document.
import { Validator } from "@cfworker/json-schema";

/** What the data of each server-sent event is, which OpenAPI 3.1 can say only in prose. */
const EVENT_SCHEMAS = { envelope: "Envelope", notice: "Notice", failure: "Failure" };

const named = (name) => ({ $ref: `#/components/schemas/${name}` });
const NO_OPERATION = { content: { "application/json": { schema: named("Failure") } } };

/** The document lets a reply gain fields in a later release. This copy allows none that it omits, at any depth. */
const withClosedObjects = (document) =>
  JSON.parse(JSON.stringify(document), (_key, value) =>
    value?.type === "object" && value.properties ? { ...value, additionalProperties: false } : value,
  );

const pathPattern = (path) => new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`);

/** These only say that something inside failed, or that one branch of a union is for another type. */
const UNINFORMATIVE = new Set(["$ref", "anyOf", "oneOf", "properties", "items", "false", "const"]);

function describe(errors) {
  const causes = errors.filter(({ keyword }) => !UNINFORMATIVE.has(keyword));
  const lines = (causes.length > 0 ? causes : errors).map((it) => `${it.instanceLocation}: ${it.error}`);
  return [...new Set(lines)].join("\n");
}

export class ReplyChecker {
  seen = new Set();
  validators = new Map();

  constructor(document) {
    const { paths, components } = withClosedObjects(document);
    this.components = components;
    this.operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId, responses }]) => ({
        id: operationId,
        method: method.toUpperCase(),
        pattern: pathPattern(path),
        responses,
      })),
    );
  }

  /** What is wrong with a reply: `{ method, url, status, contentType, body }`, whose body is text. */
  problemsWith({ method, url, status, contentType, body }) {
    const [path] = url.split("?");
    const operation = this.operations.find((it) => it.method === method && it.pattern.test(path));
    const responses = operation?.responses ?? { 404: NO_OPERATION, 405: NO_OPERATION };
    const type = contentType?.split(";")[0];
    const problems = this.problemsUnder(responses[status], type, body);
    this.seen.add([operation?.id, status, type].join(" ").trim());
    return problems.map((problem) => `${method} ${path} answered ${status}: ${problem}`);
  }

  /** Each documented success that no reply so far has been, as "operation status content-type". */
  get unseenSuccesses() {
    return this.operations
      .flatMap(({ id, responses }) =>
        Object.entries(responses)
          .filter(([status]) => status < 300)
          .flatMap(([status, { content }]) =>
            content ? Object.keys(content).map((type) => `${id} ${status} ${type}`) : `${id} ${status}`,
          ),
      )
      .filter((success) => !this.seen.has(success));
  }

  problemsUnder(response, type, body) {
    if (!response) return ["the status is not documented"];
    if (!response.content) return type || body ? ["it should have no content"] : [];
    if (!response.content[type]) return [`the content type ${type} is not documented`];
    if (type !== "text/event-stream") return this.problemsInJson(response.content[type].schema, body);
    return Array.from(body.matchAll(/^event: (.*)\ndata: (.*)\n\n/gm)).flatMap(([, event, data]) =>
      event in EVENT_SCHEMAS
        ? this.problemsInJson(named(EVENT_SCHEMAS[event]), data)
        : `the event ${event} is not documented`,
    );
  }

  problemsInJson(schema, text) {
    let value;
    try {
      value = JSON.parse(text);
    } catch {
      return ["the body is not JSON"];
    }
    const { errors } = this.validatorOf(schema).validate(value);
    return errors.length > 0 ? [describe(errors)] : [];
  }

  validatorOf(schema) {
    const key = JSON.stringify(schema);
    if (!this.validators.has(key)) {
      // The validator marks the objects that it is given, so each gets copies of its own.
      const root = structuredClone({ ...schema, components: this.components });
      this.validators.set(key, new Validator(root, "2020-12"));
    }
    return this.validators.get(key);
  }
}
