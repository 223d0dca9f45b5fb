// Which of the OpenAPI document's schemas the Python package uses, and under what names.
import { fileURLToPath } from "node:url";
import { openApiDocument } from "../../services/gateway/openapi.js";
import { ROUTES } from "../../services/gateway/server.js";
import { Inputs, Replies, type Schema } from "./python.js";

type Content = { content: { "application/json": { schema: Schema } } };
interface Document {
  paths: Record<string, Record<string, { operationId: string; responses: Record<string, Content> }>>;
  components: { schemas: Record<string, Schema> };
}

/** The event types that a caller gives fields for, and the fields that the package sets itself. */
const EVENTS: Record<string, string[]> = {
  ...Object.fromEntries(
    `run.started turn summary finding decision artifact receipt question answer constraint grant revocation action
    redaction retraction draft review publication run.finished handoff.requested`
      .split(/\s+/)
      .map((type) => [type, []]),
  ),
  "handoff.accepted": ["handoff", "digest"],
};

const pathOf = (file: string): string =>
  fileURLToPath(new URL(`../../sdk/python/src/handoff_ledger/${file}`, import.meta.url));

export function pythonModels(): [path: string, text: string][] {
  const { paths, components } = openApiDocument(ROUTES, false) as unknown as Document;
  const operations = Object.values(paths).flatMap(Object.values);
  const answerOf = (id: string): Schema =>
    operations.find((it) => it.operationId === id).responses[200].content["application/json"].schema;
  const part = (schema: Schema | undefined, ...path: string[]): Schema =>
    path.reduce((it, step) => (step === "[]" ? it.items : it.properties?.[step]) as Schema, schema as Schema);

  const replies = new Replies(components.schemas);
  for (const name of ["Envelope", "Notice"]) replies.add(name, part(components.schemas[name]));
  replies.add("Authorisation", answerOf("authorise"));
  replies.add("Reply", answerOf("ask"));
  replies.add("Redaction", answerOf("redact"));
  replies.add("Rendering", part(answerOf("getEnvelope").anyOf?.[1]));
  replies.add("WaitingApproval", part(answerOf("listApprovals"), "approvals", "[]"));
  replies.add("Transfer", part(answerOf("beginModelCall"), "question", "handoff"));

  const inputs = new Inputs();
  const formsOf = (type: string): Schema[] =>
    (components.schemas.NewEvent?.anyOf ?? []).filter((form) => form.properties?.type?.const === type);
  const common = ["type", "run", "actor", "signature"];
  for (const [type, own] of Object.entries(EVENTS)) inputs.addEvent(type, formsOf(type), [...common, ...own]);
  inputs.add("DelegateFields", formsOf("handoff.requested"), [
    ...common,
    "shape",
    "delegate",
    "outcome",
    "result",
  ]);
  inputs.add("AuthoriseFields", formsOf("action"), [...common, "id", "blocked", "derived", "gated"]);

  return [
    [pathOf("models.py"), replies.source()],
    [pathOf("_inputs.py"), inputs.source()],
  ];
}
