// Two events under one id, side by side.
import type { JsonObject } from "../../ledger/format/canonical.js";
import type { ViolationDetail } from "../answers.js";
import { exact, moment } from "../format.js";
import { Card } from "../parts/layout.js";
import { LongText } from "../parts/long-text.js";
import { Badge } from "../parts/marks.js";

/** They are alike by definition, or differ in any two records. */
const UNCOMPARED = ["run", "id", "seq", "loggedAt", "salt", "signature"];

function textOf(event: JsonObject, field: string): string | undefined {
  const value = event[field];
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

export function Conflict({ first, second }: NonNullable<ViolationDetail["conflict"]>) {
  if (!second)
    return (
      <Card title="Both events">
        <p class="body muted">That id is redacted, which covers the text of both.</p>
      </Card>
    );
  const fields = Object.keys({ ...first, ...second }).filter((field) => !UNCOMPARED.includes(field));
  return (
    <Card title="Both events" note="the first stands, and the second has no effect">
      <table class="sides">
        <thead>
          <tr>
            <th scope="col">Field</th>
            <th scope="col">First, logged {moment(`${first.loggedAt}`)}</th>
            <th scope="col">Second, logged {moment(`${second.loggedAt}`)}</th>
          </tr>
        </thead>
        <tbody>
          {fields.map((field) => {
            const texts = [first, second].map((event) => textOf(event, field));
            return (
              <tr key={field}>
                <th scope="row">
                  {field} {texts[0] !== texts[1] && <Badge tone="warn">differs</Badge>}
                </th>
                {texts.map((text, side) => (
                  <td key={side}>
                    {text === undefined ? (
                      <i class="muted">Absent</i>
                    ) : (
                      <LongText name={`${field} ${side}`} text={exact(text)} />
                    )}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </Card>
  );
}
