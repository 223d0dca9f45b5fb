// Checks, waivers and publication. Of reviews it knows what makes a finding disputed, but not which agents were
// given a finding, so an agent's passing review of a finding is not modelled.
import { byId, isTargetOf, ofType } from "./history.js";
import { names } from "./names.js";
import { byPerson, byPrincipal, formatOf } from "./policy.js";

const ofFormat2 = (past, type) => ofType(past, type).filter((it) => formatOf(it.policy) >= 2);

function statusOf(past, finding) {
  const later = (old) => ofType(past, "finding").filter((it) => it.supersedes === old.id && it.seq > old.seq);
  const isReplaced = (old) => later(old).some((it) => it.actor === old.actor || byPrincipal(it));
  if (isReplaced(finding)) return "superseded";
  const reviews = ofType(past, "review").filter((it) => it.target === finding.id && it.seq > finding.seq);
  const last = reviews.filter((it) => it === reviews.findLast(({ actor }) => actor === it.actor));
  const settled = last.findLast((it) => it.verdict === "pass" && byPerson(it))?.seq ?? 0;
  const objections = [
    ...last.filter((it) => it.verdict === "fail"),
    ...later(finding).filter((it) => !isReplaced(it)),
  ];
  return objections.some(({ seq }) => seq > settled) ? "disputed" : "standing";
}

/** A check counts only for a draft that was logged before it. */
const checksIn = (past) =>
  ofFormat2(past, "draft.checked").filter((it) =>
    ofType(past, "draft").some(({ id, seq }) => id === it.draft && seq < it.seq),
  );

export function checkViolation(past, check) {
  const isDangling = [check.draft, ...check.findings].some((id) => !byId(past, id));
  if (formatOf(check.policy) >= 2 && isDangling) return "dangling-reference";
}

export function waiverViolation(past, waiver) {
  if (formatOf(waiver.policy) < 2) return;
  if (!byPerson(waiver)) return "unauthorised-change";
  if (!checksIn(past).some(({ flags }) => flags.some(({ id }) => id === waiver.flag)))
    return "dangling-reference";
}

function passes(past, check, terms) {
  const isWaived = ({ id }) => ofFormat2(past, "flag.waived").some((it) => it.flag === id && !it.violation);
  const blocking = check.flags.filter(({ blocks }) => blocks);
  if (!blocking.every(isWaived) || (check.verdict === "block" && blocking.length === 0)) return false;
  if (terms.check === "review") return true;
  return check.flags.every(isWaived) && (check.verdict === "pass" || check.flags.length > 0);
}

function stillBacks(past, check, finding, terms) {
  if (finding?.type !== "finding" || finding.seq > check.seq) return false;
  const isRedacted = isTargetOf(past, "redaction", finding.id);
  const read = past.filter(({ seq }) => seq < check.seq && seq <= (check.seen ?? Infinity));
  const isUnchanged = ["standing", statusOf(read, finding)].includes(statusOf(past, finding));
  return !isRedacted && isUnchanged && (terms.fields ?? []).every((field) => finding[field]);
}

export function publicationViolation(past, publication) {
  const terms = formatOf(publication.policy) >= 2 && publication.policy.publication;
  if (!terms) return;
  const check = checksIn(past).findLast(
    ({ draft, actor }) =>
      draft === publication.draft &&
      actor !== byId(past, draft).actor &&
      (terms.checkers ?? [actor]).some((name) => names(name, actor)),
  );
  const isGood =
    check &&
    (publication.digest ?? check.digest) === check.digest &&
    passes(past, check, terms) &&
    check.findings.every((id) => stillBacks(past, check, byId(past, id), terms));
  if (!isGood) return "unchecked-publication";
}
