// Where the reader was on each entry of the tab's history. The browser cannot restore that, since views load late.
import { useState } from "preact/hooks";

const MOST_PLACES = 100;
const PATIENCE_MS = 5000;

const places = new Map<string, Map<string, unknown>>();
let returning: AbortController | undefined;

function here(): Map<string, unknown> {
  if (typeof history.state !== "string") history.replaceState(`${Math.random()}`, "");
  const place = places.get(history.state) ?? new Map<string, unknown>();
  places.set(history.state, place);
  for (const key of places.keys()) if (places.size > MOST_PLACES) places.delete(key);
  return place;
}

export const recall = <Value>(name: string): Value | undefined => here().get(name) as Value | undefined;

export const keep = (name: string, value: unknown): void => void here().set(name, value);

/** State that Back brings back. `name` must be the only one of its page. */
export function useKept<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(() => recall<Value>(name) ?? initial);
  return [
    value,
    (next) => {
      keep(name, next);
      setValue(() => next);
    },
  ];
}

/** Adds an entry to the history. Within one page, what was unfolded stays so. */
export function enter(address: string): void {
  returning?.abort();
  keep("scroll", scrollY);
  const [path, left] = [location.pathname, here()];
  history.pushState(null, "", address);
  if (location.pathname === path) for (const [name, value] of left) keep(name, value);
}

export const isReturning = (): boolean => returning?.signal.aborted === false;

/** Goes back to the place as the view grows to hold it, unless the reader moves first. */
function restore(): void {
  returning?.abort();
  const [top, link] = [recall<number>("scroll"), recall<string>("link")];
  if (top === undefined) return;
  const trying = new AbortController();
  const { signal } = trying;
  returning = trying;
  for (const type of ["wheel", "keydown", "pointerdown"])
    addEventListener(type, () => trying.abort(), { signal });
  setTimeout(() => trying.abort(), PATIENCE_MS);
  let height = 0;
  const attempt = (): void => {
    if (signal.aborted) return;
    const { scrollHeight } = document.documentElement;
    if (scrollHeight !== height) scrollTo(0, top);
    height = scrollHeight;
    if (link && document.activeElement?.matches("body, main"))
      document
        .querySelector<HTMLElement>(`main a[href="${CSS.escape(link)}"]`)
        ?.focus({ preventScroll: true });
    requestAnimationFrame(attempt);
  };
  requestAnimationFrame(attempt);
}

export function keepPlaces(): void {
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => isReturning() || keep("scroll", scrollY));
  // The console's own moves send this event too.
  addEventListener("popstate", ({ isTrusted }) => isTrusted && restore());
}
