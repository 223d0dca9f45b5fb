// Writes the Python package's models from the gateway's OpenAPI document.
import { writeFileSync } from "node:fs";
import { pythonModels } from "./models.js";

for (const [path, text] of pythonModels()) writeFileSync(path, text);
