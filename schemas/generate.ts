// `npm run schemas`: writes schemas/avro from the event types.
import { writeFileSync } from "node:fs";
import { avroSchemas } from "./avro.js";

for (const [file, { fields = [], ...head }] of avroSchemas()) {
  const lines = fields.map((field) => `    ${JSON.stringify(field)}`).join(",\n");
  const text = JSON.stringify({ ...head, fields: [] }, null, 2).replace("[]", `[\n${lines}\n  ]`);
  writeFileSync(new URL(`avro/${file}`, import.meta.url), `${text}\n`);
}
