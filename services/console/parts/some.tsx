import type { ComponentChild } from "preact";
import { number } from "../format.js";
import { useKept } from "../place.js";

const MORE = 200;

interface Props<Row> {
  of: Row[];
  first: number;
  /** Tells it from the page's other lists, so that Back can show as much of it again. */
  name: string;
  children(row: Row): ComponentChild;
}

/** The start of a list that may be very long, and a button for more. */
export function Some<Row>({ of: rows, first, name, children }: Props<Row>) {
  const [added, setAdded] = useKept(`list ${name}`, 0);
  const shown = first + added;
  const left = rows.length - shown;
  return (
    <>
      {rows.slice(0, shown).map((row) => children(row))}
      {left > 0 && (
        <button type="button" class="more" onClick={() => setAdded(added + MORE)}>
          {left > MORE ? `Show ${MORE} more of ${number(left)}` : `Show ${left} more`}
        </button>
      )}
    </>
  );
}
