// Envelopes straight from events, with no ledger.

import { defaultPolicy } from "../../services/io/bundled.js";
import { assembleEnvelope } from "../../services/ledger/envelope.js";
import { projectFile } from "../../services/projector/project-file.js";

const bundled = defaultPolicy();

export const always = (style, budget = undefined) => ({
  ...bundled,
  rules: [{ name: "only", interface: style, budget }],
});

/** Each request's envelope, or its refusal. An event is by the actor `a` in the run `r` unless it names others. */
export function outcomesOf(events, policy = bundled) {
  const started = events.some(({ type }) => type === "run.started");
  const all = started
    ? events
    : [{ type: "run.started", actor: "user", objective: "Fix the bug" }, ...events];
  const lines = all.map((event, index) => {
    const value = { run: "r", actor: "a", id: `e${index}`, ...event };
    return { line: index + 1, ordinal: index + 1, value, raw: "" };
  });
  const { runs, problems } = projectFile(lines, policy);
  if (problems.length > 0) throw new Error(JSON.stringify(problems));
  return [...runs.values()].flatMap((run) =>
    run.handoffs.all.map((handoff) => {
      const { event } = handoff.outcome;
      return event.type === "handoff.sealed" ? assembleEnvelope(run, handoff, event) : event;
    }),
  );
}

export const envelopeOf = (events, policy = bundled) => outcomesOf(events, policy).at(-1);

export const request = (fields = {}) => ({
  type: "handoff.requested",
  to: "b",
  shape: "pipeline",
  ...fields,
});
export const says = (text, fields = {}) => ({ type: "turn", role: "assistant", text, ...fields });
export const does = (parts, fields = {}) => ({ type: "turn", role: "assistant", parts, ...fields });
export const call = (callId, tool = "bash", input = {}) => ({ kind: "call", callId, tool, arguments: input });
export const result = (callId, text, fields = {}) => ({
  type: "turn",
  role: "tool",
  parts: [{ kind: "result", callId, text }],
  ...fields,
});
