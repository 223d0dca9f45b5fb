// Short ways to write one run's events, and to read what the projector and the auditor make of them.
import { adoptionOf } from "../../services/ledger/control.js";
import { UNREDACTED } from "../../services/ledger/entry.js";
import { assembleEnvelope, envelopeDigest } from "../../services/ledger/envelope.js";
import { audit, policyWith, project } from "./files.js";
import { observed } from "./scenarios.js";

export const event = (type, id, actor, fields = {}) => ({ type, run: "r", id, actor, ...fields });

const maker =
  (type, defaults) =>
  (id, actor, fields = {}) =>
    event(type, id, actor, { ...defaults, ...fields });

export const start = event("run.started", "start", "user", { objective: "Fix the build" });
export const finish = event("run.finished", "finish", "user", { outcome: "success" });
export const constraint = maker("constraint", { text: "Keep the API." });
export const grant = maker("grant", { holder: "a", action: "write", resource: "src/**" });
export const action = maker("action", { action: "write", resource: "src/x.ts" });
export const receipt = maker("receipt", { command: "npm test", outcome: "passed" });
export const finding = maker("finding", { claim: "It fails.", provenance: "observed", evidence: "ci.log" });
export const guess = maker("finding", { claim: "It may be the cache.", provenance: "inferred" });
export const decision = maker("decision", { choice: "Pin it.", why: "It drifts." });
export const artifact = maker("artifact", { uri: "file:patch.diff" });
export const question = maker("question", { text: "Which branch?" });
export const summary = maker("summary", { text: "So far, so good." });
export const turn = maker("turn", { role: "assistant", text: "Looking." });

export const draft = maker("draft", { text: "It fails." });
export const review = maker("review", { target: "d", verdict: "pass", checked: ["f"] });
export const check = maker("draft.checked", {
  draft: "d",
  digest: `sha256:${"a".repeat(64)}`,
  verdict: "pass",
  findings: ["f"],
  flags: [],
});
export const waiver = maker("flag.waived", { flag: "x", why: "The authors confirmed it." });
export const publication = maker("publication", { draft: "d" });

export const answer = (id, actor, question) => event("answer", id, actor, { question, text: "Main." });
export const revoke = (id, actor, target) => event("revocation", id, actor, { target });
export const redact = (id, actor, target) => event("redaction", id, actor, { target, why: "Private." });
export const retract = (id, actor, ...targets) => event("retraction", id, actor, { targets, why: "Edited." });
export const call = (id, actor, callId = "c") =>
  event("turn", id, actor, {
    role: "assistant",
    parts: [{ kind: "call", callId, tool: "sh", arguments: {} }],
  });
export const result = (id, actor, text = "ok", callId = "c") =>
  event("turn", id, actor, { role: "tool", parts: [{ kind: "result", callId, text }] });
export const request = (id, actor, to, shape = "pipeline", fields = {}) =>
  event("handoff.requested", id, actor, { to, shape, ...fields });
export const accept = (handoff, actor, fields = {}) =>
  event("handoff.accepted", `${actor}-accepts-${handoff}`, actor, { handoff, ...fields });
export const decline = (handoff, actor) =>
  event("handoff.declined", `${actor}-declines-${handoff}`, actor, { handoff, why: "Busy." });

/** Policy sections under which every handoff takes one interface. */
export const always = (style, budget = undefined) => ({
  rules: [{ name: "only", interface: style, budget }],
});

export const verdicts = async (lines) =>
  (await audit(lines)).violations.map(({ event, code }) => `${event}: ${code}`);

/** Projects a run that begins with `start`. */
export function play(events, sections = undefined) {
  const policy = sections ? [adoptionOf(policyWith(sections), 1, "user")] : [];
  return playLines([...policy, start, ...events]);
}

/** Projects lines as they are. */
export function playLines(given) {
  const { lines, runs, problems } = project(given);
  const run = runs.get("r");
  const outcome = (id) => lines.find((line) => line.id === `ledger:${id}`);
  const envelope = (id) => assembleEnvelope(run, run.handoffs.get(id), outcome(id));
  return { lines, run, problems, outcome, envelope, handoffs: observed("r", lines, []).handoffs };
}

/** Each item before a sealed request, with "included" or the reason that withholds it. */
export function fatesIn(run, seal) {
  const lists = [{ reason: "included", seqs: seal.included }, ...seal.withheld];
  const before = run.items.filter((item) => item.seq < run.handoffs.get(seal.handoff).seq);
  return before.map((item) => ({
    item,
    fates: lists.flatMap(({ reason, seqs }) =>
      seqs.filter(([first, last]) => first <= item.seq && item.seq <= last).map(() => reason),
    ),
  }));
}

/** A seal with other fates for some items, by id, and with the tokens and digest that would then be right. */
export function forge(run, seal, changes, fields = {}) {
  const lists = new Map([["included", []]]);
  let { tokens } = seal;
  for (const { item, fates } of fatesIn(run, seal)) {
    const forged = changes[item.id] ?? fates;
    tokens += item.tokens() * (forged.includes("included") - fates.includes("included"));
    for (const fate of forged) lists.set(fate, [...(lists.get(fate) ?? []), [item.seq, item.seq]]);
  }
  const [[, included], ...rest] = lists;
  const withheld = rest.map(([reason, seqs]) => ({ reason, seqs }));
  const forged = { ...seal, included, withheld, tokens, ...fields };
  return { ...forged, digest: envelopeDigest(run, run.handoffs.get(seal.handoff), forged) };
}

export const replacing = (lines, line) => lines.map((old) => (old.id === line.id ? line : old));

/** The lines as the log itself holds them, with the text of redacted items. */
export const unredacted = (lines, run) =>
  lines.map((line) =>
    line.redacted && line.seq
      ? { ...run.entries.get(line.id).eventFor(UNREDACTED), seq: line.seq, loggedAt: line.loggedAt }
      : line,
  );
