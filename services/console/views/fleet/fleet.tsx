import { type Address, to, withQuery } from "../../address.js";
import { number, percent, plural, short, sum, visible } from "../../format.js";
import type { Fleet, RunRow } from "../../lists.js";
import { Choices, Search } from "../../parts/controls.js";
import { literally, Onward, pick, useListing } from "../../parts/filters.js";
import { Icon } from "../../parts/icon.js";
import { Card, Heading, Table, Tile } from "../../parts/layout.js";
import { Ago, Status, TokenShare } from "../../parts/marks.js";
import { Empty, Loaded, Notice, StillReading } from "../../parts/states.js";
import { Routes } from "./routes.js";
import { SetAside } from "./set-aside.js";

const [SHOWN_AGENTS, SHOWN_LABELS] = [4, 4];

function Tiles({ fleet: { runs, routes, refused, violations, lag } }: { fleet: Fleet }) {
  const [delivered, held] = [sum(routes, (it) => it.delivered), sum(routes, (it) => it.held)];
  return (
    <div class="tiles">
      <Tile
        label="Live runs"
        value={number(runs.live) + (runs.hasMoreLive ? "+" : "")}
        href={to.fleet({ show: "live" })}
      >
        of {plural(runs.total, "run")}
      </Tile>
      <Tile label="Handoffs sealed" value={number(sum(routes, (it) => it.count))}>
        {number(refused)} refused
      </Tile>
      <Tile label="Tokens delivered" value={short(delivered)}>
        {held > 0 ? `${percent(delivered, held)} of ${short(held)} held` : "none held yet"}
        {runs.imported > 0 && "; for imported runs, what the policy would have sent"}
      </Tile>
      <Tile
        label="Open violations"
        value={number(violations.open)}
        href={to.violations()}
        tone={violations.open > 0 ? "bad" : undefined}
      >
        {violations.total > 0
          ? `of ${number(violations.total)}, in ${plural(violations.runs, "run")}`
          : "none found"}
      </Tile>
      <Tile
        label="Projector lag"
        value={lag.projector === null ? "Unknown" : short(lag.projector)}
        tone={lag.projector === null ? "warn" : undefined}
      >
        {lag.projector === null ? "its store does not answer" : "records to read"}
      </Tile>
      <Tile label="Auditor lag" value={short(lag.auditor)}>
        records to sign
      </Tile>
    </div>
  );
}

function Row({ row }: { row: RunRow }) {
  return (
    <tr>
      <td class="subject">
        <a href={to.run(row.run)}>{row.run}</a>
        <bdi class="muted">{row.origin ? `${row.origin}: ${row.objective}` : row.objective}</bdi>
        {row.labels.length > 0 && (
          <span class="labels">
            {row.labels.slice(0, SHOWN_LABELS).map(([name, value]) => (
              <a
                key={name}
                class="badge"
                title={`${name}=${value}`}
                href={to.fleet({ label: `${name}=${literally(value)}` })}
              >
                {visible(`${name}=${value}`)}
              </a>
            ))}
            {row.labels.length > SHOWN_LABELS && <span class="muted">…</span>}
          </span>
        )}
      </td>
      <td>
        <Status of={row.status} />
      </td>
      <td class="agents muted" title={row.agents.join(", ")}>
        {row.agents.slice(0, SHOWN_AGENTS).join(", ")}
        {row.agents.length > SHOWN_AGENTS && ", …"}
      </td>
      <td class="figure">{number(row.events)}</td>
      <td class="figure">{number(row.handoffs)}</td>
      <td>
        <TokenShare of={row} />
      </td>
      <td class="figure">
        {row.violations > 0 ? (
          <a
            class={`badge ${row.open > 0 ? "bad" : ""}`}
            title={`${number(row.open)} open`}
            href={to.violations({ run: literally(row.run), state: "all" })}
          >
            {number(row.violations)}
          </a>
        ) : (
          <span class="muted">0</span>
        )}
      </td>
      <td class="figure">
        <Ago time={row.lastAt} />
      </td>
    </tr>
  );
}

function Chip({ names, children }: { names: string[]; children: string }) {
  const without = Object.fromEntries([...names, "after"].map((name) => [name, undefined]));
  return (
    <a class="badge info" title="Remove this filter" href={withQuery(without)}>
      {children}
      <Icon name="bad" />
    </a>
  );
}

function Runs({ fleet: { found }, query }: { fleet: Fleet; query: Address["query"] }) {
  const tools = (
    <>
      {query.label && <Chip names={["label"]}>{visible(query.label)}</Chip>}
      {query.direction && query.interface && (
        <Chip names={["direction", "interface"]}>{`${query.direction}, ${query.interface}`}</Chip>
      )}
      <Choices
        label="Which runs"
        name="show"
        chosen={query.show}
        options={[
          [undefined, "All"],
          ["live", "Live"],
          ["finished", "Finished"],
          ["violations", "With violations"],
        ]}
      />
      <Search label="Search runs" value={query.q} />
    </>
  );
  return (
    <Card title="Runs" note="the latest to begin first" tools={tools}>
      {found.rows.length === 0 ? (
        <Empty title={found.next ? "None so far" : "No run matches"}>
          A search takes a run's name, <code>label=value</code>, or whole words of objectives and agents. A{" "}
          <code>*</code> stands for any text. <a href={to.fleet()}>Show all runs</a>
        </Empty>
      ) : (
        <Table
          columns={[
            "Run",
            "Status",
            "Agents",
            "#Events",
            "#Handoffs",
            "Delivered",
            "#Violations",
            "#Last event",
          ]}
        >
          {found.rows.map((row) => (
            <Row key={row.run} row={row} />
          ))}
        </Table>
      )}
      <Onward of={found} after={query.after} />
    </Card>
  );
}

export function FleetView({ query }: { query: Address["query"] }) {
  const answer = useListing<Fleet>(
    "fleet",
    pick(query, ["q", "label", "show", "direction", "interface", "after"]),
  );
  return (
    <Loaded answer={answer}>
      {(fleet) => (
        <>
          <Heading
            title="Fleet"
            tools={
              <span class="muted" title={`Ledger ${fleet.ledger.id}`}>
                {fleet.ledger.kind === "kafka"
                  ? `Kafka, ${plural(fleet.ledger.partitions, "partition")}`
                  : "Embedded ledger"}
              </span>
            }
          />
          <StillReading reading={fleet.reading} />
          {!fleet.isWhole && (
            <Notice tone="info">The figures cover only the newest of this token's runs.</Notice>
          )}
          <Tiles fleet={fleet} />
          {fleet.setAside.total > 0 && <SetAside of={fleet.setAside} />}
          {fleet.runs.total === 0 && !fleet.reading ? (
            <Empty title="No runs yet">
              Log one with the library, <code>handoff publish FILE</code> or <code>handoff import FILE</code>.
              It will appear here as it happens.
            </Empty>
          ) : (
            <>
              {fleet.routes.length > 0 && <Routes routes={fleet.routes} query={query} />}
              <Runs fleet={fleet} query={query} />
            </>
          )}
        </>
      )}
    </Loaded>
  );
}
