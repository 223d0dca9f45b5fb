// A run's timeline, kept up to date, with what the picture needs to look up.
import { useMemo } from "preact/hooks";
import type { Arrow, EventRow, Timeline } from "../../answers.js";
import { ALWAYS, type Answer, ask, useAnswer } from "../../api.js";

const LEDGER = "ledger";
/** Past this, a pool's workers share a lane, and then the latest to appear do. */
const MOST_LANES = 24;
/** An event that was logged within this of its own time was logged as it happened. */
const PROMPT_MS = 60_000;

export interface Story extends Timeline {
  /** The first and last of its times. */
  span: [number, number] | undefined;
  timeOf(row: EventRow): number | undefined;
  lanes: string[];
  /** -1 for the ledger and the importer, which take no part in the work. */
  laneOf(actor: string): number;
  arrows: Map<string, Arrow>;
  flagsAt: Map<number, Timeline["flags"]>;
  byId: Map<string, EventRow>;
}

function lanesOf({ events, handoffs, imported }: Timeline): Pick<Story, "lanes" | "laneOf"> {
  const requests = new Map(handoffs.map((it) => [it.seq, it]));
  const actors = new Set<string>();
  for (const { actor, seq } of events) {
    const arrow = requests.get(seq);
    for (const name of arrow ? [actor, arrow.from, arrow.owner] : [actor]) actors.add(name);
  }
  const outsiders = imported ? [LEDGER, "importer"] : [LEDGER];
  for (const name of outsiders) actors.delete(name);
  const nameOf = (actor: string): string => (actors.size > MOST_LANES ? actor.replace(/#.*/s, "") : actor);
  const names = [...new Set([...actors].map(nameOf))];
  const own = names.length > MOST_LANES ? names.slice(0, MOST_LANES - 1) : names;
  const lanes = own === names ? own : [...own, `${names.length - own.length} others`];
  const places = new Map(own.map((name, index) => [name, index]));
  return {
    lanes,
    laneOf: (actor) => (outsiders.includes(actor) ? -1 : (places.get(nameOf(actor)) ?? lanes.length - 1)),
  };
}

/** A run that was logged after the fact has a clock of its own, and the log's times would say nothing beside that. */
function clockOf({ events, imported }: Timeline): Story["timeOf"] {
  const isPrompt = ({ time, loggedAt }: EventRow): boolean =>
    Math.abs((time ?? 0) - (loggedAt ?? 0)) < PROMPT_MS;
  const timed = events.filter(({ time }) => time !== undefined);
  const isLate = timed.some((it) => it.time !== timed[0]?.time) && !timed.every(isPrompt);
  if (imported || isLate) return ({ time }) => time;
  return (row) => (isPrompt(row) ? row.time : row.loggedAt);
}

function storyOf(timeline: Timeline): Story {
  const flagsAt: Story["flagsAt"] = new Map();
  for (const flag of timeline.flags) {
    const here = flagsAt.get(flag.near) ?? [];
    flagsAt.set(flag.near, here);
    if (flag.family === "advisory") here.push(flag);
    else here.unshift(flag);
  }
  const timeOf = clockOf(timeline);
  const times = timeline.events.flatMap((row) => timeOf(row) ?? []).sort((a, b) => a - b);
  const [first, last] = [times[0], times.at(-1)];
  return {
    ...timeline,
    span: first === undefined || last === undefined ? undefined : [first, last],
    timeOf,
    ...lanesOf(timeline),
    arrows: new Map(timeline.handoffs.map((it) => [it.id, it])),
    flagsAt,
    byId: new Map(timeline.events.map((it) => [it.id, it])),
  };
}

export function useStory(run: string): Answer<Story> {
  const load = async (signal: AbortSignal, last: Timeline | undefined): Promise<Timeline> => {
    const news = await ask<Timeline>("run", { run, after: last?.events.length, tip: last?.tip }, signal);
    if (!last || news.after === 0) return news;
    const same =
      news.events.length === 0 && news.flags.length === last.flags.length && news.status === last.status;
    return same ? last : { ...news, events: last.events.concat(news.events) };
  };
  const { value, failure } = useAnswer("run", { run }, { ...ALWAYS, load });
  return { value: useMemo(() => value && storyOf(value), [value]), failure };
}

export function arrowAt({ arrows }: Story, { handoff }: EventRow): Arrow | undefined {
  return handoff === undefined ? undefined : arrows.get(handoff);
}
