import { join } from "node:path";
import { REPLY_TIMEOUT_MS } from "./exchange.js";
import { address, HOST } from "./ports.js";
import { LocalServer } from "./server.js";
import type { Toolchain } from "./toolchain.js";

/** Where Apicurio speaks the API of Confluent's registry. */
export function registryUrl(port: number): string {
  return `http://${address(port)}/apis/ccompat/v6`;
}

export function registryServer(dir: string, port: number, { java, registryJar }: Toolchain): LocalServer {
  const listen = [`-Dquarkus.http.host=${HOST}`, `-Dquarkus.http.port=${String(port)}`];
  return new LocalServer({
    home: join(dir, "registry"),
    port,
    prepare: (dataDir) => ({
      program: java,
      args: ["-Xmx256m", "-XX:TieredStopAtLevel=1", ...listen, "-jar", registryJar],
      env: {
        // H2 delays its writes by default, so SIGKILL could lose an id that was already handed out.
        REGISTRY_DATASOURCE_URL: `jdbc:h2:file:${join(dataDir, "registry")};WRITE_DELAY=0`,
        // Otherwise any page open in the developer's browser may call it.
        CORS_ALLOWED_ORIGINS: `http://${address(port)}`,
      },
    }),
    async isReady() {
      const response = await fetch(`${registryUrl(port)}/subjects`, {
        headers: { connection: "close" },
        signal: AbortSignal.timeout(REPLY_TIMEOUT_MS),
      });
      await response.arrayBuffer();
      return response.ok;
    },
  });
}
