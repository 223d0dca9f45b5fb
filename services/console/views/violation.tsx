import { to } from "../address.js";
import type { ViolationDetail } from "../answers.js";
import { ALWAYS, useAnswer } from "../api.js";
import { moment, visible } from "../format.js";
import { EventFields } from "../parts/event-fields.js";
import { Card, Facts, Heading } from "../parts/layout.js";
import { Badge, EventLink, StandingLine, toneOf } from "../parts/marks.js";
import { Loaded } from "../parts/states.js";
import { State, Triage } from "../parts/triage.js";
import { Conflict } from "./conflict.js";
import { GrantChain } from "./grant-chain.js";

function Events({ run, detail: { subject, related, authority } }: { run: string; detail: ViolationDetail }) {
  // The chain is drawn above, and whole, where this list would stop short of its principal.
  const drawn = new Set(authority?.chain.flatMap(({ id, issuer }) => (issuer === null ? [] : id)));
  const others = related.filter(({ id }) => !drawn.has(id));
  const ends = new Map(authority?.chain.flatMap(({ endedBy }) => (endedBy ? [[endedBy.id, endedBy]] : [])));
  return (
    <Card title="Events">
      {subject && (
        <>
          <h3 class="reason">The event</h3>
          <EventLink run={run} event={subject} />
          <div class="body">
            <EventFields run={run} id={subject.id} redacted={subject.gist === null} />
          </div>
        </>
      )}
      {ends.size > 0 && <h3 class="reason">What ended the grant</h3>}
      {Array.from(ends, ([id, event]) => (
        <EventLink key={id} run={run} event={event} />
      ))}
      {others.length > 0 && <h3 class="reason">Related</h3>}
      {others.map(({ id, event, standing }) =>
        standing !== undefined ? (
          <StandingLine key={id} of={standing} />
        ) : event ? (
          <EventLink key={id} run={run} event={event} />
        ) : (
          <p key={id} class="line muted">
            <code>{id}</code> is no event of this run
          </p>
        ),
      )}
    </Card>
  );
}

function Violation({ detail }: { detail: ViolationDetail }) {
  const { flag, place, subject, related, authority, handoff } = detail;
  const { run } = flag;
  return (
    <>
      <Heading
        title={flag.code}
        trail={[["Violations", to.violations()]]}
        badges={
          <>
            <Badge tone={toneOf(flag)}>{flag.family}</Badge>
            <State of={flag} />
          </>
        }
        note={flag.family === "advisory" && "An advisory is a guess, not a broken rule."}
        tools={
          run !== null &&
          subject && (
            <a class="button" href={to.event(run, subject.id)}>
              Show in the run
            </a>
          )
        }
      />
      <p class={`notice large ${toneOf(flag)}`}>{flag.message}</p>
      {flag.triage && (
        <p class="note">
          Marked by <bdi>{flag.triage.by}</bdi>, {moment(flag.triage.loggedAt ?? 0)}
          {flag.assignee !== undefined && `, and assigned to ${flag.assignee}`}:{" "}
          <bdi>{visible(flag.triage.why)}</bdi>
        </p>
      )}
      {flag.state && (
        <Triage
          about={{ key: flag.key, filter: { code: flag.code, since: flag.loggedAt, until: flag.loggedAt } }}
          what="this violation"
          state={flag.state}
        />
      )}
      {run !== null && authority && subject && (
        <GrantChain run={run} authority={authority} subject={subject} />
      )}
      {detail.conflict && <Conflict {...detail.conflict} />}
      <div class="columns">
        {run !== null && (subject || related.length > 0) && <Events run={run} detail={detail} />}
        <Card title="Where">
          <div class="body">
            <Facts
              of={[
                ["run", run !== null && <a href={to.run(run)}>{run}</a>],
                ["actor", flag.actor],
                ["event", flag.event],
                [
                  subject?.type.startsWith("handoff.") ? "handoff" : "last envelope",
                  run !== null && handoff && <a href={to.handoff(run, handoff)}>{handoff}</a>,
                ],
                ["logged", flag.loggedAt && moment(flag.loggedAt)],
                ["position", `partition ${place.partition}, offset ${place.offset}`],
              ]}
            />
          </div>
        </Card>
      </div>
    </>
  );
}

export function ViolationView({ id }: { id: string }) {
  const answer = useAnswer<ViolationDetail>("violation", { key: id }, ALWAYS);
  return <Loaded answer={answer}>{(detail) => <Violation detail={detail} />}</Loaded>;
}
