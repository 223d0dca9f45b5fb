// Requests to a gateway. Not `fetch`: that would resolve a run named ".." out of the path, and bars some ports.
import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import type { ConnectionOptions } from "node:tls";
import { urlToHttpOptions } from "node:url";
import {
  type ErrorCode,
  HandoffRefusedError,
  LedgerError,
  messageOf,
  type RefusalCode,
} from "../../ledger/errors.js";
import { isObject, type JsonObject } from "../../ledger/format/canonical.js";
import { RunFullError } from "../../ledger/run-size.js";
import { JSON_LINES } from "./access.js";

/** Beyond the time that the gateway is asked to wait. It gives up on its own stores sooner. */
const ANSWER_MS = 12_000;
const IDLE_SOCKET_MS = 30_000;

export interface GatewaySettings {
  url: URL;
  token: string | undefined;
  tls: ConnectionOptions;
}

export interface Sending {
  query?: Record<string, string | string[] | number | undefined>;
  /** Makes it a POST. A buffer is JSON Lines. */
  body?: object;
  signal?: AbortSignal;
  /** How long the gateway may take on purpose. Default the query's `waitMs`. */
  busyMs?: number;
}

/** A path under /v1, with each name percent-encoded. */
export function path(pieces: TemplateStringsArray, ...names: string[]): string {
  return String.raw(pieces, ...names.map((name) => encodeURIComponent(name.toWellFormed())));
}

function parsed(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

export class Transport {
  private readonly protocol: Pick<typeof http, "request">;
  private readonly agent: http.Agent;
  private closed = false;

  constructor(private readonly settings: GatewaySettings) {
    const options = { keepAlive: true, timeout: IDLE_SOCKET_MS };
    const secure = settings.url.protocol === "https:";
    this.protocol = secure ? https : http;
    this.agent = secure ? new https.Agent({ ...options, ...settings.tls }) : new http.Agent(options);
  }

  /** One attempt. An answer with no content is undefined. */
  async send<Answer>(route: string, sending: Sending = {}): Promise<Answer> {
    const { origin } = this.settings.url;
    if (this.closed) throw new LedgerError("closed", "the ledger is closed");
    const { status, body } = await this.exchange(route, sending).catch((error) => {
      const cause = messageOf(error) || error.code;
      // A certificate that does not check is not an outage.
      const code = /CERT|EPROTO|SSL|SIGNATURE/.test(`${error.code}`) ? "invalid-setting" : "unavailable";
      throw new LedgerError(code, `cannot reach the gateway at ${origin}: ${cause}`, { cause: error });
    });
    const answer = parsed(body);
    if (status === 204 || (status === 200 && isObject(answer))) return answer as Answer;
    const { code: given, message, run, handoff } = isObject(answer) ? answer : ({} as JsonObject);
    if (typeof given === "string" && typeof message === "string") {
      if (typeof handoff === "string")
        throw new HandoffRefusedError(given as RefusalCode, message, `${run}`, handoff);
      if ((given === "run-too-large" || given === "erased") && typeof run === "string")
        throw new RunFullError(run, message, given);
      throw new LedgerError(given as ErrorCode, message);
    }
    const code = status >= 500 || status === 429 ? "unavailable" : "invalid-setting";
    throw new LedgerError(code, `${origin} answered with status ${status}, and not as a gateway does`);
  }

  close(): void {
    this.closed = true;
    this.agent.destroy();
  }

  private exchange(route: string, sending: Sending): Promise<{ status: number; body: string }> {
    const { url, token } = this.settings;
    const { query = {}, body, signal, busyMs = Number(query.waitMs ?? 0) } = sending;
    const pairs = Object.entries(query).flatMap(([key, value]) =>
      [value ?? []].flat().map((it) => path`${key}=${`${it}`}`),
    );
    const headers: http.OutgoingHttpHeaders = token ? { authorization: `Bearer ${token}` } : {};
    if (body) headers["content-type"] = Buffer.isBuffer(body) ? JSON_LINES : "application/json";
    return new Promise((resolve, reject) => {
      const request = this.protocol.request({
        ...urlToHttpOptions(url),
        path: `${url.pathname.replace(/\/$/, "")}/v1${route}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`,
        method: body ? "POST" : "GET",
        agent: this.agent,
        timeout: busyMs + ANSWER_MS,
        headers,
        signal,
      });
      request.on("timeout", () => request.destroy(new Error("it did not answer in time")));
      request.on("error", reject);
      request.on("response", (response) => {
        text(response).then(
          (content) => resolve({ status: response.statusCode ?? 0, body: content }),
          reject,
        );
      });
      request.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
    });
  }
}
