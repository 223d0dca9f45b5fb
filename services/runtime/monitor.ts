// /healthz, /readyz and /metrics.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { LedgerError, messageOf } from "../ledger/errors.js";

export interface Vitals {
  ready(): boolean;
  metrics(): Promise<{ contentType: string; text: string }>;
}

export async function startMonitor(host: string, port: number, vitals: Vitals): Promise<Server> {
  const server = createServer(async (request, response) => {
    const answer = (status: number, text: string, type = "text/plain"): void => {
      response.writeHead(status, { "content-type": type }).end(text);
    };
    const path = request.url?.split("?")[0];
    if (path === "/healthz") return answer(200, "ok\n");
    if (path === "/readyz") return vitals.ready() ? answer(200, "ready\n") : answer(503, "not ready\n");
    if (path !== "/metrics") return answer(404, "not found\n");
    const { contentType, text } = await vitals.metrics();
    answer(200, text, contentType);
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new LedgerError("invalid-setting", `cannot listen on ${host}:${port}: ${messageOf(error)}`);
  }
  return server;
}
