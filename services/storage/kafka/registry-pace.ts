// Keeps the requests to a schema registry within its rate limit.
import { type ClientRequest, Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { backoff, pause } from "../../io/waiting.js";
import type { RegistrySettings } from "./settings.js";

const TOO_MANY_REQUESTS = 429;
const MOST_WAIT_MS = 60_000;
const IDLE_SOCKET_MS = 5000;

export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}

export class RegistryPace {
  readonly agent: HttpAgent;
  private notBefore = 0;

  constructor({ url, tls }: RegistrySettings) {
    const options = { keepAlive: true, timeout: IDLE_SOCKET_MS };
    this.agent = url.startsWith("https:") ? new HttpsAgent({ ...options, ...tls }) : new HttpAgent(options);
    // The registry's client drops a failed response's headers, so only its agent can see Retry-After.
    const agent = this.agent as HttpAgent & { addRequest(request: ClientRequest, options: object): void };
    const addRequest = agent.addRequest.bind(agent);
    agent.addRequest = (request, target) => {
      request.once("response", ({ statusCode, headers }) => {
        if (statusCode === TOO_MANY_REQUESTS) this.holdOff(headers["retry-after"] ?? "");
      });
      addRequest(request, target);
    };
  }

  /** Repeats only the request that was turned away, and holds the others back meanwhile. */
  async send<Reply>(request: () => Promise<Reply>): Promise<Reply> {
    const deadline = Date.now() + MOST_WAIT_MS;
    for (let refusals = 0; ; refusals += 1) {
      const wait = Math.min(this.notBefore, deadline) - Date.now();
      if (wait > 0) await pause(wait);
      try {
        return await request();
      } catch (error) {
        if (statusOf(error) !== TOO_MANY_REQUESTS || Math.max(this.notBefore, Date.now()) > deadline)
          throw error;
        await pause(backoff(refusals));
      }
    }
  }

  /** The header gives seconds or a date. */
  private holdOff(retryAfter: string): void {
    const until = /^\d+$/.test(retryAfter) ? Date.now() + Number(retryAfter) * 1000 : Date.parse(retryAfter);
    if (until > this.notBefore) this.notBefore = until;
  }
}
