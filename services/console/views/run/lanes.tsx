// The list of events over their agents' lanes. Only the rows in sight exist, so its length does not matter.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { go, to, withQuery } from "../../address.js";
import type { EventRow } from "../../answers.js";
import { type Shortcuts, useKeys } from "../../parts/keys.js";
import { toneOf } from "../../parts/marks.js";
import { keep, recall } from "../../place.js";
import { colourOf, ROW_HEIGHT, Row } from "./row.js";
import { arrowAt, type Story } from "./story.js";

/** Rows come and go this many at a time, so most frames of a scroll draw nothing new. */
const BLOCK = 10;
const RULER_STEPS = 200;
const NAMED_LANE = 58;
/** These keep their usual meaning where the focus is on something that they scroll or press. */
const SCROLLING = /^(Arrow|Page|Home|End)/;

interface Props {
  run: string;
  story: Story;
  rows: EventRow[];
  selected: string | undefined;
  select(id: string | undefined): void;
}

function pageFor(run: string, story: Story, row: EventRow): string {
  const [flag] = story.flagsAt.get(row.seq) ?? [];
  const arrow = arrowAt(story, row);
  if (flag) return to.violation(flag.key);
  if (row.type === "draft") return to.draft(run, row.id);
  return arrow ? to.handoff(run, arrow.id) : to.conversation(run, row.id);
}

/** Beside the scroll bar: where in the whole run the handoffs and flags lie. */
function Ruler({ story, rows }: Pick<Props, "story" | "rows">) {
  return useMemo(() => {
    const marks = new Map<number, string>();
    for (const [index, { seq, type }] of rows.entries()) {
      const step = Math.floor((RULER_STEPS * index) / rows.length);
      const [flag] = story.flagsAt.get(seq) ?? [];
      if (flag && marks.get(step) !== "bad") marks.set(step, toneOf(flag));
      else if (type === "handoff.requested" && !marks.has(step)) marks.set(step, "info");
    }
    return (
      <div class="ruler" aria-hidden="true">
        {Array.from(marks, ([step, tone]) => (
          <i key={step} class={tone} style={{ top: `${(100 * step) / RULER_STEPS}%` }} />
        ))}
      </div>
    );
  }, [story, rows]);
}

export function Lanes({ run, story, rows, selected, select }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const [block, setBlock] = useState(0);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const index = useMemo(() => rows.findIndex(({ id }) => id === selected), [rows, selected]);
  const inSight = Math.ceil(size.height / ROW_HEIGHT);

  useLayoutEffect(() => {
    const element = list.current as HTMLElement;
    const measure = (): void => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  const left = useRef({ top: recall<number>("lanes"), selected, isRestored: false });
  useLayoutEffect(() => {
    const element = list.current;
    if (!element || size.height === 0) return;
    // Someone who comes back may have scrolled away from the selected event.
    const was = left.current;
    if (selected !== was.selected) was.top = undefined;
    if (was.top !== undefined && !was.isRestored) element.scrollTo(0, was.top);
    was.isRestored = true;
    if (index < 0 || was.top !== undefined) return;
    const { scrollTop, clientHeight } = element;
    const top = index * ROW_HEIGHT;
    const nearest = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    element.scrollTop = Math.abs(nearest - scrollTop) > ROW_HEIGHT ? top - clientHeight / 2 : nearest;
  }, [index, size.height]);

  const atEnd = useRef(false);
  useLayoutEffect(() => {
    // Someone who has scrolled to the end of a live run goes on seeing its end.
    if (atEnd.current && index < 0) list.current?.scrollTo(0, rows.length * ROW_HEIGHT);
  }, [story.events.length]);

  const onScroll = (): void => {
    // A scroll event can still arrive after the reader has left the page.
    if (!list.current) return;
    const { scrollTop, clientHeight } = list.current;
    atEnd.current = scrollTop > 0 && scrollTop + clientHeight >= rows.length * ROW_HEIGHT - 1;
    keep("lanes", scrollTop);
    setBlock(Math.floor(scrollTop / ROW_HEIGHT / BLOCK));
  };

  const move = (target: number) => () => select(rows[Math.max(0, Math.min(rows.length - 1, target))]?.id);
  const seek = (step: 1 | -1, wanted: (row: EventRow) => boolean) => () => {
    const found = rows[step > 0 ? "find" : "findLast"]((row, at) => (at - index) * step > 0 && wanted(row));
    if (found) select(found.id);
  };
  const isHandoff = ({ type }: EventRow): boolean => type === "handoff.requested";
  const isFlagged = ({ seq }: EventRow): boolean => story.flagsAt.has(seq);
  const keys: Record<string, () => void> = {
    ArrowDown: move(index + 1),
    ArrowUp: move(index - 1),
    j: move(index + 1),
    k: move(index - 1),
    PageDown: move(index + inSight - 1),
    PageUp: move(index - inSight + 1),
    Home: move(0),
    End: move(Infinity),
    h: seek(1, isHandoff),
    H: seek(-1, isHandoff),
    v: seek(1, isFlagged),
    V: seek(-1, isFlagged),
    Escape: () => select(undefined),
    Enter() {
      const row = rows[index];
      if (!row) return;
      go(withQuery({ event: selected }), "replace");
      go(pageFor(run, story, row));
    },
  };
  const shortcuts: Shortcuts = {};
  for (const [key, act] of Object.entries(keys))
    shortcuts[key] = (target) => {
      if (
        key === "Enter"
          ? target.closest("a, button, summary")
          : SCROLLING.test(key) && target.closest(".panel")
      )
        return false;
      list.current?.focus({ preventScroll: true });
      return act();
    };
  useKeys(shortcuts);

  const lane = Math.round(Math.max(18, Math.min(84, (size.width * 0.3) / story.lanes.length)));
  const first = Math.max(0, Math.min((block - 1) * BLOCK, rows.length - inSight - BLOCK));
  const drawn = rows.slice(first, first + inSight + 3 * BLOCK);
  const widths = { "--lane": `${lane}px`, "--lanes": story.lanes.length, "--row": `${ROW_HEIGHT}px` };
  return (
    <div class="lanes" style={widths}>
      <div class={lane < NAMED_LANE ? "names narrow" : "names"}>
        {story.lanes.map((name, at) => (
          <span key={at} title={name} style={{ color: colourOf(at) }}>
            {(lane < NAMED_LANE ? [name] : name.split(/(?=#)/, 2)).map((line) => (
              <bdi key={line}>{line}</bdi>
            ))}
          </span>
        ))}
      </div>
      <div
        ref={list}
        class="events"
        role="listbox"
        aria-label="Events"
        aria-activedescendant={
          index >= first && drawn[index - first] ? `event-${rows[index]?.seq}` : undefined
        }
        tabIndex={0}
        onScroll={onScroll}
      >
        <div class="reach" style={{ height: `${rows.length * ROW_HEIGHT}px` }}>
          {drawn.map((row, at) => (
            <Row
              key={row.seq}
              {...{ run, story, row, select }}
              place={first + at}
              count={rows.length}
              selected={row.id === selected}
            />
          ))}
        </div>
      </div>
      {rows.length > inSight && <Ruler story={story} rows={rows} />}
    </div>
  );
}
