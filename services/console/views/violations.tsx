import { type Address, to, withQuery } from "../address.js";
import { number, plural, sum, visible } from "../format.js";
import type { ViolationGroup, Violations } from "../lists.js";
import { Choices, Search } from "../parts/controls.js";
import { Filters, literally, NoMatch, Onward, pick, useListing } from "../parts/filters.js";
import { Card, Heading, Table } from "../parts/layout.js";
import { Ago, FlagLink } from "../parts/marks.js";
import { Empty, Loaded, Notice, StillReading } from "../parts/states.js";
import { STATES, State, Triage } from "../parts/triage.js";

const FIELDS = ["code", "actor", "resource", "label", "assignee", "since", "until"] as const;
/** A link may bring the others. */
const FILTERS = [...FIELDS, "run", "model", "action", "q"];

type Chosen = Address["query"];

const these = (count: number): string =>
  count === 1 ? "this violation" : `these ${number(count)} violations`;

function Group({
  group: { code, actor, resource, state, count },
  filter,
}: {
  group: ViolationGroup;
  filter: Chosen;
}) {
  const narrowed = {
    code,
    actor: literally(actor ?? ""),
    resource: literally(resource ?? ""),
    state,
    after: undefined,
  };
  return (
    <article class="waiting-row group">
      <h3>
        <a href={withQuery(narrowed)}>
          {number(count)} × {code}
        </a>
        {actor !== null && <span class="muted"> by </span>}
        <bdi>{visible(actor ?? "")}</bdi>
        {resource !== null && <span class="muted"> on </span>}
        <code>{visible(resource ?? "")}</code> <State of={{ state }} />
      </h3>
      <Triage
        about={{ filter: { ...filter, state }, group: [code, actor, resource] }}
        what={these(count)}
        state={state}
      />
    </article>
  );
}

function List({
  found,
  isFiltered,
  noun,
}: {
  found: Violations["found"];
  isFiltered: boolean;
  noun: string;
}) {
  if (found.rows.length === 0 && (isFiltered || found.next))
    return <NoMatch of={found} title={`No ${noun} matches`} home={to.violations({ state: "all" })} />;
  if (found.rows.length === 0)
    return <Empty title={`No ${noun} so far`}>Each appears here as soon as its event is logged.</Empty>;
  return (
    <Table columns={["Rule", "What happened", "State", "Run", "#When"]}>
      {found.rows.map((flag) => (
        <tr key={flag.key}>
          <td>
            <FlagLink flag={flag} />
          </td>
          <td class="prose">{flag.message}</td>
          <td class="agents">
            <State of={flag} /> <bdi class="muted">{flag.assignee}</bdi>
          </td>
          <td class="agents">{flag.run === null ? "–" : <a href={to.run(flag.run)}>{flag.run}</a>}</td>
          <td class="figure">
            <Ago time={flag.loggedAt} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Grouped({
  violations: { codes, groups, isWhole },
  filter,
}: {
  violations: Violations;
  filter: Chosen;
}) {
  const total = sum(codes, ({ count }) => count);
  const rest = total - sum(groups, ({ count }) => count);
  if (groups.length === 0) return null;
  return (
    <>
      {!isWhole && (
        <Notice tone="info">These counts cover only the newest violations. Narrow the filter for all.</Notice>
      )}
      <nav class="badges" aria-label="Rules">
        {codes.map(({ code, count }) => (
          <a
            key={code}
            class="button"
            aria-current={code === filter.code}
            href={withQuery({ code: code === filter.code ? undefined : code, after: undefined })}
          >
            {code} <span class="muted">{number(count)}</span>
          </a>
        ))}
      </nav>
      <Card
        title="Groups"
        note={`by rule, actor and resource${rest > 0 ? `; ${plural(rest, "more violation")} in smaller groups` : ""}`}
      >
        {groups.map((group) => (
          <Group
            key={JSON.stringify([group.code, group.actor, group.resource, group.state])}
            group={group}
            filter={filter}
          />
        ))}
        {groups.length > 1 && isWhole && (
          <article class="waiting-row group">
            <h3>All {number(total)} that match</h3>
            <Triage about={{ filter }} what={these(total)} state={filter.state} />
          </article>
        )}
      </Card>
    </>
  );
}

export function ViolationsView({ query }: { query: Address["query"] }) {
  const { state: shown = "open", after } = query;
  const isAdvisories = shown === "advisories";
  const chosen = pick(query, FILTERS);
  const filter = { ...chosen, ...(!isAdvisories && shown !== "all" && { state: shown }) };
  const answer = useListing<Violations>("violations", {
    ...filter,
    after,
    kind: isAdvisories ? shown : undefined,
  });
  const states = answer.value?.states;
  const options = Object.entries(STATES).flatMap(([state, [label]]): [string, string][] => {
    const count = states?.[state as keyof typeof STATES];
    return state === "erased" && !count
      ? []
      : [[state, count === undefined ? label : `${label} ${number(count)}`]];
  });
  const isFiltered =
    Object.keys(chosen).length > 0 || (!isAdvisories && sum(Object.values(states ?? {}), Number) > 0);
  return (
    <>
      <Heading
        title="Violations"
        note={
          isAdvisories
            ? "An advisory is a guess, not a broken rule."
            : "Events that broke a rule, and what people have said of them."
        }
        tools={
          <Choices
            label="Which violations"
            name="state"
            chosen={shown}
            options={[...options, ["all", "All"], ["advisories", "Advisories"]]}
          />
        }
      />
      <Filters
        fields={[...FIELDS, ...(["run", "model", "action"] as const).filter((it) => query[it])]}
        query={query}
      />
      <Loaded answer={answer}>
        {(violations) => (
          <>
            <StillReading reading={violations.reading} />
            {!isAdvisories && !after && <Grouped violations={violations} filter={filter} />}
            <Card title="Newest first" tools={<Search label="Search violations" value={query.q} />}>
              <List
                found={violations.found}
                isFiltered={isFiltered}
                noun={isAdvisories ? "advisory" : shown === "all" ? "violation" : `${shown} violation`}
              />
              <Onward of={violations.found} after={after} />
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}
