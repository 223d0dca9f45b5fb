import type { Triaged, ViolationState } from "../../ledger/triage.js";
import { moment, visible } from "../format.js";
import { Act, type Action } from "./act.js";
import { Badge } from "./marks.js";

export const STATES: Record<ViolationState, [label: string, tone: string]> = {
  open: ["Open", "bad"],
  acknowledged: ["Acknowledged", "warn"],
  "false-positive": ["False positive", ""],
  resolved: ["Resolved", "good"],
  erased: ["Erased", ""],
};

export function State({ of: { state, triage } }: { of: Partial<Triaged> }) {
  if (!state) return null;
  const tip = triage && `By ${triage.by}, ${moment(triage.loggedAt ?? 0)}: ${visible(triage.why)}`;
  return (
    <Badge tone={STATES[state][1]} tip={tip}>
      {STATES[state][0].toLowerCase()}
    </Badge>
  );
}

const STEPS = [
  ["Acknowledge", "acknowledged"],
  ["Assign", "acknowledged"],
  ["Dismiss", "false-positive"],
  ["Resolve", "resolved"],
  ["Reopen", "open"],
] as const;

/** `what` is such as "these 12 violations". `state` is theirs, if they share one. */
export function Triage({
  about,
  what,
  state,
}: {
  about: Record<string, unknown>;
  what: string;
  state: string | undefined;
}) {
  if (state === "erased") return null;
  const actions = STEPS.filter(([verb, as]) => as !== state || verb === "Assign").map(
    ([verb, as]): Action => {
      const label = STATES[as][0].toLowerCase();
      return {
        topic: "triage",
        verb,
        effect: `Marks ${what} as ${label}, and logs who did so and why. Audits go on reporting each, with its state.`,
        done: `Marked as ${label}.`,
        fields: (
          <>
            <input type="hidden" name="as" value={as} />
            {verb === "Assign" && (
              <label>
                To
                <input name="assignee" required autoComplete="off" />
              </label>
            )}
          </>
        ),
      };
    },
  );
  return <Act actions={actions} about={about} />;
}
