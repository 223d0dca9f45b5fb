import type { ConnectionOptions } from "node:tls";

export interface RedisSettings {
  /** The server, some nodes of a cluster, or the sentinels. */
  nodes: { host: string; port: number }[];
  cluster: boolean;
  /** The master's name, and the login for the sentinels themselves. */
  sentinel:
    | { name: string; sentinelUsername: string | undefined; sentinelPassword: string | undefined }
    | undefined;
  db: number;
  username: string | undefined;
  password: string | undefined;
  tls: ConnectionOptions | undefined;
}
