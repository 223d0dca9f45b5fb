// Checks a deployment as the account that this process has.
import { PolicyWatch } from "../../engine/policy-watch.js";
import type { Policy } from "../../ledger/policy.js";
import { reachOf } from "../../storage/archive/catalog.js";
import type { KafkaUpkeep } from "../../storage/kafka/upkeep.js";
import { gatewayOf } from "../gateway-settings.js";
import { KeyFolder } from "../keys.js";
import { withBackend } from "../open-backend.js";
import { type LedgerSettings, resolveTarget } from "../settings.js";
import { checkIdentity, checkKeys } from "./keys.js";
import { type Finding, Report } from "./report.js";
import type { Role } from "./roles.js";

async function checkArchive(report: Report, upkeep: KafkaUpkeep, policy: Policy | undefined): Promise<void> {
  await report.attempt("archive", async () => {
    const archive = await upkeep.archive();
    if (archive) {
      const reach = reachOf(await archive.head(0));
      report.add(
        "archive",
        "ok",
        `${archive.store.address} can be read, and holds partition 0 up to offset ${reach}`,
      );
    } else if (policy?.retention)
      report.add("archive", "failure", 'the policy has "retention", and nothing expires without --archive');
  });
}

/** Resolves with the policy in force. */
function checkLedger(report: Report, settings: LedgerSettings): Promise<Policy | undefined> {
  return report.attempt("ledger", () =>
    withBackend(settings, "read", async (backend) => {
      await backend.log.checkIntact();
      const watch = new PolicyWatch(backend, 0);
      await watch.refresh(true);
      const { ledger, partitions } = backend.log.created;
      report.add("ledger", "ok", `${ledger} opens; format ${watch.format}, partitions: ${partitions}`);
      if (backend.kind === "kafka" && watch.policy) checkIdentity(report, watch.policy);
      if (backend.upkeep.kind === "kafka") await checkArchive(report, backend.upkeep, watch.policy);
      return watch.policy;
    }),
  );
}

/** Resolves with whether the ledger is worth opening. */
async function checkServers(
  report: Report,
  settings: LedgerSettings,
  roles: readonly Role[],
): Promise<boolean> {
  const target = resolveTarget(settings);
  if (target.kind === "embedded") return true;
  const [{ checkKafka, checkRegistry }, { checkRedisServer }] = await Promise.all([
    import("./kafka.js"),
    import("./redis.js"),
  ]);
  const isReadable = await checkKafka(report, target.kafka, roles);
  // A reader asks the registry only about a schema that no writer has recorded yet.
  if (roles.some((role) => role !== "reader")) await checkRegistry(report, target.kafka);
  return (await checkRedisServer(report, target.redis, target.kafka.prefix, roles)) && isReadable;
}

export async function examine(settings: LedgerSettings, roles: readonly Role[]): Promise<Finding[]> {
  const report = new Report();
  const gateway = gatewayOf(settings);
  let policy: Policy | undefined;
  if (gateway) {
    await report.attempt("gateway", async () => {
      const { HttpConnection } = await import("../../client/http/connection.js");
      await (await HttpConnection.open(gateway)).close();
      report.add("gateway", "ok", `${gateway.url.origin} answers, and lets this caller in`);
    });
  } else if (await checkServers(report, settings, roles)) {
    policy = await checkLedger(report, settings);
  } else {
    report.add(
      "ledger",
      "warning",
      "it and its policy were not checked, since a failure above is in the way",
    );
  }
  // No service runs against a gateway, so its callers need none of their keys.
  await report.attempt("keys", async () =>
    checkKeys(report, new KeyFolder(settings), gateway ? [] : roles, policy),
  );
  return report.findings;
}
