// A PostgreSQL server for the index, on loopback and with no password.
import { chmodSync, chownSync, existsSync, realpathSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { withLock } from "./lock.js";
import { address, DEFAULT_POSTGRES_PORT, freeFirstPort, HOST } from "./ports.js";
import { locate, POSTGRES } from "./programs.js";
import { run } from "./run.js";
import { LocalServer } from "./server.js";
import type { Server } from "./types.js";

const USER = "handoff";
/** PostgreSQL refuses to run as root. */
const NOBODY = 65534;

export const postgresUrl = (port = DEFAULT_POSTGRES_PORT): string =>
  `postgres://${USER}@${address(port)}/postgres`;

/** SIGTERM would wait for every client to leave. */
class PostgresServer extends LocalServer {
  override stop(signal: NodeJS.Signals = "SIGINT"): Promise<void> {
    return super.stop(signal);
  }
}

export async function startPostgres({
  dir,
  ports,
}: {
  dir: string;
  ports?: "default" | "free";
}): Promise<{ server: Server; url: string }> {
  const bin = dirname(realpathSync(await locate(POSTGRES)));
  const home = resolve(dir, "postgres");
  await mkdir(home, { recursive: true });
  const port = ports === "free" ? await freeFirstPort(home) : DEFAULT_POSTGRES_PORT;
  const uid = process.getuid?.() === 0 ? NOBODY : undefined;
  const server = new PostgresServer({
    home,
    port,
    async prepare(dataDir) {
      if (uid !== undefined) {
        chmodSync(dir, 0o711);
        chownSync(dataDir, uid, uid);
      }
      const args = ["-D", dataDir, "-U", USER, "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
      if (!existsSync(join(dataDir, "PG_VERSION")))
        await run({ program: join(bin, "initdb"), args, cwd: home, uid });
      return {
        program: join(bin, "postgres"),
        args: ["-D", dataDir, "-h", HOST, "-p", String(port), "-k", ""],
        uid,
      };
    },
    isReady: () =>
      run({
        program: join(bin, "pg_isready"),
        args: ["-h", HOST, "-p", String(port), "-U", USER, "-d", "postgres"],
      }).then(() => true),
  });
  await withLock(home, () => server.start());
  return { server, url: postgresUrl(port) };
}
