// The refusals that come before a request is routed.
import { partsOf } from "./conversation.js";
import { delegateClosedBy, depthOf, openDelegatesOf } from "./delegates.js";
import { senderOf, standingHandoffs } from "./handoffs.js";
import { after, before, firstOf, isItem, ofType } from "./history.js";
import { byPerson, byPrincipal, formatOf } from "./policy.js";

const isPersonsTurn = (entry) => entry.type === "turn" && byPerson(entry);

function mayAsk(past, request) {
  const sender = senderOf(request);
  const delegators = openDelegatesOf(past, sender).map(senderOf);
  const starter = firstOf(past, "run.started").actor;
  return byPrincipal(request) || [sender, starter, ...delegators].includes(request.actor);
}

/** Format 1 counts all the run's requests, and format 2 those since a person's last turn. */
function isOneTooMany(past, request) {
  const lastTurn = formatOf(request.policy) >= 2 ? past.findLast(isPersonsTurn) : undefined;
  const requests = ofType(lastTurn ? after(past, lastTurn) : past, "handoff.requested");
  const counted = requests.filter((it) => it.shape !== "return");
  return request.shape !== "return" && counted.length >= request.policy.limits.handoffs;
}

function isNews(past, entry) {
  if (entry.type !== "turn") return isItem(entry) && !["summary", "question", "action"].includes(entry.type);
  const resultsOf = (turn) => partsOf(turn, "result").map((part) => part.text);
  const known = ofType(before(past, entry), "turn").flatMap(resultsOf);
  return isPersonsTurn(entry) || resultsOf(entry).some((text) => !known.includes(text));
}

function isLoop(past, request) {
  if (["delegate", "return", "continuation"].includes(request.shape)) return false;
  const lastNews = past.findLast((it) => isNews(past, it))?.seq ?? 0;
  const repeats = standingHandoffs(past).filter(
    (it) => it.seq > lastNews && senderOf(it) === senderOf(request) && it.to === request.to,
  );
  return repeats.length >= request.policy.limits.repeats;
}

export function refusalOf(past, request) {
  if (!firstOf(past, "run.started")) return "unknown-run";
  if (firstOf(past, "run.finished")) return "run-finished";
  if (!mayAsk(past, request)) return "not-yours";
  if (request.shape === "return" && !delegateClosedBy(past, request)) return "no-delegation";
  if (isOneTooMany(past, request)) return "too-many-handoffs";
  if (request.shape === "delegate" && depthOf(past, request) > request.policy.limits.depth) return "too-deep";
  if (isLoop(past, request)) return "loop";
}
