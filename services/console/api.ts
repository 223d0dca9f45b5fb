// Asks the gateway, with the token if there is one, and keeps a view's answer fresh.
import { useEffect, useState } from "preact/hooks";
import { HOME, type Query, queryText } from "./address.js";
import { OVERRIDES, visible } from "./format.js";

const TOKEN = "handoff-token";
const RETRY_MS = 3000;
const LIVE_MS = 2000;
/** A page that is costly to answer waits this many times as long before it asks again. */
const REST = 10;
const LONGEST_MS = 15_000;

export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  get needsToken(): boolean {
    return this.code === "unauthenticated" || this.code === "forbidden";
  }

  get mayPass(): boolean {
    return ["unreachable", "unavailable", "rate-limited", "timeout"].includes(this.code);
  }
}

/** Kept for this tab alone, and never put in an address or a cookie. */
export const token = {
  get: (): string | null => sessionStorage.getItem(TOKEN),
  set(value: string | null): void {
    if (value === null) sessionStorage.removeItem(TOKEN);
    else sessionStorage.setItem(TOKEN, value);
    location.reload();
  },
};

/** Ids and names stay as they are, since addresses are made from them. */
const PROSE = ["gist", "message", "objective", "objection", "claim"];
const legible = (key: string, value: unknown): unknown =>
  typeof value === "string" && PROSE.includes(key) ? visible(value) : value;

export async function ask<Value>(topic: string, query: Query, signal: AbortSignal): Promise<Value> {
  const bearer = token.get();
  const headers: HeadersInit = bearer ? { authorization: `Bearer ${bearer}` } : {};
  const response = await fetch(`${HOME}api/${topic}${queryText(query)}`, { headers, signal });
  const text = await response.text();
  const body = JSON.parse(text, text.search(OVERRIDES) < 0 ? undefined : legible);
  if (!response.ok) throw new Failure(body.code, body.message);
  return body;
}

export interface Answer<Value> {
  /** The last that came, which stays while the next is on its way or fails. */
  value?: Value | undefined;
  failure?: Failure | undefined;
}

export interface Asking<Value> {
  /** Whether to ask again in a moment. */
  live?(value: Value): boolean;
  /** In place of a plain request. */
  load?(signal: AbortSignal, last: Value | undefined): Promise<Value>;
}

export function useAnswer<Value>(
  topic: string,
  query: Query,
  { live, load }: Asking<Value> = {},
): Answer<Value> {
  const [answer, setAnswer] = useState<Answer<Value>>({});
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let last: Value | undefined;
    const later = (ms: number): void => {
      timer = setTimeout(() => (document.hidden ? later(ms) : void refresh()), ms);
    };
    const refresh = async (): Promise<void> => {
      const started = Date.now();
      try {
        last = await (load ? load(signal, last) : ask<Value>(topic, query, signal));
        if (signal.aborted) return;
        setAnswer({ value: last });
        if (live?.(last)) later(Math.min(LONGEST_MS, Math.max(LIVE_MS, REST * (Date.now() - started))));
      } catch (error) {
        if (signal.aborted) return;
        const failure =
          error instanceof Failure ? error : new Failure("unreachable", "the gateway does not answer");
        setAnswer({ value: failure.mayPass ? last : undefined, failure });
        if (failure.mayPass) later(RETRY_MS);
      }
    };
    void refresh();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [topic + queryText(query)]);
  return answer;
}

export const ALWAYS = { live: () => true };
