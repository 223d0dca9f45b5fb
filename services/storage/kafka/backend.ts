import type { Access, Backend } from "../backend.js";
import type { Logger } from "../logger.js";
import { RedisLink } from "../redis/link.js";
import { whileSettingUp } from "../redis/lock.js";
import { checkRedis, watchRole } from "../redis/server-check.js";
import type { RedisSettings } from "../redis/settings.js";
import { RedisStore } from "../redis/store.js";
import { Group } from "./group.js";
import { openKafkaLog } from "./open-log.js";
import type { Exclusively } from "./registry.js";
import type { KafkaSettings } from "./settings.js";
import { SnapshotTopic } from "./snapshot-topic.js";
import { SpanTopic } from "./span-topic.js";
import { topicName } from "./topics.js";
import { KafkaUpkeep } from "./upkeep.js";

export async function openKafkaBackend(
  settings: KafkaSettings,
  redis: RedisSettings | undefined,
  access: Access,
  logger: Logger,
): Promise<Backend> {
  // It connects on first use, so that reading the log needs no Redis.
  const link = new RedisLink(redis);
  const checked = access === "read" ? Promise.resolve() : checkRedis(link, access, logger);
  const exclusively: Exclusively = (work) => checked.then(() => whileSettingUp(link, settings.prefix, work));
  const [opened, redisChecked] = await Promise.allSettled([
    openKafkaLog({ settings, access, logger, exclusively }),
    checked,
  ]);
  if (opened.status === "rejected" || redisChecked.status === "rejected") {
    link.close();
    if (opened.status === "rejected") throw opened.reason;
    await opened.value.log.close();
    throw (redisChecked as PromiseRejectedResult).reason;
  }
  const { log, events, lockOut } = opened.value;
  const { ledger, format, partitions } = log.created;
  const state = new RedisStore(link, settings.prefix, {
    ledger,
    isLockedOut: async () => format === 1 && (await lockOut.isInPlace()),
  });
  const snapshots = new SnapshotTopic({ ...settings, partitions }, (partition) => state.openRuns(partition));
  const spans = new SpanTopic({ ...settings, partitions });
  const role = access === "serve" ? watchRole(link, settings.prefix, logger) : undefined;
  return {
    kind: "kafka",
    log,
    state,
    snapshots,
    spans,
    upkeep: new KafkaUpkeep(events, link, log.created),
    join: (service, assign) =>
      new Group(
        settings,
        { topic: topicName(settings, "events"), groupId: `${settings.prefix}.${service}` },
        assign,
        logger,
      ),
    async lockOutRelease1() {
      await lockOut.putInPlace();
      await state.lockOutRelease1(partitions);
    },
    isRelease1LockedOut: () => lockOut.isSeen,
    isReadOnly: () => role?.isReplica ?? false,
    async close() {
      role?.stop();
      await Promise.all([log.close(), state.close(), snapshots.close(), spans.close()]);
    },
  };
}
