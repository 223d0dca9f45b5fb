import { type Address, to } from "../../address.js";
import type { DraftDetail } from "../../answers.js";
import { ALWAYS, useAnswer } from "../../api.js";
import { number } from "../../format.js";
import type { DraftRow, Drafts } from "../../lists.js";
import { Search } from "../../parts/controls.js";
import { Onward, useListing } from "../../parts/filters.js";
import { Card, Heading, Table } from "../../parts/layout.js";
import { Ago, Status } from "../../parts/marks.js";
import { Empty, Loaded, StillReading } from "../../parts/states.js";

/** Each row asks for its own check, so that a long draft holds up no other. */
function Row({ row: { run, id, actor, at } }: { row: DraftRow }) {
  const { value, failure } = useAnswer<DraftDetail>("draft", { run, draft: id }, ALWAYS);
  const flagged = value?.sentences.filter(({ flags }) => flags.length > 0).length ?? 0;
  return (
    <tr>
      <td class="subject">
        <a href={to.draft(run, id)}>{id}</a>
        <bdi class="muted">{value?.subject.gist ?? failure?.message ?? "Checking…"}</bdi>
      </td>
      <td>{value && <Status of={value.verdict} />}</td>
      <td class="figure">{value && `${number(flagged)} of ${number(value.sentences.length)}`}</td>
      <td class="agents">
        <a href={to.run(run)}>{run}</a>
      </td>
      <td class="agents muted">{actor}</td>
      <td class="figure">
        <Ago time={at} />
      </td>
    </tr>
  );
}

export function DraftsView({ query: { q, after } }: { query: Address["query"] }) {
  const answer = useListing<Drafts>("drafts", { q, after });
  return (
    <Loaded answer={answer}>
      {({ found, reading }) => (
        <>
          <Heading
            title="Drafts"
            note="Each sentence that claims something, held against its run's findings."
          />
          <StillReading reading={reading} />
          <Card title="Newest first" tools={<Search label="Search drafts" value={q} />}>
            {found.rows.length > 0 ? (
              <Table columns={["Draft", "Verdict", "#Claims flagged", "Run", "Writer", "#When"]}>
                {found.rows.map((row) => (
                  <Row key={to.draft(row.run, row.id)} row={row} />
                ))}
              </Table>
            ) : q ? (
              <Empty title="No draft matches">A search looks for whole words in ids, runs and writers.</Empty>
            ) : (
              <Empty title="No drafts yet">
                Log a <code>draft</code> event in a run that has findings, and its check appears here.
              </Empty>
            )}
            <Onward of={found} after={after} />
          </Card>
        </>
      )}
    </Loaded>
  );
}
