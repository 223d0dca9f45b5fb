// Events across all runs, with who allowed each action.
import { type Address, to } from "../address.js";
import { modelName, visible } from "../format.js";
import type { FoundEvent, Listing } from "../lists.js";
import { Filters, NoMatch, Onward, pick, useListing } from "../parts/filters.js";
import { Card, Heading, Table } from "../parts/layout.js";
import { Ago, Badge, Kind } from "../parts/marks.js";
import { Loaded, StillReading } from "../parts/states.js";

const FIELDS = [
  "resource",
  "action",
  "actor",
  "model",
  "authorisedBy",
  "type",
  "run",
  "label",
  "code",
  "since",
  "until",
  "text",
] as const;

function whatOf({
  action,
  resource,
  holder,
  from,
  to: receiver,
  role,
  id,
  partition,
  offset,
}: FoundEvent): string {
  if (action !== undefined) return `${action} on ${resource}${holder === undefined ? "" : ` to ${holder}`}`;
  if (receiver !== undefined) return `${from} → ${receiver}`;
  return resource ?? (role ? `${role}: ${id}` : (id ?? `partition ${partition}, offset ${offset}`));
}

function AllowedBy({ of: { basis, blocked, authorisedBy, rootGrant, run } }: { of: FoundEvent }) {
  if (basis === "none")
    return <Badge tone={blocked ? "warn" : "bad"}>{blocked ? "blocked" : "nobody"}</Badge>;
  if (basis === "ungoverned") return <span class="muted">needs no grant</span>;
  if (basis === "principal") return <span class="muted">is a principal</span>;
  return basis && run !== null ? <a href={to.event(run, rootGrant)}>{authorisedBy}</a> : null;
}

function Row({ event }: { event: FoundEvent }) {
  const { run, id, seq, type = "unreadable", actor, model, fields, loggedAt } = event;
  const what = <bdi>{visible(whatOf(event))}</bdi>;
  return (
    <tr>
      <td>
        <Kind of={type} />
      </td>
      <td class="subject">
        {run !== null && seq !== undefined ? <a href={to.event(run, id)}>{what}</a> : what}
        {fields && <span class="muted">found in {fields.join(", ")}</span>}
      </td>
      <td class="agents" title={model}>
        <bdi>{actor}</bdi> <bdi class="muted">{model && modelName(model)}</bdi>
      </td>
      <td class="agents">
        <AllowedBy of={event} />
      </td>
      <td class="agents">{run === null ? "–" : <a href={to.run(run)}>{run}</a>}</td>
      <td class="figure">
        <Ago time={loggedAt} />
      </td>
    </tr>
  );
}

export function EventsView({ query }: { query: Address["query"] }) {
  const answer = useListing<Listing<FoundEvent>>("events", pick(query, [...FIELDS, "after"]));
  return (
    <>
      <Heading title="Events" note="Across all runs: who did what, and who allowed it." />
      <Filters fields={FIELDS} query={query} />
      <Loaded answer={answer}>
        {({ found, reading }) => (
          <>
            <StillReading reading={reading} />
            <Card title={query.text ? "In the order of the log" : "Newest first"}>
              {found.rows.length === 0 ? (
                <NoMatch of={found} title="No event matches" home={to.events()} />
              ) : (
                <Table columns={["Type", "What", "Actor", "Allowed by", "Run", "#When"]}>
                  {found.rows.map((event) => (
                    <Row key={`${event.partition} ${event.offset}`} event={event} />
                  ))}
                </Table>
              )}
              <Onward of={found} after={query.after} />
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}
