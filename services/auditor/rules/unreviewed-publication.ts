import type { Entry } from "../../ledger/entry.js";
import type { EventOf } from "../../ledger/events.js";
import { ownerOf } from "../../ledger/handoffs.js";
import { names, quote } from "../../ledger/names.js";
import type { Review } from "../../ledger/reviews.js";
import type { Run } from "../../ledger/run.js";
import type { Charge } from "../../ledger/violation.js";

const isPersonsApproval = ({ outcome, entry }: Review): boolean => outcome === "passing" && entry.byPerson;

/** Structure cannot show which findings a draft uses, so it rests on all that its drafter or a reviewer had. */
function awaitingPerson(run: Run, draft: Entry, reviews: Review[], now: number): Entry | undefined {
  const checked = new Set(reviews.flatMap(({ findings }) => findings));
  const wasGiven = run.reviews.givenTo(draft.actor, draft.seq);
  // Where the drafter got its material outside the ledger, any finding that it may read may be in it.
  const hadEnvelope = run.handoffs
    .standingBefore(draft.seq)
    .some((handoff) => names(ownerOf(handoff, draft.seq), draft.actor));
  const restricted = run.restrictions.for(draft.actor);
  const isSource = (finding: Entry): boolean =>
    finding.seq < draft.seq &&
    !finding.successors?.some(({ seq }) => seq < draft.seq) &&
    (hadEnvelope ? wasGiven(finding) : !restricted.has(finding));
  return run.reviews.needingPerson.find(
    (finding) =>
      (checked.has(finding) || isSource(finding)) &&
      !run.reviews.latestVerdicts(finding, now).some(isPersonsApproval),
  );
}

export function unreviewedPublication(
  run: Run,
  entry: Entry,
  event: EventOf<"publication">,
): Charge | undefined {
  const charge = (why: string, ...ids: string[]): Charge => ({
    code: "unreviewed-publication",
    message: `${quote(event.actor)} published ${quote(event.draft)}, ${why}.`,
    related: [event.draft, ...ids],
  });
  const draft = run.entries.get(event.draft);
  if (draft?.type !== "draft") return charge("which is no earlier draft of the run");
  if (draft.actor === event.actor) return charge("its own draft. Another must publish it");
  const reviews = run.reviews
    .latestVerdicts(draft, entry.seq)
    .filter((review) => review.entry.actor !== draft.actor);
  if (!reviews.some(({ outcome }) => outcome === "passing"))
    return charge(
      `which has no passing review by anyone but its drafter ${quote(draft.actor)}`,
      ...reviews.map((review) => review.entry.id),
    );
  if (draft.byPerson || reviews.some(isPersonsApproval)) return undefined;
  const finding = awaitingPerson(run, draft, reviews, entry.seq);
  return (
    finding &&
    charge(`but the finding ${quote(finding.id)} requires a person's review, and has had none`, finding.id)
  );
}
