// Starts real Kafka, a real registry and real Redis for the integration tests, or fails and says what is missing.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startStack } from "../../infra/stack/index.js";
import { hasContainerEngine, startContainers } from "./containers.js";
import { RUNNING_STACK } from "./running-stack.js";

export default async function setUp(project) {
  const provide = ({ ledger, redis, registry }) => project.provide("servers", { ledger, redis, registry });
  // Each test has its own prefix, and flushes only its own Redis database.
  if (RUNNING_STACK) return provide(RUNNING_STACK);
  const dir = mkdtempSync(join(tmpdir(), "handoff-test-stack-"));
  const servers = (await hasContainerEngine())
    ? await startContainers()
    : await startStack({ dir, ports: "free" });
  provide(servers);
  return async () => {
    await servers.stop();
    rmSync(dir, { recursive: true, force: true });
  };
}
