// A run to be read from top to bottom, at the page's full width.
import { useLayoutEffect, useMemo } from "preact/hooks";
import { type Address, go, to, withQuery } from "../../address.js";
import type { Conversation, Message } from "../../answers.js";
import { ask, useAnswer } from "../../api.js";
import { modelName, moment, number, plural } from "../../format.js";
import { Search } from "../../parts/controls.js";
import { Card } from "../../parts/layout.js";
import { Sought } from "../../parts/long-text.js";
import { ArrowBadges, Badge, FlagLink, Kind } from "../../parts/marks.js";
import { wordsOf } from "../../parts/matches.js";
import { Empty, Loaded } from "../../parts/states.js";
import { TurnParts } from "../../parts/turn-parts.js";
import { isReturning } from "../../place.js";
import { ChangedFiles } from "./changed-files.js";
import { RunHeading } from "./heading.js";
import { colourOf } from "./row.js";
import { type Story, useStory } from "./story.js";

interface Props {
  run: string;
  story: Story;
  query: Address["query"];
}

function Said({
  run,
  story,
  message,
  isSought,
}: Omit<Props, "query"> & { message: Message; isSought: boolean }) {
  const { id, seq, type, actor, role, model, parts, continues } = message;
  const arrow = type === "handoff.requested" ? story.arrows.get(id) : undefined;
  const row = story.byId.get(id);
  const at = row && story.timeOf(row);
  const below = parts.flatMap(({ results = [], records = [] }) => [...results, ...records]);
  const flags = [...new Set([seq, ...below.map((it) => it.seq)])].flatMap(
    (it) => story.flagsAt.get(it) ?? [],
  );
  return (
    <article
      class={`message ${arrow ? "request" : (role ?? "")}`}
      aria-current={isSought}
      style={{ "--agent": colourOf(story.laneOf(arrow?.from ?? actor)) }}
    >
      <header>
        {arrow ? (
          <>
            <a class="who" href={to.handoff(run, id)}>
              <bdi>{arrow.from}</bdi> → <bdi>{arrow.owner}</bdi>
            </a>
            <ArrowBadges arrow={arrow} />
          </>
        ) : (
          <>
            <bdi class="who">{actor}</bdi>
            {type !== "turn" && <Kind of={type} />}
            {role !== "assistant" && role !== actor && <span class="muted">{role}</span>}
            {model && <bdi class="muted">{modelName(model)}</bdi>}
          </>
        )}
        {continues !== undefined && <Badge>more of the result {continues}</Badge>}
        {message.retractedBy !== undefined && <Badge>retracted</Badge>}
        {row?.moot && <Badge>no effect: {row.moot}</Badge>}
        {flags.slice(0, 5).map((flag) => (
          <FlagLink key={flag.key} flag={flag} />
        ))}
        <a class="when" href={to.event(run, id)} title="Show in the timeline">
          {at !== undefined && `${moment(at)} · `}#{seq}
        </a>
      </header>
      {message.gist === null ? <i class="muted">Redacted</i> : <TurnParts run={run} id={id} parts={parts} />}
    </article>
  );
}

function Pages({ of: { page, pages } }: { of: Conversation }) {
  if (pages <= 1) return null;
  const steps = { First: 1, Earlier: Math.max(1, page - 1), Later: Math.min(pages, page + 1), Last: pages };
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">
        Page {number(page)} of {number(pages)}
      </span>
      {Object.entries(steps).map(([label, target]) => (
        <a
          key={label}
          class="button"
          href={withQuery({ page: target, event: undefined })}
          aria-disabled={target === page}
          data-top
        >
          {label}
        </a>
      ))}
    </nav>
  );
}

function Messages({ run, story, query, conversation }: Props & { conversation: Conversation }) {
  const { messages, total, agents, sought, changes } = conversation;
  const words = useMemo(() => wordsOf(query.q), [query.q]);
  useLayoutEffect(() => {
    if (!isReturning() && !query.q) document.querySelector(".message[aria-current=true]")?.scrollIntoView();
  }, [sought, query.event]);
  const choose = (agent: string) => go(withQuery({ agent, page: undefined, event: undefined }));
  const tools = (
    <>
      {agents.length > 1 && (
        <select
          aria-label="Agent"
          value={query.agent ?? ""}
          onChange={(it) => choose(it.currentTarget.value)}
        >
          <option value="">Everyone</option>
          {agents.map((agent) => (
            <option key={agent} value={agent}>
              {agent}
            </option>
          ))}
        </select>
      )}
      <Search label="Search messages" value={query.q} />
    </>
  );
  return (
    <>
      <ChangedFiles run={run} changes={changes} />
      <Card title="Conversation" note={plural(total, "message")} tools={tools} tone="conversation">
        {total === 0 && <Empty title="No message matches">A search looks in the whole text of each.</Empty>}
        <Pages of={conversation} />
        <Sought.Provider value={words}>
          {messages.map((message) => (
            <Said
              key={message.id}
              run={run}
              story={story}
              message={message}
              isSought={message.id === sought}
            />
          ))}
        </Sought.Provider>
        <Pages of={conversation} />
      </Card>
    </>
  );
}

function Reading(props: Props) {
  const { run, story, query } = props;
  const asked = { run, q: query.q, agent: query.agent, page: query.page, event: query.event };
  // A page of whole texts is large, so it is asked for again only when the run has grown.
  const load = (signal: AbortSignal) => ask<Conversation>("conversation", asked, signal);
  const answer = useAnswer("conversation", { ...asked, tip: story.tip }, { load });
  return (
    <>
      <RunHeading run={run} story={story} view="Conversation" event={query.event} />
      <Loaded answer={answer}>{(conversation) => <Messages {...props} conversation={conversation} />}</Loaded>
    </>
  );
}

export function ConversationView({ run, query }: Omit<Props, "story">) {
  return (
    <Loaded answer={useStory(run)}>{(story) => <Reading run={run} story={story} query={query} />}</Loaded>
  );
}
