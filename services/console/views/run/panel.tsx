// Beside the lanes: the selected event, or else what is most worth a look.
import { to, withQuery } from "../../address.js";
import type { Arrow, FlagRow, Standing } from "../../answers.js";
import { useAnswer } from "../../api.js";
import { moment, number, visible } from "../../format.js";
import { EventFields } from "../../parts/event-fields.js";
import { Icon } from "../../parts/icon.js";
import { Card, Facts } from "../../parts/layout.js";
import { Marks } from "../../parts/legend.js";
import { ArrowBadges, FlagLink, Kind, Status, TokenShare } from "../../parts/marks.js";
import { Some } from "../../parts/some.js";
import { Loaded, Notice } from "../../parts/states.js";
import { arrowAt, type Story } from "./story.js";

function ArrowLink({ run, arrow }: { run: string; arrow: Arrow }) {
  return (
    <a class="entry" href={to.handoff(run, arrow.id)}>
      <span class="spread">
        <strong>
          <bdi>{arrow.from}</bdi> → <bdi>{arrow.owner}</bdi>
        </strong>
        {arrow.seal && <TokenShare of={arrow.seal} />}
      </span>
      <span class="badges">
        <ArrowBadges arrow={arrow} />
        {arrow.state === "accepted" && <Status of={arrow.state} />}
      </span>
    </a>
  );
}

function FlagEntry({ flag }: { flag: FlagRow }) {
  return (
    <div class="entry">
      <span class="badges">
        <FlagLink flag={flag} />
      </span>
      <span>{flag.message}</span>
    </div>
  );
}

export function Overview({ run, story: { handoffs, flags } }: { run: string; story: Story }) {
  const violations = flags.filter(({ family }) => family !== "advisory");
  const advisories = flags.filter(({ family }) => family === "advisory");
  return (
    <aside class="panel" aria-label="Overview">
      <Card title="Handoffs" note={number(handoffs.length)}>
        {handoffs.length === 0 && <p class="body muted">The work has not changed hands.</p>}
        <Some of={handoffs} first={5} name="handoffs">
          {(arrow) => <ArrowLink key={arrow.id} run={run} arrow={arrow} />}
        </Some>
      </Card>
      <Card title="Violations" note={number(violations.length)}>
        {violations.length === 0 && <p class="body muted">No event so far breaks a rule.</p>}
        <Some of={violations} first={5} name="violations">
          {(flag) => <FlagEntry key={flag.key} flag={flag} />}
        </Some>
      </Card>
      {advisories.length > 0 && (
        <Card title="Advisories" note={number(advisories.length)}>
          <Some of={advisories} first={5} name="advisories">
            {(flag) => <FlagEntry key={flag.key} flag={flag} />}
          </Some>
        </Card>
      )}
      <Card title="Legend" tools={<a href={to.help()}>Terms and keys</a>}>
        <Marks />
      </Card>
      <p class="keys muted">
        <kbd>↑</kbd> <kbd>↓</kbd> move, <kbd>h</kbd> next handoff, <kbd>v</kbd> next flag, <kbd>Enter</kbd>{" "}
        open
        <br />
        <kbd>c</kbd> conversation, <kbd>?</kbd> help
      </p>
    </aside>
  );
}

/** Events cite the policy's grants and constraints by id, as they do one another. */
function InPolicy({ run, id }: { run: string; id: string }) {
  return (
    <Loaded answer={useAnswer<Standing>("standing", { run, id })}>
      {({ type, text }) => (
        <div class="body">
          <Facts
            of={[
              ["id", id],
              [type, visible(text)],
              ["from", `The policy, as a standing ${type}`],
            ]}
          />
        </div>
      )}
    </Loaded>
  );
}

export function EventPanel({ run, story, id }: { run: string; story: Story; id: string }) {
  const row = story.byId.get(id);
  const arrow = row && arrowAt(story, row);
  const close = (
    <>
      {row?.type === "turn" && <a href={to.conversation(run, id)}>Read at full width</a>}
      <a class="button quiet" href={withQuery({ event: undefined })} aria-label="Close the event">
        <Icon name="bad" />
      </a>
    </>
  );
  return (
    <aside class="panel" aria-label="Selected event">
      <Card
        title={row ? `Event ${number(row.seq)}` : "Cited"}
        note={row && <Kind of={row.type} />}
        tools={close}
      >
        {row ? (
          <>
            {story.flagsAt
              .get(row.seq)
              ?.slice(0, 20)
              .map((flag) => (
                <FlagEntry key={flag.key} flag={flag} />
              ))}
            {arrow && <ArrowLink run={run} arrow={arrow} />}
            <div class="body">
              {row.moot && <Notice tone="plain">This had no effect: {row.moot}.</Notice>}
              <Facts
                of={[
                  ["id", id],
                  ["actor", row.actor],
                  ["time", row.time !== undefined && moment(row.time)],
                  ["logged", row.loggedAt !== undefined && moment(row.loggedAt)],
                  [
                    "check",
                    row.type === "draft" && <a href={to.draft(run, id)}>Check it against the findings</a>,
                  ],
                ]}
              />
              <EventFields
                run={run}
                id={id}
                redacted={row.gist === null}
                retracted={row.retractedBy !== undefined}
              />
            </div>
          </>
        ) : (
          <InPolicy key={id} run={run} id={id} />
        )}
      </Card>
    </aside>
  );
}
