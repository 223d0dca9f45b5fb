import { LedgerError } from "../ledger/errors.js";

const abortCallbacks = new WeakMap<AbortSignal, Set<() => void>>();

function callAbortCallbacks(this: AbortSignal): void {
  for (const callback of abortCallbacks.get(this) ?? []) callback();
  abortCallbacks.delete(this);
}

/**
 * Calls `callback` when `signal` aborts, unless it has aborted already. Returns a function that cancels this.
 * Node warns of a leak at a signal's eleventh listener, so all callbacks share one, which leaves with the last.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal || signal.aborted) return () => {};
  const callbacks = abortCallbacks.get(signal) ?? new Set();
  if (callbacks.size === 0) signal.addEventListener("abort", callAbortCallbacks, { once: true });
  abortCallbacks.set(signal, callbacks.add(callback));
  return () => {
    callbacks.delete(callback);
    if (callbacks.size === 0) signal.removeEventListener("abort", callAbortCallbacks);
  };
}

/** Sleeps, but no longer than until `signal` aborts. Any number of pauses may share a signal. */
export function pause(ms: number, signal?: AbortSignal, { keepAlive = true } = {}): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      stopListening();
      resolve();
    };
    const timer = setTimeout(wake, ms);
    if (!keepAlive) timer.unref();
    const stopListening = onAbort(signal, wake);
  });
}

/** Doubling from 50 ms to 2 s, jittered so that a fleet does not return all at once. */
export function backoff(failures: number): number {
  return Math.min(2000, 50 * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** Repeats `attempt` through outages until `deadline`, a time in milliseconds. */
export async function retrying<Result>(deadline: number, attempt: () => Promise<Result>): Promise<Result> {
  for (let failures = 0; ; failures += 1) {
    try {
      return await attempt();
    } catch (error) {
      const wait = backoff(failures);
      if (!(error instanceof LedgerError && error.retryable) || Date.now() + wait > deadline) throw error;
      await pause(wait);
    }
  }
}

/** Each call gets the result of a run of `work` that began no earlier. Calls that come during a run share the next. */
export function coalesced<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  const start = (): Promise<Result> => {
    next = undefined;
    return work();
  };
  return () => {
    next ??= last.then(start, start);
    last = next;
    return next;
  };
}

/** A wake-up that is not lost if it comes between two waits. */
export class Notifier {
  private notified = false;
  private wake: (() => void) | undefined;

  readonly notify = (): void => {
    this.notified = true;
    this.wake?.();
  };

  async wait(ms: number): Promise<void> {
    if (!this.notified) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, ms);
      });
      clearTimeout(timer);
    }
    this.notified = false;
    this.wake = undefined;
  }
}

export type Listener = (hint?: string) => void;

/** Calls the listeners of a name. */
export class Listeners {
  private readonly byName = new Map<string, Set<Listener>>();

  has(name: string): boolean {
    return this.byName.has(name);
  }

  add(name: string, listener: Listener): () => void {
    const listeners = this.byName.get(name) ?? new Set();
    this.byName.set(name, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.byName.delete(name);
    };
  }

  call(name: string, hint?: string): void {
    for (const listener of this.byName.get(name) ?? []) listener(hint);
  }

  callAll(): void {
    for (const name of this.byName.keys()) this.call(name);
  }
}
