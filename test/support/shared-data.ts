// Others' transcripts and vectors lie beside the checkout, and are never committed.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../../shared/data/", import.meta.url));

export const hasSharedData = existsSync(root);

if (!hasSharedData) {
  if (process.env.HANDOFF_TEST_REQUIRE_SHARED_DATA)
    throw new Error("HANDOFF_TEST_REQUIRE_SHARED_DATA is set, and ../shared/data is absent");
  console.warn("../shared/data is absent, so the tests on third-party data are skipped");
}

export const sharedData = (path) => root + path;
