import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import { number } from "../format.js";

const MORE = 200;

interface Props<Row> {
  of: Row[];
  first: number;
  children(row: Row): ComponentChild;
}

/** The start of a list that may be very long, and a button for more. */
export function Some<Row>({ of: rows, first, children }: Props<Row>) {
  const [shown, setShown] = useState(first);
  const left = rows.length - shown;
  return (
    <>
      {rows.slice(0, shown).map((row) => children(row))}
      {left > 0 && (
        <button type="button" class="more" onClick={() => setShown(shown + MORE)}>
          {left > MORE ? `Show ${MORE} more of ${number(left)}` : `Show ${left} more`}
        </button>
      )}
    </>
  );
}
