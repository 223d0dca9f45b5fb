import { to } from "../../address.js";
import { number } from "../../format.js";
import type { Fleet } from "../../lists.js";
import { Card, Table } from "../../parts/layout.js";
import { Ago } from "../../parts/marks.js";

export function SetAside({ of: { total, rows } }: { of: Fleet["setAside"] }) {
  const note = (
    <>
      {total > rows.length && `The first ${rows.length} of ${number(total)}. `}
      The service named does nothing more for these runs until <code>handoff quarantine retry RUN</code>, or
      for the indexer <code>handoff index rebuild</code>.
    </>
  );
  return (
    <Card title="Runs set aside" tone="bad" note={note}>
      <Table columns={["Run", "By", "Why", "#Since"]}>
        {rows.map(({ run, service, since, why }) => (
          <tr key={`${service} ${run}`}>
            <td>
              <a href={to.run(run)}>{run}</a>
            </td>
            <td>{service}</td>
            <td>{why}</td>
            <td class="figure">
              <Ago time={since} />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
