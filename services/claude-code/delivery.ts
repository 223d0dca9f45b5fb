// An envelope as the context that a hook adds, and the acceptance's account of what the model really has.
import { type Rendering, render } from "../client/render/index.js";
import type { Envelope } from "../ledger/envelope.js";
import { LedgerError } from "../ledger/errors.js";
import type { Passage } from "./memory.js";

/** Above 10,000, Claude Code shows the model only a preview. */
const MAX_CHARACTERS = 9500;
const DROPPED_BY_POLICY = ["interface", "budget"];

/** Throws where the envelope cannot be delivered as it was sealed. */
export function contextFor(envelope: Envelope, { keeps, request }: Passage): Rendering<"markdown"> {
  const options = { format: "markdown", maxCharacters: MAX_CHARACTERS } as const;
  if (!keeps) return render(envelope, options);
  const dropsTurns = ({ type, reason }: Envelope["withheld"][number]): boolean =>
    type === "turn" && DROPPED_BY_POLICY.includes(reason);
  const carriesTurns = envelope.interface === "raw" || envelope.interface.startsWith("compact");
  if (request.shape === "continuation" && keeps === "history" && !carriesTurns) {
    const message = `its interface, ${envelope.interface}, withholds the history, which Claude Code cannot remove`;
    throw new LedgerError("policy-refused", message);
  }
  // The model has these from Claude Code, so the room goes to what it lacks.
  const isKept = ({ type }: Envelope["conversation"][number]): boolean =>
    keeps === "history" || type === "summary";
  const conversation = envelope.conversation.filter((item) => !isKept(item));
  const withheld = envelope.withheld.filter((count) => keeps !== "history" || !dropsTurns(count));
  const { body, rendered } = render({ ...envelope, conversation, withheld }, options);
  const ids = [envelope.handoff, ...envelope.conversation.filter(isKept).map(({ id }) => id)];
  return {
    body,
    rendered: { ...rendered, altered: [...(rendered.altered ?? []), { how: "history-kept", ids }] },
  };
}
