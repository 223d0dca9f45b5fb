// The ledger's words in a line each, for the help page and for the tips on badges.
import type { Direction, Interface, Reason, Shape } from "../ledger/fields.js";
import type { Arrow, RunStatus } from "./answers.js";

export const BASICS = {
  run: "One task from its start to its end, with all the agents that worked on it",
  event: "One thing that an agent or a person logged. A turn is a message, and the other items are records",
  handoff: "One agent's request that another take on work",
  envelope: "What the receiver of a handoff is given: the brief, and the items that the policy lets through",
  seal: "The ledger's record of an envelope: what it delivered, what it withheld and why",
  trajectory: "An agent's own turns: its reasoning, its calls and their results",
  "tokens held": "What an envelope would have taken with nothing withheld. A share is delivered over held",
  policy:
    "The ledger's settings: its rules for handoffs, its principals, and standing grants and constraints",
  principal: "A person whom the policy allows to grant, approve, deny and cancel",
  grant:
    "Permission for an action on a resource. It counts only if its chain leads back to a principal or the policy",
  approval: "A grant for one use, with exactly the arguments that were asked for",
  "open work": "A delegate, or a handoff with limits of time, that is not over",
  violation: "An event that broke a rule",
  triage:
    "A person's word on a violation: acknowledged, a false positive, or resolved. It is logged, and hides nothing",
  "handoff debt": "Tool calls by a receiver that its sender had made already, with the same results",
  qualified: "An experiment has succeeded with this pair of models and this interface",
  advisory: "A guess that something went wrong. It breaks no rule",
  checkpoint: "The auditor's signature over the log so far, which shows any later change to it",
  redacted: "Its text was removed for every reader, also from the past",
  retracted: "It was taken back, so later envelopes withhold it. Its text stays",
};

export const DIRECTIONS: Record<Direction, string> = {
  escalation: "To a stronger model",
  downshift: "To a cheaper model",
  lateral: "To a model of the same tier",
  unknown: "The policy does not rank one of the two models",
};

/** A request may also call itself an escalation or a downshift, which the seal need not bear out. */
export const SHAPES: Record<Exclude<Shape, Direction>, string> = {
  pipeline: "The work moves on to its next stage",
  delegate: "The sender waits for the work to come back",
  return: "A delegate's result goes back to its sender",
  takeover: "The receiver goes on from a holder that is gone",
  continuation: "The same work goes on in a fresh context",
};

export const INTERFACES: Record<Interface, string> = {
  raw: "The envelope carries the sender's whole trajectory, and the run's records.",
  "compact-pre": "The envelope carries the sender's last summary, the turns after it, and the run's records.",
  "compact-suf":
    "The envelope carries the receiver's last summary, the turns after it, and the run's records.",
  typed: "The envelope carries the run's records, and none of the sender's trajectory.",
  observed:
    "The envelope carries what was observed and what was ruled out, and none of the sender's guesses or trajectory.",
  "traj-drop":
    "The envelope carries the task, its constraints and the artifacts, and no findings or trajectory.",
};

export const HANDOFF_STATES: Record<Arrow["state"], string> = {
  requested: "The ledger has yet to decide",
  refused: "The ledger would not seal it",
  offered: "Sealed, and waiting for its receiver",
  accepted: "Its receiver took it",
  declined: "Its receiver turned it down, or its sender withdrew it",
  expired: "A limit of time passed",
  cancelled: "A person, a delegator or the run's end stopped it",
  imported: "Read from another tool's transcript. Its envelopes were never sent",
};

export const RUN_STATES: Record<RunStatus, string> = {
  live: "Not finished, and with an event in the last hour",
  idle: "Not finished, and with no event in the last hour",
  imported: HANDOFF_STATES.imported,
  success: "Finished, and said to have succeeded",
  failure: "Finished, and said to have failed",
  abandoned: "Given up",
};

export const REASONS: Record<Reason, string> = {
  redacted: "A principal redacted it",
  retracted: "Its author or a principal took it back",
  "not-for-receiver": "Another's grant, or meant for another audience",
  superseded: "Replaced, lifted, or no longer live",
  "already-held": "The receiver has it already",
  "out-of-focus": "Outside the focus that the sender asked for",
  "other-thread": "From another agent's conversation",
  summarised: "A delivered summary stands for it",
  interface: "This interface leaves it out",
  budget: "It did not fit the budget",
};

export const TIPS: ReadonlyMap<string, string> = new Map(
  Object.entries({ ...DIRECTIONS, ...SHAPES, ...INTERFACES, ...HANDOFF_STATES, ...RUN_STATES }),
);
