// Shortcuts, which work wherever the focus is, except in a form.
import { useLayoutEffect, useRef } from "preact/hooks";

/** By key. One that gives false leaves the key to the browser. */
export type Shortcuts = Record<string, (target: Element) => unknown>;

export function useKeys(shortcuts: Shortcuts): void {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useLayoutEffect(() => {
    const pressed = (event: KeyboardEvent): void => {
      const { key, target } = event;
      if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(latest.current, key)) return;
      if (!(target instanceof Element) || target.closest("input, select, textarea, form")) return;
      if (latest.current[key]?.(target) !== false) event.preventDefault();
    };
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
}
