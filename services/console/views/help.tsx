import { Card, Facts, Heading } from "../parts/layout.js";
import { Keys, Marks } from "../parts/legend.js";
import { BASICS, DIRECTIONS, HANDOFF_STATES, INTERFACES, REASONS, RUN_STATES, SHAPES } from "../terms.js";

const PROOFS = {
  Verified: "The envelope agrees with the log, breaks no rule, and is under a signed checkpoint",
  Sealed: "Nothing is wrong so far, but it is not yet audited or signed",
  Disputed: "The audit found a violation in the handoff",
  Failed: "The seal does not match the log, or history was rewritten",
};

function Terms({ title, note, of }: { title: string; note?: string; of: Record<string, string> }) {
  return (
    <Card title={title} note={note}>
      <div class="body">
        <Facts of={Object.entries(of)} />
      </div>
    </Card>
  );
}

export function HelpView() {
  return (
    <>
      <Heading title="Help" note="What the marks, the terms and the keys mean." />
      <div class="columns loose help">
        <div class="stack">
          <Terms title="Terms" of={BASICS} />
          <Terms title="States of a run" of={RUN_STATES} />
          <Terms title="States of a handoff" of={HANDOFF_STATES} />
          <Terms title="Proofs" of={PROOFS} />
        </div>
        <div class="stack">
          <Card title="Marks" note="each on its agent's lane">
            <Marks />
          </Card>
          <Card title="Keys">
            <Keys />
          </Card>
          <Terms title="Directions" note="as sealed, by the two models" of={DIRECTIONS} />
          <Terms title="Shapes" note="as the sender asked" of={SHAPES} />
          <Terms title="Interfaces" of={INTERFACES} />
          <Terms title="Why an item is withheld" of={REASONS} />
        </div>
      </div>
    </>
  );
}
