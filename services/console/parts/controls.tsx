// Search, filters and paging. Each keeps its state in the address.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { go, withQuery } from "../address.js";
import { PAGE_SIZE, type Page } from "../answers.js";
import { number } from "../format.js";
import { Icon } from "./icon.js";
import { useKeys } from "./keys.js";

const TYPING_MS = 150;

export function Search({ label, value = "" }: { label: string; value: string | undefined }) {
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(value);
  useKeys({ "/": () => field.current?.focus() });
  useEffect(() => {
    if (document.activeElement !== field.current) setTyped(value);
  }, [value]);
  // A plain effect is cleaned up a frame late, and its timer could search the next page meanwhile.
  useLayoutEffect(() => {
    if (typed === value) return;
    const timer = setTimeout(
      () => go(withQuery({ q: typed, page: undefined, after: undefined }), "replace"),
      TYPING_MS,
    );
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={field}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={typed}
        onKeyDown={({ key, isComposing }) =>
          !isComposing && ["Enter", "Escape"].includes(key) && field.current?.blur()
        }
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <kbd>/</kbd>
    </label>
  );
}

interface ChoicesProps {
  label: string;
  /** The name in the query. */
  name: string;
  chosen: string | undefined;
  options: [value: string | undefined, label: string][];
}

export function Choices({ label, name, chosen, options }: ChoicesProps) {
  return (
    <nav class="choices" aria-label={label}>
      {options.map(([value, text]) => (
        <a
          key={text}
          href={withQuery({ [name]: value, page: undefined, after: undefined })}
          aria-current={value === chosen}
        >
          {text}
        </a>
      ))}
    </nav>
  );
}

export function Pager({ of: { page, total, rows } }: { of: Page<unknown> }) {
  if (total <= PAGE_SIZE) return null;
  const first = (page - 1) * PAGE_SIZE;
  const last = Math.ceil(total / PAGE_SIZE);
  const steps = { First: 1, Previous: Math.max(1, page - 1), Next: Math.min(last, page + 1), Last: last };
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">
        {number(first + 1)}–{number(first + rows.length)} of {number(total)}
      </span>
      {Object.entries(steps).map(([label, target]) => (
        <a key={label} class="button" href={withQuery({ page: target })} aria-disabled={target === page}>
          {label}
        </a>
      ))}
    </nav>
  );
}
