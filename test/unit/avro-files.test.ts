import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { avroSchemas } from "../../schemas/avro.js";
import { bundledPath, readBundled } from "../../services/io/bundled.js";

test("schemas/avro is what `npm run schemas` writes", () => {
  const stored = readdirSync(bundledPath("schemas", "avro")).map((file) => [
    file,
    JSON.parse(readBundled("schemas", "avro", file)),
  ]);
  expect(Object.fromEntries(stored)).toEqual(Object.fromEntries(avroSchemas()));
});
