import { to } from "../../address.js";
import type { ExperimentDetail, ExperimentReport } from "../../answers.js";
import { ALWAYS, useAnswer } from "../../api.js";
import { plural } from "../../format.js";
import { literally } from "../../parts/filters.js";
import { Icon } from "../../parts/icon.js";
import { Card, Heading, Table } from "../../parts/layout.js";
import { Status } from "../../parts/marks.js";
import { Empty, Loaded } from "../../parts/states.js";
import { Working } from "./experiments.js";
import { CostPlot } from "./plot.js";

function Section({
  section: { title, plot, tables, unmeasured },
}: {
  section: ExperimentReport["sections"][number];
}) {
  return (
    <Card title={title}>
      {plot && <CostPlot plot={plot} />}
      {tables.map(({ title: name, head, rows }) => (
        <section key={name}>
          <h3 class="subheading">{name}</h3>
          <Table columns={head.map((column, index) => (index > 0 ? `#${column}` : column))}>
            {rows.map(([arm, ...cells]) => (
              <tr key={arm}>
                <th scope="row">{arm}</th>
                {cells.map((cell, index) => (
                  <td key={index} class="figure">
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </Table>
        </section>
      ))}
      {unmeasured.length > 0 && <p class="body muted">Not measured: {unmeasured.join(", ")}.</p>}
    </Card>
  );
}

function Report({ report: { verdicts, policy, remarks, method, sections } }: { report: ExperimentReport }) {
  return (
    <>
      <div class="columns">
        <Card title="Verdicts">
          {verdicts.map(({ arm, verdict, reasons }) => (
            <div key={arm} class="entry">
              <span class="badges">
                <strong>{arm}</strong>
                <Status of={verdict} />
              </span>
              <span class="muted">{reasons.join(" ")}</span>
            </div>
          ))}
        </Card>
        <Card title="How it was run">
          <ul class="body checks">
            {[...remarks, method].map((remark) => (
              <li key={remark}>
                <Icon name="plain" />
                <span>{remark}</span>
              </li>
            ))}
          </ul>
        </Card>
      </div>
      {sections.map((section) => (
        <Section key={section.title} section={section} />
      ))}
      {policy && (
        <Card title="Rule to adopt" note="never applied for you">
          <div class="body">
            <pre>{policy}</pre>
          </div>
        </Card>
      )}
    </>
  );
}

export function ExperimentView({ name }: { name: string }) {
  const answer = useAnswer<ExperimentDetail>("experiment", { name }, ALWAYS);
  return (
    <Loaded answer={answer}>
      {({ working, row, report }) => (
        <>
          <Heading
            title={name}
            trail={[["Experiments", to.experiments()]]}
            badges={row?.verdict && <Status of={row.verdict} />}
            tools={
              row && (
                <a class="button" href={to.fleet({ label: `experiment=${literally(name)}` })}>
                  Show its {plural(row.runs, "run")}
                </a>
              )
            }
          />
          {working && <Working />}
          {report && <Report report={report} />}
          {row && !report && (
            <Empty title="No plan is declared">
              Only a plan says which arms are the baselines and the control.{" "}
              <code>handoff qualify --help</code> says how to declare one.
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
