// What handoffs cost, by model pair, interface or label.
import { type Address, go, to, withQuery } from "../address.js";
import { ALWAYS, useAnswer } from "../api.js";
import { modelName, number, percent, plural, short, sum, visible } from "../format.js";
import type { CostLine, Costs } from "../lists.js";
import { Choices } from "../parts/controls.js";
import { Filters, literally, pick } from "../parts/filters.js";
import { Card, Heading, Table, Tile } from "../parts/layout.js";
import { Badge, Status, TokenShare } from "../parts/marks.js";
import { Empty, Loaded, Notice, StillReading } from "../parts/states.js";

const FIELDS = ["label", "model", "since", "until"] as const;
const BY_LABEL = "label:";

const dollars = (usd: number): string =>
  usd > 0 && usd < 0.0001
    ? "<$0.0001"
    : `$${usd.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: usd < 1 ? 4 : 2 })}`;

function Qualified({ of: { qualified, qualifiedBy: [experiment] = [] } }: { of: CostLine }) {
  if (experiment !== undefined)
    return (
      <a class="badge good" href={to.experiment(experiment)}>
        qualified
      </a>
    );
  return qualified === false ? (
    <Badge tone="warn" tip="No experiment has succeeded with these two models and this interface">
      not qualified
    </Badge>
  ) : null;
}

function Row({ line }: { line: CostLine }) {
  const { label, fromModel, toModel, direction, interface: style, succeeded, failed, lost, unpriced } = line;
  const model = (name: string | null | undefined) => (name ? modelName(name) : "unknown");
  const ended = succeeded + failed + lost;
  return (
    <tr>
      <td>
        <span class="badges">
          {label !== undefined && <a href={to.fleet({ label: literally(label) })}>{visible(label)}</a>}
          {fromModel !== undefined && (
            <bdi title={`${fromModel} → ${toModel}`}>
              {model(fromModel)} → {model(toModel)}
            </bdi>
          )}
          {direction && <Status of={direction} />}
          {style && <Status of={style} />}
          <Qualified of={line} />
        </span>
      </td>
      <td class="figure">{number(line.handoffs)}</td>
      <td class="figure">{short(line.deliveredTokens)}</td>
      <td>
        <TokenShare of={{ delivered: line.deliveredTokens, held: line.heldTokens }} />
      </td>
      <td class="figure">{dollars(line.envelopeUsd)}</td>
      <td
        class="figure"
        title={unpriced > 0 ? `${plural(unpriced, "handoff")} with a model that has no price` : undefined}
      >
        {unpriced > 0 && "≥ "}
        {dollars(line.spentUsd)}
      </td>
      <td class="figure" title={`about ${plural(line.debtTokens, "token")}`}>
        {number(line.debtCalls)}
      </td>
      <td
        class="figure"
        title={`${number(succeeded)} succeeded, ${number(failed)} failed, ${number(lost)} lost`}
      >
        {ended > 0 ? `${percent(succeeded, ended)} of ${number(ended)}` : "–"}
      </td>
    </tr>
  );
}

function Tiles({ rows }: { rows: CostLine[] }) {
  const unqualified = rows.filter(({ qualified }) => qualified === false);
  return (
    <div class="tiles">
      <Tile label="Envelopes" value={dollars(sum(rows, (it) => it.envelopeUsd))}>
        for reading each of{" "}
        {plural(
          sum(rows, (it) => it.handoffs),
          "envelope",
        )}{" "}
        once
      </Tile>
      <Tile label="Spent by receivers" value={dollars(sum(rows, (it) => it.spentUsd))}>
        by the usage that their turns state
      </Tile>
      <Tile
        label="Handoff debt"
        value={plural(
          sum(rows, (it) => it.debtCalls),
          "call",
        )}
      >
        that a sender had made already
      </Tile>
      {rows.some(({ fromModel }) => fromModel !== undefined) && (
        <Tile
          label="Not qualified"
          value={number(unqualified.length)}
          tone={unqualified.length > 0 ? "warn" : undefined}
          href={to.experiments()}
        >
          in use, with no experiment behind them
        </Tile>
      )}
    </div>
  );
}

function Grouping({ by }: { by: string | undefined }) {
  const label = by?.startsWith(BY_LABEL) ? by.slice(BY_LABEL.length) : "";
  const apply = (event: SubmitEvent): void => {
    event.preventDefault();
    const name = `${new FormData(event.target as HTMLFormElement).get("name")}`.trim();
    go(withQuery({ by: name && BY_LABEL + name }));
  };
  return (
    <>
      <Choices
        label="Grouping"
        name="by"
        chosen={by}
        options={[
          [undefined, "Pair and interface"],
          ["pair", "Pair"],
          ["interface", "Interface"],
          ["direction", "Direction"],
        ]}
      />
      <form key={label} onSubmit={apply}>
        <input
          name="name"
          aria-label="Group by a label"
          placeholder="By a label, e.g. team"
          defaultValue={label}
          autoComplete="off"
        />
      </form>
    </>
  );
}

export function CostsView({ query }: { query: Address["query"] }) {
  const answer = useAnswer<Costs>("costs", pick(query, [...FIELDS, "by"]), ALWAYS);
  return (
    <>
      <Heading
        title="Costs"
        note="What handoffs cost, and how the work went after them."
        tools={<Grouping by={query.by} />}
      />
      <Filters fields={FIELDS} query={query} />
      <Loaded answer={answer}>
        {({ rows, reading, isWhole }) => (
          <>
            <StillReading reading={reading} />
            {!isWhole && (
              <Notice tone="warn">
                There is too much for one page, so this is only part. Narrow it by dates or a label, or run{" "}
                <code>handoff query costs</code>.
              </Notice>
            )}
            {rows.length === 0 ? (
              <Empty title="No sealed handoff matches" />
            ) : (
              <>
                <Tiles rows={rows} />
                <Card title="The dearest first">
                  <Table
                    columns={[
                      "Group",
                      "#Handoffs",
                      "#Tokens",
                      "Of all held",
                      "#Envelopes",
                      "#Spent after",
                      "#Calls repeated",
                      "#Succeeded",
                    ]}
                  >
                    {rows.map((line) => (
                      <Row
                        key={JSON.stringify([
                          line.label,
                          line.fromModel,
                          line.toModel,
                          line.direction,
                          line.interface,
                        ])}
                        line={line}
                      />
                    ))}
                  </Table>
                </Card>
              </>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
