import type { Access, Backend, Logger } from "../backend.js";
import { RedisLink, type RedisSettings } from "../redis/link.js";
import { checkRedis, RedisStore, withAgreedId } from "../redis/store.js";
import { Group } from "./group.js";
import { openKafkaLog } from "./open-log.js";
import type { KafkaSettings } from "./settings.js";
import { topicName } from "./topics.js";

export async function openKafkaBackend(
  settings: KafkaSettings,
  redis: RedisSettings,
  access: Access,
  logger: Logger,
): Promise<Backend> {
  // It connects on first use, so that reading the log needs no Redis.
  const link = new RedisLink(redis);
  const [checked, opened] = await Promise.allSettled([
    access === "read" ? undefined : checkRedis(link, access, logger),
    openKafkaLog({
      settings,
      access,
      logger,
      withId: (create) => withAgreedId(link, settings.prefix, create),
    }),
  ]);
  if (opened.status === "rejected" || checked.status === "rejected") {
    link.close();
    if (opened.status === "rejected") throw opened.reason;
    await opened.value.close();
    throw (checked as PromiseRejectedResult).reason;
  }
  const log = opened.value;
  const state = new RedisStore(link, settings.prefix, log.created.ledger);
  return {
    kind: "kafka",
    log,
    state,
    join: (service, assign) =>
      new Group(
        settings,
        { topic: topicName(settings, "events"), groupId: `${settings.prefix}.${service}` },
        assign,
        logger,
      ),
    async close() {
      await Promise.all([log.close(), state.close()]);
    },
  };
}
