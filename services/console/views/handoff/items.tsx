// What crossed, beside what did not and why.
import type { ComponentChildren } from "preact";
import { to } from "../../address.js";
import type { HandoffDetail, Item } from "../../answers.js";
import { number, plural, sum } from "../../format.js";
import { Search } from "../../parts/controls.js";
import { EventFields } from "../../parts/event-fields.js";
import { Card } from "../../parts/layout.js";
import { Badge, Id, Kind, LineText, StandingLine } from "../../parts/marks.js";
import { useMatches, wordsOf } from "../../parts/matches.js";
import { Some } from "../../parts/some.js";
import { Loaded } from "../../parts/states.js";
import { useKept } from "../../place.js";
import { REASONS } from "../../terms.js";

const FIRST = 30;

interface Props {
  run: string;
  detail: HandoffDetail;
  /** The same, with only the items that a search found. */
  found: Pick<HandoffDetail, "delivered" | "withheld" | "standing">;
}

const counted = (shown: number, all: number): string =>
  `${shown < all ? `${number(shown)} of ` : ""}${plural(all, "item")}`;

function ItemLine({ run, item, children }: { run: string; item: Item; children?: ComponentChildren }) {
  const [open, setOpen] = useKept(`item ${item.id}`, false);
  return (
    <details class="item" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="line">
        <Kind of={item.type} />
        <Id of={item.id} />
        <LineText of={item} />
        {item.provenance && <Badge>{item.provenance}</Badge>}
        {children}
        <bdi class="by">{item.actor}</bdi>
      </summary>
      {open && (
        <div class="body">
          <EventFields run={run} id={item.id} redacted={item.gist === null} />
          <p class="muted">
            <code>{item.id}</code>, about {plural(item.tokens, "token")}.{" "}
            <a href={to.event(run, item.id)}>Show in the run</a>
          </p>
        </div>
      )}
    </details>
  );
}

function Delivered({ run, detail, found: { delivered, standing } }: Props) {
  const { imported } = detail;
  const count = detail.delivered.length + detail.standing.length;
  return (
    <Card
      title={imported ? "Would have sent" : "Delivered"}
      note={counted(delivered.length + standing.length, count)}
      tone="delivered"
    >
      {count === 0 && <p class="body muted">Only the objective{imported ? "" : " was delivered"}.</p>}
      {standing.map((it) => (
        <StandingLine key={it.id} of={it} />
      ))}
      <Some of={delivered} first={FIRST} name="delivered">
        {(item) => (
          <ItemLine key={item.id} run={run} item={item}>
            {item.note && <Badge tone="warn">{item.note}</Badge>}
          </ItemLine>
        )}
      </Some>
    </Card>
  );
}

function Withheld({ run, detail, found: { withheld } }: Props) {
  const { imported } = detail;
  const reasons = [...new Set(withheld.map(({ reason }) => reason))];
  return (
    <Card
      title={imported ? "Would have withheld" : "Withheld"}
      note={counted(withheld.length, detail.withheld.length)}
      tone="withheld"
    >
      {detail.withheld.length === 0 && <p class="body muted">Nothing{imported ? "" : " was withheld"}.</p>}
      {reasons.map((reason) => {
        const items = withheld.filter((item) => item.reason === reason);
        return (
          <section key={reason} aria-label={`Withheld as ${reason}`}>
            <h3 class="reason">
              <Badge tone="warn">{reason}</Badge>
              <span class="gist">{REASONS[reason]}</span>
              <span class="by">{number(sum(items, (it) => it.tokens))} tokens</span>
            </h3>
            <Some of={items} first={FIRST} name={reason}>
              {(item) => <ItemLine key={item.id} run={run} item={item} />}
            </Some>
          </section>
        );
      })}
    </Card>
  );
}

export function Items({ run, detail, q }: Omit<Props, "found"> & { q: string | undefined }) {
  const { value, failure } = useMatches(run, q);
  const words = wordsOf(q);
  return (
    <>
      <div class="tools">
        <Search label="Search items" value={q} />
      </div>
      {/* The page itself says when the gateway is away. */}
      <Loaded answer={{ value, failure: value ? undefined : failure }}>
        {(matches) => {
          const found = {
            delivered: detail.delivered.filter(({ seq }) => matches(seq)),
            withheld: detail.withheld.filter(({ seq }) => matches(seq)),
            standing: detail.standing.filter(({ id, type, text }) =>
              words.every((word) => `${id} ${type} ${text}`.toLowerCase().includes(word)),
            ),
          };
          return (
            <div class="columns">
              <Delivered run={run} detail={detail} found={found} />
              <Withheld run={run} detail={detail} found={found} />
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
