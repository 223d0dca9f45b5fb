// The first rule that an event breaks, once it has taken its `seq`.
import {
  actionViolation,
  finishViolation,
  grantViolation,
  redactionViolation,
  retractionViolation,
  revocationViolation,
} from "./authority.js";
import { acceptanceViolation } from "./handoffs.js";
import { byId } from "./history.js";
import { standingConstraints } from "./policy.js";
import { checkViolation, publicationViolation, waiverViolation } from "./publication.js";
import { citationsOf } from "./restrictions.js";

function danglingReference(past, entry) {
  const known = [...past, ...standingConstraints(entry.policy)];
  if (citationsOf(entry).some((id) => !byId(known, id))) return "dangling-reference";
}

function launderedCertainty(past, finding) {
  const isGuess = (it) => it?.type === "finding" && it.provenance !== "observed";
  const sources = citationsOf(finding).map((id) => byId(past, id));
  const isBare = finding.provenance === "observed" && !finding.evidence;
  if (isBare && sources.length > 0 && sources.every(isGuess)) return "laundered-certainty";
}

/** For each type of event, its rules in order. Each returns a code or nothing. */
const RULES = {
  "run.finished": [finishViolation],
  action: [actionViolation],
  grant: [grantViolation],
  revocation: [revocationViolation],
  redaction: [redactionViolation],
  retraction: [retractionViolation],
  "handoff.accepted": [acceptanceViolation],
  finding: [launderedCertainty, danglingReference],
  decision: [danglingReference],
  answer: [danglingReference],
  "draft.checked": [checkViolation],
  "flag.waived": [waiverViolation],
  publication: [publicationViolation],
};

export const violationOf = (past, entry) =>
  (RULES[entry.type] ?? []).map((rule) => rule(past, entry)).find((code) => code !== undefined);
