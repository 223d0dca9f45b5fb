// Without tokens, only programs on this machine may call. A web page can reach loopback too, so it is told apart.
import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";
import { LedgerError } from "../ledger/errors.js";

export function isLoopback(host: string): boolean {
  return (
    ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."))
  );
}

/** A foreign `Host` is a name that was rebound to loopback, and a foreign `Origin` another site's page. */
export function requireLocal(headers: IncomingHttpHeaders): void {
  const { host = "", origin } = headers;
  if (!isLoopback(host.replace(/:\d+$/, "")))
    throw new LedgerError("forbidden", "without tokens, the Host header must name this machine's loopback");
  // A page's request for an image or a script carries no Origin.
  const crossSite = headers["sec-fetch-site"] === "cross-site" && headers["sec-fetch-mode"] !== "navigate";
  if (crossSite || (origin !== undefined && origin !== `http://${host}`))
    throw new LedgerError("forbidden", "without tokens, a request from another origin is refused");
}
