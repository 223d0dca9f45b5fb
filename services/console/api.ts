// Asks and tells the gateway, with the token if there is one, and keeps a view's answer fresh.
import { useEffect, useState } from "preact/hooks";
import { HOME, type Query, queryText } from "./address.js";
import { LEDGER_HEADER } from "./answers.js";
import { OVERRIDES, visible } from "./format.js";

const TOKEN = "handoff-token";
const RETRY_MS = 3000;
const LIVE_MS = 2000;
/** A page that is costly to answer waits this many times as long before it asks again. */
const REST = 10;
const LONGEST_MS = 15_000;
/** A request is called slow after the first, and given up after the second. */
const SLOW_MS = 5000;
const HUNG_MS = 60_000;
const WRITTEN = "handoff-written";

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
    return ["slow", "unreachable", "unavailable", "rate-limited", "timeout"].includes(this.code);
  }
}

const SLOW = new Failure("slow", `the gateway has not answered for over ${SLOW_MS / 1000} seconds`);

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
const PROSE = ["gist", "message", "objective", "objection", "claim", "moot"];
const legible = (key: string, value: unknown): unknown =>
  typeof value === "string" && PROSE.includes(key) ? visible(value) : value;

/** The ledger that answered first. All that the page holds is of that one. */
let ledger: string | undefined;

async function request<Value>(path: string, signal: AbortSignal | undefined, body?: unknown): Promise<Value> {
  const headers = new Headers();
  const bearer = token.get();
  if (bearer) headers.set("authorization", `Bearer ${bearer}`);
  if (body) headers.set("content-type", "application/json");
  if (body && ledger) headers.set(LEDGER_HEADER, ledger);
  const response = await fetch(`${HOME}api/${path}`, {
    headers,
    signal: AbortSignal.any([AbortSignal.timeout(HUNG_MS), ...(signal ? [signal] : [])]),
    ...(body !== undefined && { method: "POST", body: JSON.stringify(body) }),
  });
  const answering = response.headers.get(LEDGER_HEADER);
  ledger ??= answering ?? undefined;
  if (answering !== null && answering !== ledger)
    throw new Failure("other-ledger", "this address now serves another ledger");
  const text = response.status === 204 ? "null" : await response.text();
  const answer = JSON.parse(text, text.search(OVERRIDES) < 0 ? undefined : legible);
  if (!response.ok) throw new Failure(answer.code, answer.message);
  return answer;
}

export function ask<Value>(topic: string, query: Query, signal: AbortSignal): Promise<Value> {
  return request(topic + queryText(query), signal);
}

/** Writes, and has every live view ask again. It rejects only with a `Failure`, and is never tried twice. */
export async function post<Value = null>(topic: string, body: Record<string, unknown>): Promise<Value> {
  try {
    return await request<Value>(topic, undefined, body);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure("unreachable", "the gateway did not answer, so this may or may not have been logged");
  } finally {
    dispatchEvent(new Event(WRITTEN));
  }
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
    let asking = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let last: Value | undefined;
    const stop = (): void => {
      asking.abort();
      clearTimeout(timer);
    };
    const later = (ms: number): void => {
      timer = setTimeout(() => (document.hidden ? later(ms) : void refresh()), ms);
    };
    const refresh = async (): Promise<void> => {
      stop();
      asking = new AbortController();
      const { signal } = asking;
      const started = Date.now();
      timer = setTimeout(() => setAnswer(({ value }) => ({ value, failure: SLOW })), SLOW_MS);
      try {
        const value = await (load ? load(signal, last) : ask<Value>(topic, query, signal));
        if (signal.aborted) return;
        clearTimeout(timer);
        last = value;
        setAnswer({ value });
        if (live?.(value)) later(Math.min(LONGEST_MS, Math.max(LIVE_MS, REST * (Date.now() - started))));
      } catch (error) {
        if (signal.aborted) return;
        clearTimeout(timer);
        const failure =
          error instanceof Failure ? error : new Failure("unreachable", "the gateway does not answer");
        setAnswer({ value: failure.mayPass ? last : undefined, failure });
        if (failure.mayPass) later(RETRY_MS);
      }
    };
    void refresh();
    if (live) addEventListener(WRITTEN, refresh);
    return () => {
      stop();
      removeEventListener(WRITTEN, refresh);
    };
  }, [topic + queryText(query)]);
  return answer;
}

export const ALWAYS = { live: () => true };
