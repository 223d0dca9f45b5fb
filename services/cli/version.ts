import { createRequire } from "node:module";

export const { version } = createRequire(import.meta.url)("handoff-ledger/package.json") as {
  version: string;
};
