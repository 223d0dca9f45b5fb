// The least that each kind of process needs of the servers. docs/managed.md lists the same.
export const ROLES = ["reader", "agent", "gateway", "projector", "auditor", "archiver"] as const;
export type Role = (typeof ROLES)[number];

export type Operation = "Read" | "Write" | "DescribeConfigs";

const READ: Operation[] = ["Read"];
const WRITE: Operation[] = ["Read", "Write"];
const SERVE: Operation[] = ["Read", "Write", "DescribeConfigs"];

export const TOPIC_NEEDS: Record<Role, Record<string, Operation[]>> = {
  reader: { events: READ, schemas: READ, violations: READ, checkpoints: READ },
  agent: { events: WRITE, schemas: WRITE },
  gateway: { events: SERVE, schemas: SERVE, violations: READ, checkpoints: READ, spans: WRITE },
  projector: { events: SERVE, schemas: SERVE, snapshots: WRITE },
  auditor: { events: ["Read", "DescribeConfigs"], schemas: SERVE, violations: ["Write"], checkpoints: WRITE },
  archiver: {
    events: SERVE,
    schemas: SERVE,
    violations: WRITE,
    checkpoints: READ,
    snapshots: WRITE,
    spans: WRITE,
  },
};

/** A command, and the end of the name of a key that the role uses it on. */
export type RedisNeed = [command: string, key?: string];

const each = (commands: string, key: string): RedisNeed[] => commands.split(" ").map((name) => [name, key]);

const READING: RedisNeed[] = [["TIME"], ...each("GET HGET HMGET HVALS ZSCORE ZRANGE", "{0}:projector")];
const SETTING_UP: RedisNeed[] = [...READING, ...each("SET PEXPIRE", "setting-up")];
const CLAIMING: RedisNeed[] = [...SETTING_UP, ["ZADD", "{0}:inbox:agent"], ["HINCRBY", "{0}:offers"]];
const PROBING: RedisNeed = ["PEXPIRE", "probe"];

export const REDIS_NEEDS: Record<Role, RedisNeed[]> = {
  reader: READING,
  agent: CLAIMING,
  gateway: [...CLAIMING, PROBING],
  projector: [
    ...SETTING_UP,
    PROBING,
    ...each("SET HSET HSETNX HDEL ZADD ZREM SADD SREM UNLINK", "{0}:projector"),
  ],
  auditor: [...SETTING_UP, PROBING, ...each("HSET HDEL UNLINK", "{0}:auditor")],
  archiver: [...SETTING_UP, PROBING],
};
