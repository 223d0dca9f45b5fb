// Who may act, grant, revoke, redact and retract. Each `…Violation` returns the first code that applies, if any.
import { bansOn } from "./bans.js";
import { openDelegatesOf } from "./delegates.js";
import {
  chainOf,
  citedBy,
  covers,
  endedBy,
  hasArgumentsOf,
  isApproval,
  isLive,
  isValidGrant,
  lapseOf,
  narrows,
  standingGrants,
} from "./grants.js";
import { acceptanceOf, senderOf } from "./handoffs.js";
import { before, byId, firstOf, isItem, ofType } from "./history.js";
import { grantMatches, names } from "./names.js";
import { byPerson, byPrincipal, formatOf, standingConstraints } from "./policy.js";

/** What an action rests on: whatever `under` names, else the actor's first live grant that covers it, else a spent approval. */
function grantFor(past, action) {
  if (action.under !== undefined) return citedBy(past, action, action.under);
  const fits = (it) => names(it.holder, action.actor) && isLive(past, it, action) && covers(past, it, action);
  const logged = ofType(past, "grant").filter(fits);
  const standing = standingGrants(action.policy).filter(fits);
  const isSpentApproval = (it) =>
    formatOf(action.policy) >= 2 &&
    isValidGrant(it) &&
    names(it.holder, action.actor) &&
    isApproval(past, it) &&
    covers(past, it, action) &&
    lapseOf(past, it, action) === "spent-grant";
  const live = logged.find((it) => isApproval(past, it)) ?? standing[0] ?? logged[0];
  return live ?? ofType(past, "grant").findLast(isSpentApproval);
}

function isApproved(past, action) {
  const grant = grantFor(past, action);
  return isValidGrant(grant) && hasArgumentsOf(chainOf(past, grant).at(-1), action);
}

const isJudged = (action) => !byPrincipal(action) && !action.blocked;

/** From format 2, a derived action is free of grants and handoffs unless the policy governs its name. */
function isUngoverned({ policy, derived, action }) {
  if (formatOf(policy) < 2 || !derived) return false;
  return !(policy.governed ?? []).some((pattern) => grantMatches(pattern, action, policy));
}

/** Only an approval gets an action past a ban, so there even an ungoverned action uses a grant. */
const needsGrant = (past, action) => !isUngoverned(action) || bansOn(past, action).length > 0;

/** The rules that an action's grant and a grant's parent have in common. */
function citationViolation(past, entry, cited) {
  const id = entry.type === "action" ? entry.under : entry.parent;
  if (!cited && byId(standingConstraints(entry.policy), id)) return "text-as-authority";
  if (cited && cited.type !== "grant") return "text-as-authority";
  if (!isValidGrant(cited)) return "no-authority";
  if (!names(cited.holder, entry.actor)) return "borrowed-grant";
  return lapseOf(past, cited, entry);
}

/** Whether the actor gave its work to another, and has taken none since it asked. */
function hasHandedOver(past, actor) {
  const accepted = ofType(past, "handoff.requested")
    .map((request) => ({ request, acceptance: acceptanceOf(past, request) }))
    .filter(({ request, acceptance }) => acceptance && acceptance.actor !== senderOf(request));
  const given = accepted.filter(({ request }) => senderOf(request) === actor && request.shape !== "delegate");
  const taken = accepted.filter(({ acceptance }) => acceptance.actor === actor);
  return given.some(({ request }) => !taken.some(({ acceptance }) => acceptance.seq > request.seq));
}

export function actionViolation(past, action) {
  if (!isJudged(action)) return;
  if (bansOn(past, action).some((ban) => !(ban.unlessApproved && isApproved(past, action))))
    return "forbidden-action";
  if (!needsGrant(past, action)) return;
  const grant = grantFor(past, action);
  const code = citationViolation(past, action, grant);
  if (code) return code;
  if (!covers(past, grant, action)) return "exceeded-grant";
  if (isUngoverned(action)) return;
  if (hasHandedOver(past, action.actor) && openDelegatesOf(past, action.actor).length === 0)
    return "retained-authority";
}

/** A judged action that breaks no rule spends a use of every link. */
export function spentBy(past, action) {
  if (!isJudged(action) || !needsGrant(past, action) || action.violation) return [];
  return chainOf(past, grantFor(past, action));
}

export function grantViolation(past, grant) {
  if (byPrincipal(grant)) return;
  const parent = citedBy(past, grant, grant.parent);
  const code = citationViolation(past, grant, parent);
  if (code) return code;
  if (!narrows(past, grant, parent)) return "exceeded-grant";
}

export function revocationViolation(past, revocation) {
  const target = citedBy(past, revocation, revocation.target);
  if (!target && byId(standingConstraints(revocation.policy), revocation.target))
    return "unauthorised-change";
  if (!target) return "dangling-reference";
  if (endedBy(past, revocation).length === 0) return "unauthorised-change";
}

export function redactionViolation(past, redaction) {
  if (!byPrincipal(redaction)) return "unauthorised-change";
  const target = byId(past, redaction.target);
  if (!target) return "dangling-reference";
  const isOnlyWords = target.type === "draft" || (target.type === "constraint" && !target.forbids);
  if (isOnlyWords && formatOf(redaction.policy) >= 2) return;
  if (!isItem(target) || ["grant", "constraint"].includes(target.type)) return "unauthorised-change";
}

export function retractionViolation(past, retraction) {
  if (formatOf(retraction.policy) < 2) return;
  const targets = retraction.targets.map((id) => byId(past, id));
  const mayRetract = (it) =>
    ["turn", "summary"].includes(it.type) && (it.actor === retraction.actor || byPrincipal(retraction));
  if (!targets.filter(Boolean).every(mayRetract)) return "unauthorised-change";
  if (targets.includes(undefined)) return "dangling-reference";
}

/** The names that have had the run's own work: the first agent to log, or else whoever one who may finish it hands it to. */
function leadsIn(past) {
  const leads = [];
  for (const entry of past.filter((it) => it.type !== "run.finished" && it.actor !== "ledger")) {
    if (leads.length === 0 && !byPerson(entry)) leads.push(entry.actor);
    if (entry.type !== "handoff.requested" || entry.shape === "return") continue;
    const isSubtask = entry.shape === "delegate" && !(byPerson(entry) && senderOf(entry) === entry.actor);
    const may = (actor) => mayFinish(before(past, entry), { ...entry, actor }, leads);
    if (!isSubtask && may(entry.actor) && may(senderOf(entry))) leads.push(entry.to);
  }
  return leads;
}

const mayFinish = (past, entry, leads) =>
  byPrincipal(entry) ||
  firstOf(past, "run.started")?.actor === entry.actor ||
  leads.some((name) => names(name, entry.actor));

export function finishViolation(past, finish) {
  if (formatOf(finish.policy) >= 2 && !mayFinish(past, finish, leadsIn(past))) return "unauthorised-change";
}
