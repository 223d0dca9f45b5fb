import { type Address, to, withQuery } from "../address.js";
import type { Violations } from "../answers.js";
import { ALWAYS, useAnswer } from "../api.js";
import { number } from "../format.js";
import { Pager, Search } from "../parts/controls.js";
import { Card, Heading, Table } from "../parts/layout.js";
import { Ago, FlagLink } from "../parts/marks.js";
import { Empty, Loaded } from "../parts/states.js";

function List({ violations: { found }, filtered }: { violations: Violations; filtered: boolean }) {
  if (found.total === 0 && filtered)
    return (
      <Empty title="No violation matches">
        <a href={to.violations()}>Show all violations</a>
      </Empty>
    );
  if (found.total === 0)
    return (
      <Empty title="No violations published">
        They come from the auditor, which <code>handoff serve</code> runs. The <a href={to.fleet()}>fleet</a>{" "}
        shows how far behind it is.
      </Empty>
    );
  return (
    <Table columns={["Rule", "What happened", "Run", "#When"]}>
      {found.rows.map((flag) => (
        <tr key={flag.key}>
          <td>
            <FlagLink flag={flag} />
          </td>
          <td class="prose">{flag.message}</td>
          <td class="agents">{flag.run === null ? "–" : <a href={to.run(flag.run)}>{flag.run}</a>}</td>
          <td class="figure">
            <Ago time={flag.loggedAt} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function ViolationsView({ query: { q, code, page } }: { query: Address["query"] }) {
  const answer = useAnswer<Violations>("violations", { q, code, page }, ALWAYS);
  return (
    <Loaded answer={answer}>
      {(violations) => (
        <>
          <Heading title="Violations" note="Events that broke a rule, as the auditor published them." />
          <nav class="badges" aria-label="Rules">
            {violations.codes.map((it) => (
              <a
                key={it.code}
                class="button"
                aria-current={it.code === code}
                href={withQuery({ code: it.code === code ? undefined : it.code, page: undefined })}
              >
                {it.code} <span class="muted">{number(it.count)}</span>
              </a>
            ))}
          </nav>
          <Card
            title="Newest first"
            note={number(violations.found.total)}
            tools={<Search label="Search violations" value={q} />}
          >
            <List violations={violations} filtered={Boolean(q || code)} />
            <Pager of={violations.found} />
          </Card>
        </>
      )}
    </Loaded>
  );
}
