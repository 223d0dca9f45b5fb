import { to } from "../../address.js";
import type { Experiments } from "../../answers.js";
import { ALWAYS, useAnswer } from "../../api.js";
import { number } from "../../format.js";
import { Card, Heading, Table } from "../../parts/layout.js";
import { Ago, Status } from "../../parts/marks.js";
import { Empty, Loaded, Notice } from "../../parts/states.js";

export function Working() {
  return <Notice tone="info">The figures are being worked out from the latest runs.</Notice>;
}

export function ExperimentsView() {
  const answer = useAnswer<Experiments>("experiments", {}, ALWAYS);
  return (
    <Loaded answer={answer}>
      {({ rows, working }) => (
        <>
          <Heading
            title="Experiments"
            note="Which envelope works for a pair of models, measured on your own tasks."
          />
          {working && <Working />}
          {rows.length === 0 && !working && (
            <Empty title="No experiments yet">
              Declare a plan, and label its runs with <code>experiment</code>, <code>arm</code> and{" "}
              <code>task</code>. <code>handoff qualify --help</code> says how, and{" "}
              <code>handoff demo --experiment</code> shows one with made-up results.
            </Empty>
          )}
          {rows.length > 0 && (
            <Card title="Latest declared first" note={number(rows.length)}>
              <Table columns={["Experiment", "Verdict", "#Runs", "#Declared"]}>
                {rows.map(({ experiment, verdict, runs, declaredAt }) => (
                  <tr key={experiment}>
                    <td class="subject">
                      <a href={to.experiment(experiment)}>{experiment}</a>
                    </td>
                    <td>
                      <Status of={verdict ?? "no plan"} />
                    </td>
                    <td class="figure">{number(runs)}</td>
                    <td class="figure">
                      <Ago time={declaredAt ?? undefined} />
                    </td>
                  </tr>
                ))}
              </Table>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
