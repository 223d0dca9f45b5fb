// Small things that stand in a line of text.
import type { ComponentChildren } from "preact";
import { to } from "../address.js";
import type { Arrow, FlagRow, Line, Mention, Standing, Tokens, ToolUse } from "../answers.js";
import { ago, moment, number, percent, plural, visible } from "../format.js";
import { DIRECTIONS, TIPS } from "../terms.js";
import { Icon } from "./icon.js";

const TONES = new Map(
  Object.entries({
    good: "success accepted pass verified",
    bad: "failure refused expired block disputed",
    warn: "declined cancelled review inconclusive superseded",
    info: "live offered requested",
    escalation: "escalation",
    downshift: "downshift",
    lateral: "lateral",
  }).flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone] as const)),
);

interface BadgeProps {
  tone?: string | undefined;
  tip?: string | undefined;
  children: ComponentChildren;
}

export function Badge({ tone = "", tip, children }: BadgeProps) {
  return (
    <span class={`badge ${tone}`} title={tip}>
      {children}
    </span>
  );
}

/** One of the ledger's own words for a state, a verdict or a direction. */
export function Status({ of }: { of: string }) {
  return (
    <Badge tone={TONES.get(of)} tip={TIPS.get(of)}>
      {of}
    </Badge>
  );
}

/** The direction is the seal's. A request that claims one is shown as a claim, where the seal does not bear it out. */
export function ArrowBadges({ arrow: { shape, seal, state } }: { arrow: Arrow }) {
  return (
    <>
      {seal && seal.direction !== "unknown" && <Status of={seal.direction} />}
      {!(shape in DIRECTIONS) && <Status of={shape} />}
      {shape in DIRECTIONS && shape !== seal?.direction && <Badge>asked as {shape}</Badge>}
      {seal && <Status of={seal.interface} />}
      {state !== "accepted" && <Status of={state} />}
    </>
  );
}

export const toneOf = ({ family }: FlagRow) => (family === "advisory" ? "warn" : "bad");

export function FlagLink({ flag }: { flag: FlagRow }) {
  return (
    <a class={`badge ${toneOf(flag)}`} href={to.violation(flag.key)}>
      <Icon name="warn" />
      {flag.code}
    </a>
  );
}

export function Kind({ of }: { of: string }) {
  return (
    <span class="kind" data-type={of}>
      {of.replace(/^handoff\./, "").replace(".", " ")}
    </span>
  );
}

export function Gist({ of: { gist } }: { of: Mention }) {
  return gist === null ? <i class="gist muted">Redacted</i> : <bdi class="gist">{gist}</bdi>;
}

function Use({ of: { kind, tool, gist, text, isError } }: { of: ToolUse }) {
  return (
    <>
      {isError && <Badge tone="bad">error</Badge>}
      <span class={`gist use ${kind}`}>
        <bdi class="tool">{tool === undefined ? "unknown call" : visible(tool)}</bdi> <bdi>{gist}</bdi>
      </span>
      {text && <bdi class="gist output muted">→ {visible(text)}</bdi>}
    </>
  );
}

/** What an event says, and then each call that it makes or answers. */
export function LineText({ of: line }: { of: Line }) {
  const { uses = [], more } = line;
  return (
    <>
      {line.gist !== "" && <Gist of={line} />}
      {uses.map((use, index) => (
        <Use key={index} of={use} />
      ))}
      {more && (
        <Badge tone={more.errors > 0 ? "bad" : ""}>
          +{more.count}
          {more.errors > 0 && `, ${plural(more.errors, "error")}`}
        </Badge>
      )}
    </>
  );
}

export function Id({ of }: { of: string }) {
  return (
    <code class="id" title={of}>
      {visible(of)}
    </code>
  );
}

/** It is in the policy, so there is no event to link to. */
export function StandingLine({ of: { id, type, text } }: { of: Standing }) {
  return (
    <div class="line">
      <Kind of={type} />
      <Id of={id} />
      <bdi class="gist">{visible(text)}</bdi>
      <Badge>standing</Badge>
      <span class="by">policy</span>
    </div>
  );
}

export function EventLink({ run, event }: { run: string; event: Mention }) {
  return (
    <a class="line" href={to.event(run, event.id)}>
      <Kind of={event.type} />
      <Id of={event.id} />
      <Gist of={event} />
      <bdi class="by">{event.actor}</bdi>
    </a>
  );
}

export function Bar({ part, all }: { part: number; all: number }) {
  return (
    <span class="bar">
      <span style={{ width: `${all > 0 ? (100 * part) / all : 0}%` }} />
    </span>
  );
}

export function TokenShare({ of: { delivered, held } }: { of: Tokens }) {
  if (held === 0) return <span class="muted">–</span>;
  return (
    <span class="share" title={`${number(delivered)} of ${number(held)} tokens`}>
      <Bar part={delivered} all={held} />
      {percent(delivered, held)}
    </span>
  );
}

export function Ago({ time }: { time: number | string | undefined }) {
  if (time === undefined) return <span class="muted">–</span>;
  const date = new Date(time);
  return (
    <time class="muted" dateTime={date.toISOString()} title={moment(time)}>
      {ago(date.getTime())}
    </time>
  );
}
