// One event: its mark on a lane, or its arrow between two, and a line of text.
import { memo } from "preact/compat";
import { to } from "../../address.js";
import type { Arrow, EventRow } from "../../answers.js";
import { duration, number, short } from "../../format.js";
import { Icon } from "../../parts/icon.js";
import { ArrowBadges, Badge, Kind, LineText, toneOf } from "../../parts/marks.js";
import { arrowAt, type Story } from "./story.js";

export const ROW_HEIGHT = 30;
const COLOURS = 8;

export const colourOf = (lane: number): string => `var(--agent-${Math.max(0, lane) % COLOURS})`;

function Flight({ story, arrow }: { story: Story; arrow: Arrow }) {
  const [from, end] = [story.laneOf(arrow.from), story.laneOf(arrow.owner)];
  const heading = from === end ? "loop" : from < end ? "right" : "left";
  const place = { "--at": Math.min(from, end), "--span": Math.abs(end - from) };
  return <i class={`flight ${heading} ${arrow.state}`} style={place} />;
}

function Words({ run, row, arrow }: { run: string; row: EventRow; arrow: Arrow | undefined }) {
  if (row.moot)
    return (
      <>
        <Badge>no effect</Badge>
        <bdi class="gist muted">{row.moot}</bdi>
      </>
    );
  if (arrow && row.type === "handoff.requested")
    return (
      <>
        <a class="gist" tabIndex={-1} href={to.handoff(run, arrow.id)}>
          <bdi>{arrow.from}</bdi> → <bdi>{arrow.owner}</bdi>
        </a>
        <ArrowBadges arrow={arrow} />
      </>
    );
  if (arrow?.seal && row.type === "handoff.sealed")
    return (
      <span class="gist muted">
        {short(arrow.seal.delivered)} of {short(arrow.seal.held)} tokens{" "}
        {arrow.state === "imported" ? "would have been sent" : "delivered"}
      </span>
    );
  if (arrow?.refusal && row.type === "handoff.refused")
    return <span class="gist muted">{arrow.refusal.message}</span>;
  if (arrow && (row.type === "handoff.accepted" || row.type === "handoff.declined"))
    return (
      <span class="gist muted">
        the handoff from <bdi>{arrow.from}</bdi>
      </span>
    );
  return (
    <>
      <LineText of={row} />
      {row.retractedBy !== undefined && <Badge>retracted</Badge>}
    </>
  );
}

interface Props {
  run: string;
  story: Story;
  row: EventRow;
  place: number;
  count: number;
  selected: boolean;
  select(id: string): void;
}

export const Row = memo(({ run, story, row, place, count, selected, select }: Props) => {
  const arrow = arrowAt(story, row);
  const isRequest = row.type === "handoff.requested";
  const isLedgers = row.actor === "ledger";
  const lane = story.laneOf(isLedgers && arrow ? arrow[isRequest ? "from" : "owner"] : row.actor);
  const at = story.timeOf(row);
  const [flag, ...more] = story.flagsAt.get(row.seq) ?? [];
  const mark = flag ? "flag" : row.moot ? "moot" : isLedgers ? "seal" : row.type === "turn" ? "turn" : "";
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the focus and the keys
    <div
      id={`event-${row.seq}`}
      class={`event ${flag ? toneOf(flag) : ""} ${isRequest ? "request" : ""} ${row.moot ? "moot" : ""}`}
      role="option"
      aria-selected={selected}
      aria-posinset={place + 1}
      aria-setsize={count}
      style={{ top: `${place * ROW_HEIGHT}px` }}
      onClick={(click) => (click.target as Element).closest("a") ?? select(row.id)}
    >
      <span class="seq">{number(row.seq)}</span>
      <span class="track" role="img" aria-label={row.actor} style={{ color: colourOf(lane) }}>
        {isRequest && arrow && <Flight story={story} arrow={arrow} />}
        {lane >= 0 && (
          <i class={`mark ${mark}`} style={{ "--at": lane }}>
            {flag && "!"}
          </i>
        )}
      </span>
      <Kind of={isRequest ? "handoff" : row.kind} />
      <Words run={run} row={row} arrow={arrow} />
      {flag && (
        <a class={`badge ${toneOf(flag)}`} tabIndex={-1} href={to.violation(flag.key)}>
          <Icon name="warn" />
          {flag.code}
          {more.length > 0 && ` +${more.length}`}
        </a>
      )}
      {at !== undefined && story.span && <span class="when">{duration(at - story.span[0])}</span>}
    </div>
  );
});
