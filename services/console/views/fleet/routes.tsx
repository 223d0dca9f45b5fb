// Sealed handoffs by direction and interface. Each cell filters the runs.
import type { Direction, Interface } from "../../../ledger/fields.js";
import { type Address, withQuery } from "../../address.js";
import { number, plural, short, sum } from "../../format.js";
import type { Fleet } from "../../lists.js";
import { Card, Table } from "../../parts/layout.js";
import { Status, TokenShare } from "../../parts/marks.js";

const DIRECTIONS: Direction[] = ["escalation", "downshift", "lateral", "unknown"];
const INTERFACES: Interface[] = ["raw", "compact-pre", "compact-suf", "typed", "observed", "traj-drop"];

export function Routes({ routes, query }: { routes: Fleet["routes"]; query: Address["query"] }) {
  const most = Math.max(...routes.map(({ count }) => count));
  const cell = (direction: Direction, style: Interface) => {
    const count = routes.find((it) => it.direction === direction && it.interface === style)?.count;
    if (!count) return <span class="muted">·</span>;
    return (
      <a
        href={withQuery({ direction, interface: style, after: undefined })}
        aria-label={`${plural(count, "handoff")}: ${direction}, ${style}`}
        aria-current={query.direction === direction && query.interface === style}
        style={{ "--heat": `${8 + (26 * count) / most}%` }}
      >
        {number(count)}
      </a>
    );
  };
  return (
    <Card title="Handoffs" note="by direction and interface" tone="routes">
      <Table columns={["Direction", ...INTERFACES, "#Tokens delivered", "#Of all held", "Share"]}>
        {DIRECTIONS.map((direction) => {
          const own = routes.filter((it) => it.direction === direction);
          const tokens = { delivered: sum(own, (it) => it.delivered), held: sum(own, (it) => it.held) };
          return (
            own.length > 0 && (
              <tr key={direction}>
                <th scope="row">
                  <Status of={direction} />
                </th>
                {INTERFACES.map((style) => (
                  <td key={style} class="heat">
                    {cell(direction, style)}
                  </td>
                ))}
                <td class="figure">{short(tokens.delivered)}</td>
                <td class="figure">{short(tokens.held)}</td>
                <td>
                  <TokenShare of={tokens} />
                </td>
              </tr>
            )
          );
        })}
      </Table>
    </Card>
  );
}
