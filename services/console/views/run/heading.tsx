// What stands above both a run's timeline and its conversation.
import { go, to } from "../../address.js";
import { duration, number, percent, plural, sum } from "../../format.js";
import { useKeys } from "../../parts/keys.js";
import { Heading } from "../../parts/layout.js";
import { Badge, Status } from "../../parts/marks.js";
import type { Story } from "./story.js";

function Totals({ story: { events, handoffs, flags, span, imported } }: { story: Story }) {
  const seals = handoffs.flatMap(({ seal }) => seal ?? []);
  const share = percent(
    sum(seals, (it) => it.delivered),
    sum(seals, (it) => it.held),
  );
  const totals = [
    ["Events", number(events.length)],
    ["Handoffs", number(handoffs.length)],
    [imported ? "Tokens it would have sent" : "Tokens delivered", seals.length > 0 ? share : "–"],
    ["Violations", number(flags.filter(({ family }) => family !== "advisory").length)],
    ["Duration", span && span[1] > span[0] ? duration(span[1] - span[0]) : "–"],
  ];
  return (
    <dl class="totals">
      {totals.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface Props {
  run: string;
  story: Story;
  view: "Timeline" | "Conversation";
  /** The event that the other view should open at. */
  event: string | undefined;
}

export function RunHeading({ run, story, view, event }: Props) {
  const views = { Timeline: to.event(run, event), Conversation: to.conversation(run, event) };
  useKeys({ c: () => go(view === "Timeline" ? views.Conversation : views.Timeline) });
  const { approvals, work } = story.waiting;
  const badges = (
    <>
      <Status of={story.status} />
      {approvals > 0 && (
        <a class="badge warn" href={to.approvals({ run })}>
          {plural(approvals, "request")} for approval
        </a>
      )}
      {work > 0 && (
        <a class="badge info" href={to.work({ run })}>
          open work: {number(work)}
        </a>
      )}
    </>
  );
  return (
    <div class="run-heading">
      <Heading
        title={run}
        trail={[["Fleet", to.fleet()]]}
        badges={badges}
        note={story.objective ?? "The start of this run is not in the log."}
        tools={<Totals story={story} />}
      />
      <div class="views">
        <nav class="choices" aria-label="Views of the run">
          {Object.entries(views).map(([name, href]) => (
            <a key={name} href={href} aria-current={name === view}>
              {name}
            </a>
          ))}
        </nav>
        {Object.entries(story.labels).map(([name, value]) => (
          <Badge key={name}>
            <span class="clipped" title={value}>
              {name}: {value}
            </span>
          </Badge>
        ))}
      </div>
    </div>
  );
}
