// Advice on a handoff. It runs in every seal, so it reads structure and counts, never text.
// From format 2 on the auditor holds a seal to these very words, so a change needs a new version of the selection.
// It sees only what the receiver may read, since the receiver gets it.
import { objectiveSource } from "./brief.js";
import { type Entry, hasText } from "./entry.js";
import { type EntryMap, EntrySet } from "./entry-map.js";
import type { Advice } from "./events.js";
import type { Direction, Interface, Reason, Shape } from "./fields.js";
import { isOutline } from "./format/hash.js";
import { formatOf } from "./format/versions.js";
import { ownerOf, sealOf } from "./handoffs.js";
import { familyOf } from "./models.js";
import { isInAudience, quote } from "./names.js";
import type { Situation } from "./situation.js";
import { firstOf, shapeOf } from "./work.js";
import { changes, unansweredCalls, validation } from "./work-state.js";

const NEARLY = 0.8;
const MOST_STAGES = 3;
/** Below this, an envelope's own lines outweigh any saving. */
const SMALL_CONTEXT = 1000;

interface Decision {
  style: Interface;
  direction: Direction;
  selection: { withheld: EntryMap<Reason>; summary: Entry | undefined };
  tokens: number;
  /** The advice of a seal that is being audited. Its word is taken for a count that a redaction has removed. */
  stated?: Advice[];
}

interface Case extends Decision {
  situation: Situation;
  shape: Shape;
  labels: Record<string, string>;
  readable: Entry[];
  /** Those of them that the sender logged, or was handed back, since it took the work. */
  stage: Entry[];
  wasHandedWork: boolean;
  /** The tokens in the sender's context. */
  held: number;
}

/** The sender keeps its own work through a `delegate`, and a `return` ends a subtask. */
const movesWork = (shape: Shape): boolean => shape !== "delegate" && shape !== "return";

function statedContext({ stated = [] }: Decision): number {
  const counts = stated.map(({ message }) => /sender holds (?:about )?(\d[\d.e+]*)/.exec(message)?.[1]);
  return Number(counts.find(Boolean) ?? 0);
}

function caseOf(situation: Situation, decision: Decision): Case {
  const { sender, run, handoff } = situation;
  const readable = situation.items.filter(
    (item) => situation.isReadable(item) && !situation.isOfOtherWork(item),
  );
  const received = situation.standingFor(sender);
  const taken = received.findLast(({ request }) => request.shape !== "return");
  const since = taken?.seq ?? 0;
  const handedBack = new EntrySet(situation.seq).addAll(
    situation.deliveredBy(received.filter(({ seq }) => seq > since)),
  );
  const stage = readable.filter(
    (item) => item.seq > since && (item.actor === sender || item.byPerson || handedBack.has(item)),
  );
  const last = stage.findLast(
    (item) => item.actor === sender && item.type === "turn" && hasText(item, "usage"),
  );
  const reported = last?.inputTokens;
  const isGone = (last !== undefined && isOutline(last)) || (reported === undefined && stage.some(isOutline));
  const estimated = (): number => ((taken && sealOf(taken)?.tokens) ?? 0) + situation.tokensOf(stage);
  return {
    ...decision,
    situation,
    shape: shapeOf(handoff),
    labels: run.start?.event.labels ?? {},
    readable,
    stage,
    wasHandedWork: taken !== undefined,
    held: isGone && decision.stated ? statedContext(decision) : Math.round(reported ?? estimated()),
  };
}

function stagesOf({ standing, sender, seq }: Situation): number {
  let [stages, holder] = [2, sender];
  for (const earlier of standing.toReversed()) {
    if (earlier.request.shape === "return" || ownerOf(earlier, seq) !== holder) continue;
    if (earlier.request.shape === "delegate") break;
    [stages, holder] = [stages + 1, earlier.from];
  }
  return stages;
}

function isEvidence(item: Entry): boolean {
  const { type } = item;
  if (type === "finding") return item.outline.provenance === "observed";
  if (type === "turn") return item.byPerson || item.role === "tool" || item.hasResult;
  return type === "receipt" || type === "artifact" || type === "action";
}

const RULES: Record<string, (it: Case) => string | false> = {
  "no-summary": ({ style, selection }) =>
    style.startsWith("compact") &&
    !selection.summary &&
    "There was no summary to start from, so this envelope carries the turns.",

  "restart-instead": ({ direction, shape, labels }) =>
    direction === "escalation" &&
    movesWork(shape) &&
    /^(easy|medium)$/i.test(labels.difficulty ?? "") &&
    "On easy and medium tasks, escalating has cost more than restarting with the stronger model.",

  "progress-not-on-disk": ({ style, shape, labels, selection, readable, stage, situation }) =>
    movesWork(shape) &&
    !situation.handoff.workspace &&
    labels.workspace !== "shared" &&
    stage.some((item) => item.type === "turn" && selection.withheld.get(item) === "interface") &&
    !readable.some(({ type }) => type === "artifact") &&
    (style !== "typed" || !stage.some(({ type }) => type === "finding" || type === "decision")) &&
    "The trajectory is dropped, and no artifact or shared workspace holds the progress, so it may be lost.",

  "little-saved": ({ shape, direction, tokens, held }) =>
    // A switch of model, or a sender that is gone, is a reason of its own.
    !["return", "takeover"].includes(shape) &&
    !["escalation", "downshift"].includes(direction) &&
    held >= SMALL_CONTEXT &&
    tokens >= held * NEARLY &&
    `The envelope takes about ${tokens} tokens and the sender holds ${held}, so a fresh context buys little.`,

  "long-chain": ({ shape, situation }) => {
    const stages = movesWork(shape) ? stagesOf(situation) : 0;
    return (
      stages > MOST_STAGES && `The receiver is stage ${stages}, and each stage loses what nobody recorded.`
    );
  },

  "no-new-evidence": ({ shape, wasHandedWork, stage }) =>
    wasHandedWork &&
    shape !== "delegate" &&
    !stage.some(isEvidence) &&
    "The sender has observed nothing since it took the work, so this stage only restates the last.",

  "no-next-action": ({ shape, situation }) =>
    shape !== "return" &&
    !firstOf(situation.handoff).request.nextAction &&
    // Nobody wrote an implicit request, so nobody could take the advice.
    !(situation.handoff.request.implicit && formatOf(situation.handoff.inForce.policy) >= 2) &&
    "No next action is given, so the receiver must guess.",

  "nothing-ruled-out": ({ shape, readable }) =>
    movesWork(shape) &&
    !readable.some((item) => item.type === "decision" && hasText(item, "ruledOut")) &&
    "No approach is ruled out, so the receiver may repeat what failed.",

  "context-nearly-full": ({ shape, held, situation: { handoff } }) => {
    const window = familyOf(handoff.inForce.policy, handoff.fromModel)?.window ?? Number.POSITIVE_INFINITY;
    return (
      !["return", "takeover"].includes(shape) &&
      held > window * NEARLY &&
      `The sender holds about ${held} of ${window} tokens. Continue in a fresh context now, while it can still write a good summary.`
    );
  },
};

/** A seal of format 1 stays as release 1 would write it. */
const SINCE_FORMAT_2: typeof RULES = {
  "brief-withheld": ({ situation }) => {
    const { run, handoff, receiver } = situation;
    const source = objectiveSource(run, situation.objectiveFrom());
    const withheld = [
      source && !isInAudience(source, receiver) && "the objective",
      !isInAudience(handoff.request, receiver) && "the request's own words",
    ].filter(Boolean);
    return withheld.length > 0 && `An "audience" keeps ${withheld.join(" and ")} from the receiver.`;
  },

  "unknown-model": ({ situation: { handoff } }) => {
    const unknown = [...new Set([handoff.fromModel, handoff.toModel])].flatMap((model) =>
      model === undefined || familyOf(handoff.inForce.policy, model) ? [] : [quote(model)],
    );
    return (
      unknown.length > 0 &&
      `The policy's "models" has no entry for ${unknown.join(" or ")}, so no tier gives the direction, and no window is known.`
    );
  },

  "shape-contradicted": ({ shape, direction, situation: { handoff } }) => {
    if ((shape !== "escalation" && shape !== "downshift") || direction === shape) return false;
    const [from, to] = [handoff.fromModel, handoff.toModel].map(
      (model = "") => `${quote(model)} has tier ${familyOf(handoff.inForce.policy, model)?.tier}`,
    );
    return `The request says ${shape}, but ${from} and ${to}, so its direction is ${direction}. If that is wrong, correct the policy's "models".`;
  },
};

function workState({ situation, shape, readable, selection }: Case): Advice[] {
  if (shape === "takeover") {
    return [changes(situation, readable), validation(situation, readable), ...unansweredCalls(situation)];
  }
  // A receiver that carries on from derived records cannot tell from them alone whether a pass still holds.
  const isDerived = (item: Entry): boolean => item.type !== "action" && hasText(item, "derived");
  const carriesOn = shape !== "delegate" && formatOf(situation.handoff.inForce.policy) >= 2;
  if (carriesOn && readable.some((item) => isDerived(item) && !selection.withheld.has(item)))
    return [validation(situation, readable)];
  // Otherwise an older receipt would pass for the last.
  const last = readable.findLast(({ type }) => type === "receipt");
  const reason = last && selection.withheld.get(last);
  return reason && reason !== "already-held" ? [validation(situation, readable)] : [];
}

export function adviceFor(situation: Situation, decision: Decision): Advice[] {
  const facts = caseOf(situation, decision);
  const rules = { ...RULES, ...(formatOf(situation.handoff.inForce.policy) >= 2 && SINCE_FORMAT_2) };
  const advice = Object.entries(rules).flatMap(([code, rule]) => {
    const message = rule(facts);
    return message ? [{ code, message }] : [];
  });
  return [...advice, ...workState(facts)];
}
