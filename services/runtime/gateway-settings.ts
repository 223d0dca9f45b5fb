// The settings of a gateway, and of those who call one.
import type { GatewaySettings } from "../client/http/transport.js";
import type { Gateway, GatewayOptions } from "../gateway/server.js";
import {
  badSetting,
  isGateway,
  type LedgerSettings,
  numberSetting,
  setting,
  tlsOptions,
} from "./settings.js";

export const DEFAULT_PORT = 7420;
const DEFAULT_RATE_LIMIT = 5000;

export interface GatewayServerSettings {
  /** The file of bearer tokens. */
  tokens?: string | undefined;
  rateLimit?: number | string | undefined;
  /** The seconds that a trace with no root span waits after its latest spans. */
  traceWait?: number | string | undefined;
}

/** Undefined unless the ledger is a gateway's address. */
export function gatewayOf(settings: LedgerSettings): GatewaySettings | undefined {
  if (!isGateway(settings)) return undefined;
  const address = setting(settings, "ledger") ?? "";
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || url.username || url.password || url.search || url.hash)
    throw badSetting(
      "ledger",
      "must look like http://host:port[/path]; a token goes in --token (HANDOFF_TOKEN)",
    );
  const token = setting(settings, "token")?.trim();
  if (token && !/^[!-~]+$/.test(token)) throw badSetting("token", "must be printable ASCII, without spaces");
  return { url, token, tls: url.protocol === "https:" ? tlsOptions(settings) : {} };
}

/** Fastify is loaded only here, and only once the settings are known to be good. */
export async function createGateway(
  settings: GatewayServerSettings,
  { host, ...options }: { host: string } & Pick<GatewayOptions, "pages" | "logger" | "onTrace">,
): Promise<Gateway> {
  const rateLimit = numberSetting(settings, "rateLimit", [1, 1e9]) ?? DEFAULT_RATE_LIMIT;
  const traceWait = numberSetting(settings, "traceWait", [1, 43_200]);
  const traceWaits = traceWait === undefined ? {} : { rootlessMs: traceWait * 1000 };
  const file = setting(settings, "tokens");
  const tokens =
    file === undefined ? undefined : await (await import("../gateway/tokens.js")).Tokens.read(file);
  if (!tokens && !(await import("../gateway/loopback.js")).isLoopback(host))
    throw badSetting(
      "tokens",
      `is needed to listen on ${host}: without tokens the gateway keeps to loopback`,
    );
  // The file is followed anyway. Habit sends this signal after an edit, and by default it would end the process.
  if (tokens) process.on("SIGHUP", () => {});
  const { Gateway } = await import("../gateway/server.js");
  return new Gateway({ tokens, rateLimit, traceWaits, ...options });
}
