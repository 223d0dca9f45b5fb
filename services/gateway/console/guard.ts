// What holds for all of the console's JSON: each answer names its ledger, and only its own pages may write.
import type { IncomingHttpHeaders } from "node:http";
import type { FastifyInstance } from "fastify";
import { LEDGER_HEADER } from "../../console/answers.js";
import { LedgerError } from "../../ledger/errors.js";

export const CONSOLE_API = "/console/api/";

/**
 * This holds with tokens too, since a proxy may add one for whoever has its cookie. Another site's page cannot set
 * the header without a preflight, which the gateway never grants.
 */
function requireOwnPage(headers: IncomingHttpHeaders, ledger: string): void {
  const { [LEDGER_HEADER]: meant, "sec-fetch-site": site = "same-origin" } = headers;
  if (meant === undefined || site !== "same-origin")
    throw new LedgerError("forbidden", "only the console's own pages may write here; programs use /v1");
  if (meant !== ledger)
    throw new LedgerError("forbidden", "the page was read from another ledger, so nothing was logged");
}

/** `ledgerId` gives nothing until the gateway has a ledger open. */
export function guardConsole(app: FastifyInstance, ledgerId: () => string | undefined): void {
  app.addHook("preHandler", async ({ method, headers, routeOptions }, reply) => {
    const ledger = ledgerId();
    if (ledger === undefined || !routeOptions.url?.startsWith(CONSOLE_API)) return;
    reply.header(LEDGER_HEADER, ledger);
    if (method === "POST") requireOwnPage(headers, ledger);
  });
}
