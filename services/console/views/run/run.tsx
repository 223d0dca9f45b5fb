import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type Address, go, withQuery } from "../../address.js";
import type { EventRow } from "../../answers.js";
import { number, plural } from "../../format.js";
import { Choices, Search } from "../../parts/controls.js";
import { Card } from "../../parts/layout.js";
import { useMatches } from "../../parts/matches.js";
import { Empty, Loaded } from "../../parts/states.js";
import { RunHeading } from "./heading.js";
import { Lanes } from "./lanes.js";
import { EventPanel, Overview } from "./panel.js";
import { type Story, useStory } from "./story.js";

/** A held key would otherwise exceed what browsers allow of changes to the address. */
const SETTLE_MS = 120;

const IMPORTED = "Imported: an envelope is what the policy would have sent";

function rowsOf(
  { events, flagsAt }: Story,
  show: string | undefined,
  matches: (seq: number) => boolean,
): EventRow[] {
  return events.filter(({ seq, type }) => {
    if (show === "handoffs" && type !== "handoff.requested" && !flagsAt.has(seq)) return false;
    if (show === "records" && type === "turn" && !flagsAt.has(seq)) return false;
    return matches(seq);
  });
}

function Run({ run, story, query }: { run: string; story: Story; query: Address["query"] }) {
  const [cursor, setCursor] = useState(query.event);
  useLayoutEffect(() => setCursor(query.event), [query.event]);
  // A plain effect is cleaned up a frame late, and its timer could take the cursor back meanwhile.
  useLayoutEffect(() => {
    if (cursor === query.event) return;
    const timer = setTimeout(() => go(withQuery({ event: cursor }), "replace"), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [cursor]);
  const isSelecting = query.event !== undefined;
  // On a narrow screen the page may be scrolled, and the panel takes the lower half of its top.
  useLayoutEffect(() => void (isSelecting && scrollTo(0, 0)), [isSelecting]);
  const search = useMatches(run, query.q);
  const rows = useMemo(
    () => search.value && rowsOf(story, query.show, search.value),
    [story, query.show, search.value],
  );
  const tools = (
    <>
      <Choices
        label="Which events"
        name="show"
        chosen={query.show}
        options={[
          [undefined, "All"],
          ["records", "Without turns"],
          ["handoffs", "Handoffs and flags"],
        ]}
      />
      <Search label="Search events" value={query.q} />
    </>
  );
  const note =
    rows &&
    rows.length < story.events.length &&
    `${number(rows.length)} of ${plural(story.events.length, "event")}`;
  return (
    <div class={isSelecting ? "run selecting" : "run"}>
      <RunHeading run={run} story={story} view="Timeline" event={cursor} />
      <Card title="Timeline" note={note || (story.imported && IMPORTED)} tools={tools} tone="timeline">
        <Loaded
          answer={{ value: rows, failure: search.failure?.mayPass && rows ? undefined : search.failure }}
        >
          {(found) =>
            found.length > 0 ? (
              <Lanes run={run} story={story} rows={found} selected={cursor} select={setCursor} />
            ) : (
              <Empty title="No event matches">
                A search looks in types, actors, ids and the whole of each text.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {query.event === undefined ? (
        <Overview run={run} story={story} />
      ) : (
        <EventPanel run={run} story={story} id={query.event} />
      )}
    </div>
  );
}

export function RunView({ run, query }: { run: string; query: Address["query"] }) {
  return <Loaded answer={useStory(run)}>{(story) => <Run run={run} story={story} query={query} />}</Loaded>;
}
