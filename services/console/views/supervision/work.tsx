import { type Address, to } from "../../address.js";
import type { OpenWork, Work, WorkRow } from "../../answers.js";
import { ALWAYS, useAnswer } from "../../api.js";
import { duration, moment, number, sentence } from "../../format.js";
import { Act, type Action } from "../../parts/act.js";
import { Pager } from "../../parts/controls.js";
import { Card, Facts, Heading } from "../../parts/layout.js";
import { Ago, Badge, Status } from "../../parts/marks.js";
import { Empty, Loaded, Notice } from "../../parts/states.js";
import { RunFilter } from "./run-filter.js";

const DUE = { accept: "Acceptance", heartbeat: "A sign of life", finish: "The result" };

function Deadlines({ of }: { of: Work["deadlines"] }) {
  if (of.length === 0)
    return <span class="muted">None, so it stays open until it is returned or cancelled</span>;
  return of.map(({ limit, at, isOverdue }) => (
    <div key={limit} title={moment(at)}>
      {DUE[limit]}{" "}
      {isOverdue ? (
        <Badge tone="bad">overdue since {moment(at)}</Badge>
      ) : (
        `within ${duration(Math.max(0, Date.parse(at) - Date.now()))}`
      )}
    </div>
  ));
}

export function WorkFacts({ run, handoff, work }: { run: string; handoff: string; work: Work }) {
  const { from, holder, attempt, attempts, deadlines } = work;
  const stops =
    holder === undefined ? "The offer is withdrawn" : `${holder} may no longer act on it or return it`;
  const cancel: Action = {
    topic: "cancel",
    verb: "Cancel the work",
    effect: `${stops}, any delegates below it are cancelled too, and ${from} is told why. This cannot be undone.`,
    done: `Cancelled ${handoff}, and any delegates below it.`,
    tone: "danger",
  };
  return (
    <>
      <Facts
        of={[
          ["held by", holder ?? <span class="muted">Nobody yet. It is on offer to {work.to}</span>],
          ["attempt", attempts > 1 && `${attempt} of ${attempts}`],
          ["deadlines", <Deadlines of={deadlines} />],
        ]}
      />
      <Act actions={[cancel]} about={{ run, handoff }} />
    </>
  );
}

function Row({ row: { run, handoff, requestedAt, work, unreadable } }: { row: WorkRow }) {
  return (
    <article class="waiting-row" aria-label={`Work ${handoff}`}>
      <div class="spread">
        <h3>
          <a href={to.handoff(run, handoff)}>
            <bdi>{work?.from ?? handoff}</bdi>
            {work && " → "}
            <bdi>{work?.holder ?? work?.to}</bdi>
          </a>{" "}
          {work && <Status of={work.holder === undefined ? "offered" : "accepted"} />}
        </h3>
        <Ago time={requestedAt} />
      </div>
      <Facts
        of={[
          ["objective", work?.objective && <bdi class="clipped">{work.objective}</bdi>],
          ["run", <a href={to.event(run, handoff)}>{run}</a>],
        ]}
      />
      {work && <WorkFacts run={run} handoff={handoff} work={work} />}
      {unreadable && <Notice tone="warn">{sentence(unreadable)}</Notice>}
    </article>
  );
}

export function WorkView({ query: { run, page } }: { query: Address["query"] }) {
  const answer = useAnswer<OpenWork>("work", { run, page }, ALWAYS);
  return (
    <Loaded answer={answer}>
      {({ found }) => (
        <>
          <Heading
            title="Open work"
            note="Delegates, and handoffs with limits of time, that have not come back. A principal may cancel them."
          />
          <Card title="Oldest first" note={number(found.total)} tools={<RunFilter run={run} />}>
            {found.total === 0 && (
              <Empty title="No work is open">
                Work that an agent hands off with <code>delegate</code> is listed here until it ends.
              </Empty>
            )}
            {found.rows.map((row) => (
              <Row key={to.handoff(row.run, row.handoff)} row={row} />
            ))}
            <Pager of={found} />
          </Card>
        </>
      )}
    </Loaded>
  );
}
