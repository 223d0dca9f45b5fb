// A subscription is a series of pages. A long poll answers with the first; server-sent events carry them all.
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { Ending } from "../client/connection.js";
import { failureOf } from "./failures.js";
import type { Call } from "./route.js";

const HEARTBEAT_MS = 15_000;

export interface Message {
  /** What to resume after. */
  id: string | number;
  data: unknown;
}

export class EventStream {
  constructor(
    private readonly event: string,
    private readonly pages: AsyncIterable<Message[]>,
  ) {}

  async writeTo(response: ServerResponse, signal: AbortSignal): Promise<void> {
    response.writeHead(200, {
      "content-type": "text/event-stream",
      "cache-control": "no-store",
      "x-accel-buffering": "no",
      connection: "close",
    });
    response.write("retry: 1000\n\n");
    const heartbeat = setInterval(() => response.write(":\n\n"), HEARTBEAT_MS);
    try {
      for await (const page of this.pages) {
        // JSON holds no line break, so an agent's text cannot end a message or start one.
        const text = page.map(
          ({ id, data }) => `id: ${id}\nevent: ${this.event}\ndata: ${JSON.stringify(data)}\n\n`,
        );
        if (!response.write(text.join(""))) await once(response, "drain", { signal });
      }
    } catch (error) {
      const { code, message } = failureOf(error);
      if (!signal.aborted) response.write(`event: failure\ndata: ${JSON.stringify({ code, message })}\n\n`);
    } finally {
      clearInterval(heartbeat);
      response.end();
    }
  }
}

/** `event` names a server-sent event, and its plural a long poll's list. */
export async function subscription(
  {
    signal,
    streaming,
    query,
  }: Pick<Call, "signal" | "streaming"> & { query: { waitMs: number; after?: string | number } },
  event: string,
  open: (ending: Ending) => AsyncIterable<Message[]>,
): Promise<unknown> {
  if (streaming) return new EventStream(event, open({ signal }));
  for await (const page of open({ signal, deadline: Date.now() + query.waitMs }))
    return { [`${event}s`]: page.map(({ data }) => data), after: page.at(-1)?.id };
  return { [`${event}s`]: [], after: query.after };
}
