// The filters and paging of the lists that look across runs. Each keeps its state in the address.
import { type Address, go, type Query, withQuery } from "../address.js";
import { PAGE_SIZE } from "../answers.js";
import { ALWAYS, type Answer, ask, useAnswer } from "../api.js";
import { moment, percent } from "../format.js";
import type { Listing, Stretch } from "../lists.js";
import { Empty } from "./states.js";

/** A search for something rare comes back in short pages, and is asked on for this long. */
const SEARCH_MS = 3000;

/** Each field's label, and an example. */
const FIELDS = {
  run: ["Run", "job-*"],
  actor: ["Actor", "coder"],
  model: ["Model", "*haiku*"],
  type: ["Type", "action"],
  action: ["Action", "db/*"],
  resource: ["Resource", "db://orders/**"],
  authorisedBy: ["Allowed by", "user"],
  label: ["Label", "team=red"],
  code: ["Rule", "no-authority"],
  assignee: ["Assignee", "user"],
  since: ["Since", "7d"],
  until: ["Until", "2026-03-02"],
  text: ["Text in the log", "zoe@a.org"],
} as const;

export type Field = keyof typeof FIELDS;

export const pick = (query: Address["query"], names: readonly string[]): Address["query"] =>
  Object.fromEntries(names.flatMap((name) => (query[name] ? [[name, query[name]]] : [])));

/** The filter that matches only this text. */
export const literally = (text: string): string => text.replaceAll("*", "\\*");

export function Filters({ fields, query }: { fields: readonly Field[]; query: Address["query"] }) {
  const chosen = pick(query, fields);
  const apply = (event: SubmitEvent): void => {
    event.preventDefault();
    const given = new FormData(event.target as HTMLFormElement);
    go(
      withQuery({
        ...Object.fromEntries(fields.map((name) => [name, `${given.get(name)}`.trim()])),
        after: undefined,
      }),
    );
  };
  const cleared = Object.fromEntries([...fields, "after"].map((name) => [name, undefined]));
  return (
    <form key={JSON.stringify(chosen)} class="card filters" aria-label="Filters" onSubmit={apply}>
      {fields.map((name) => (
        <label key={name}>
          {FIELDS[name][0]}
          <input
            name={name}
            defaultValue={query[name]}
            placeholder={`e.g. ${FIELDS[name][1]}`}
            autoComplete="off"
            spellcheck={false}
          />
        </label>
      ))}
      <p>
        <button type="submit" class="primary">
          Apply
        </button>
        {Object.keys(chosen).length > 0 && (
          <a class="button" href={withQuery(cleared)}>
            Clear
          </a>
        )}
        <span class="muted">
          Names match exactly. A <code>*</code> stands for any text.
        </span>
      </p>
    </form>
  );
}

export function useListing<Value extends Listing<unknown>>(topic: string, query: Query): Answer<Value> {
  const load = async (signal: AbortSignal): Promise<Value> => {
    const deadline = Date.now() + SEARCH_MS;
    const value = await ask<Value>(topic, query, signal);
    while (value.found.next && value.found.rows.length < PAGE_SIZE && Date.now() < deadline) {
      const { found } = await ask<Value>(topic, { ...query, after: value.found.next }, signal);
      value.found = { ...found, rows: [...value.found.rows, ...found.rows] };
    }
    return value;
  };
  // Searching the log itself is too costly to repeat.
  return useAnswer(topic, query, query.text ? { load } : { ...ALWAYS, load });
}

/** It never says that there is nothing while there is more to search. */
export function NoMatch({ of, title, home }: { of: Stretch<unknown>; title: string; home: string }) {
  if (of.next) return <Empty title="None so far">There is more to search.</Empty>;
  return (
    <Empty title={title}>
      <a href={home}>Show all</a>
    </Empty>
  );
}

export function Onward({
  of: { next, searchedTo, searched },
  after,
}: {
  of: Stretch<unknown>;
  after: string | undefined;
}) {
  if (!next && !after) return null;
  const progress = searchedTo
    ? `Searched back to ${moment(searchedTo)}`
    : searched !== undefined && `Searched ${percent(searched, 1)} of the log`;
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">{next ? progress : "That is all"}</span>
      <a class="button" href={withQuery({ after: undefined })} aria-disabled={!after} data-top>
        First
      </a>
      <a class="button" href={withQuery({ after: next })} aria-disabled={!next} data-top>
        {progress ? "Search on" : "Next"}
      </a>
    </nav>
  );
}
