// The frames that every view is built from.
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

interface HeadingProps {
  /** For the browser's tab, and the heading too unless there are children. */
  title: string;
  trail?: [label: string, href: string][];
  badges?: ComponentChildren;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  children?: ComponentChildren;
}

export function Heading({ title, trail, badges, note, tools, children }: HeadingProps) {
  useEffect(() => {
    document.title = `${title} · Handoff Ledger`;
  }, [title]);
  return (
    <header class="heading">
      <div>
        {trail && (
          <nav class="trail" aria-label="Breadcrumbs">
            {trail.map(([label, href]) => (
              <a key={href} href={href}>
                {label}
              </a>
            ))}
          </nav>
        )}
        <div class="title">
          <h1>{children ?? title}</h1>
          {badges}
        </div>
        {note && <p class="note">{note}</p>}
      </div>
      {tools && <div class="tools">{tools}</div>}
    </header>
  );
}

interface CardProps {
  title: string;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  tone?: string;
  children: ComponentChildren;
}

export function Card({ title, note, tools, tone = "", children }: CardProps) {
  return (
    <section class={`card ${tone}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <span class="muted">{note}</span>}
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

interface TileProps {
  label: string;
  value: ComponentChildren;
  href?: string;
  tone?: string | undefined;
  children?: ComponentChildren;
}

export function Tile({ label, value, href, tone = "", children }: TileProps) {
  const Frame = href ? "a" : "div";
  return (
    <Frame class={`tile ${tone}`} href={href}>
      <span class="label">{label}</span>
      <strong>{value}</strong>
      <span class="muted">{children}</span>
    </Frame>
  );
}

/** Names and their values. One without a value is left out. */
export function Facts({ of }: { of: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {of
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** A column whose name starts with "#" holds numbers. */
export function Table({ columns, children }: { columns: string[]; children: ComponentChildren }) {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((name) => (
              <th key={name} scope="col" class={name.startsWith("#") ? "figure" : undefined}>
                {name.replace(/^#/, "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
