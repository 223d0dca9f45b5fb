// One event in full, fetched when it is wanted.
import type { ComponentChild } from "preact";
import { to } from "../address.js";
import type { EventDetail } from "../answers.js";
import { useAnswer } from "../api.js";
import { visible } from "../format.js";
import { Facts } from "./layout.js";
import { Loaded } from "./states.js";
import { TurnParts } from "./turn-parts.js";

/** Shown elsewhere, or of use only in the JSON. */
const UNLISTED =
  "type run parts id actor seq time loggedAt salt signature redacted included withheld estimator".split(" ");
const CITING =
  "under parent basedOn supersedes target targets question checked draft item focus objectiveFrom".split(" ");

const spaced = (field: string): string => field.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

function drawn(value: unknown): ComponentChild {
  if (Array.isArray(value))
    return value.map((element, index) => (
      <div key={index} class="element">
        {drawn(element)}
      </div>
    ));
  if (typeof value !== "object" || value === null) return visible(String(value));
  return Object.entries(value).map(([field, inner]) => (
    <div key={field}>
      <span class="muted">{spaced(field)} </span>
      {typeof inner === "object" ? <code>{JSON.stringify(inner)}</code> : drawn(inner)}
    </div>
  ));
}

function links(run: string, ids: unknown): ComponentChild {
  return [ids].flat().map((id, index) => (
    <a key={index} class="cited" href={to.event(run, `${id}`)}>
      {`${id}`}
    </a>
  ));
}

interface Props {
  run: string;
  id: string;
  /** The event is asked for again when either of these changes. */
  redacted: boolean;
  retracted?: boolean;
}

export function EventFields({ run, id, redacted, retracted }: Props) {
  return <Fields key={`${redacted} ${retracted} ${id}`} run={run} id={id} />;
}

function Fields({ run, id }: Pick<Props, "run" | "id">) {
  const answer = useAnswer<EventDetail>("event", { run, event: id });
  return (
    <Loaded answer={answer}>
      {({ event, subject, parts }) => (
        <>
          {subject.gist === null && <p class="muted">A principal redacted its text. This is what remains.</p>}
          {subject.retractedBy !== undefined && (
            <p class="muted">Retracted by {links(run, subject.retractedBy)}. Later envelopes withhold it.</p>
          )}
          <Facts
            of={Object.entries(event)
              .filter(
                ([field, value]) => !UNLISTED.includes(field) && !(Array.isArray(value) && !value.length),
              )
              .map(([field, value]) => [
                spaced(field),
                CITING.includes(field) ? links(run, value) : drawn(value),
              ])}
          />
          <TurnParts run={run} id={id} parts={parts} />
          <details>
            <summary>JSON</summary>
            <pre>{JSON.stringify(event, null, 2)}</pre>
          </details>
        </>
      )}
    </Loaded>
  );
}
