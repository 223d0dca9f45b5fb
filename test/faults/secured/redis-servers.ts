// Redis servers and sentinels with settings of a test's own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { Redis } from "ioredis";
import { vi } from "vitest";
import { locate, REDIS } from "../../../infra/stack/programs.js";
import { fileWith } from "../../support/cli.js";

export async function freePort(host = "127.0.0.1") {
  const server = createServer().listen(0, host);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `admin` is a client on its plain port. The server ends with the test. */
export async function startRedis({ onTestFinished }, lines = [], ...flags) {
  const port = await freePort();
  const config = fileWith(["bind 127.0.0.1", `port ${port}`, ...lines, ""].join("\n"), "redis.conf");
  const child = spawn(await locate(REDIS), [config, ...flags], {
    cwd: dirname(config),
    env: { ...process.env, LC_ALL: "C" },
  });
  let admin;
  onTestFinished(() => {
    admin?.disconnect();
    child.kill("SIGKILL");
  });
  let log = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (data) => {
      log += data;
    });
  await vi.waitFor(() => {
    if (!/Ready to accept|Sentinel ID/.test(log)) throw new Error(log);
  }, 20_000);
  admin = new Redis({ host: "127.0.0.1", port, retryStrategy: () => 50 }).on("error", () => {});
  return { port, admin, url: `redis://127.0.0.1:${port}`, kill: () => child.kill("SIGKILL") };
}

export function tlsLines(port, authority, { cert, key }) {
  return [
    `tls-port ${port}`,
    `tls-cert-file ${cert}`,
    `tls-key-file ${key}`,
    `tls-ca-cert-file ${authority.file}`,
    "tls-auth-clients no",
  ];
}
