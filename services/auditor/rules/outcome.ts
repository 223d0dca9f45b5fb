// Checks a seal or a refusal against the log, as of its request. The checks run in the order of their codes.
import { adviceFor } from "../../ledger/advice-rules.js";
import type { Entry } from "../../ledger/entry.js";
import { EntryMap } from "../../ledger/entry-map.js";
import { envelopeDigest, sealedMarks } from "../../ledger/envelope.js";
import type { Outcome, Seal } from "../../ledger/events.js";
import type { Reason } from "../../ledger/fields.js";
import { isOutline } from "../../ledger/format/hash.js";
import { formatOf, newestVersions, type Versions } from "../../ledger/format/versions.js";
import type { Handoff } from "../../ledger/handoffs.js";
import { quote } from "../../ledger/names.js";
import { coverage } from "../../ledger/ranges.js";
import { routeOf } from "../../ledger/routing.js";
import type { Run } from "../../ledger/run.js";
import { Situation } from "../../ledger/situation.js";
import { isStandingConstraint } from "../../ledger/standing.js";
import type { Charge, ViolationCode } from "../../ledger/violation.js";
import { dueCuts } from "./due-cuts.js";
import { DueReasons } from "./due-reason.js";
import { dueRefusal } from "./due-refusal.js";
import { wrongLimit } from "./supervision.js";

/** What a seal says of one item. */
interface Listing {
  item: Entry;
  included: number;
  withheld: number;
  reason: Reason | undefined;
}

interface Fault {
  code: ViolationCode;
  why: string;
  items?: Entry[];
}

const MOST_RELATED = 20;

function listings({ items }: Situation, seal: Seal): Listing[] {
  const included = coverage(seal.included);
  const reasons = [...new Set(seal.withheld.map(({ reason }) => reason))].map((reason) => ({
    reason,
    covers: coverage(seal.withheld.flatMap((list) => (list.reason === reason ? list.seqs : []))),
  }));
  return items.map((item) => {
    const listing: Listing = { item, included: included(item.seq), withheld: 0, reason: undefined };
    for (const { reason, covers } of reasons) {
      const times = covers(item.seq);
      listing.withheld += times;
      if (times > 0) listing.reason = reason;
    }
    return listing;
  });
}

function faultAmong(
  listed: Listing[],
  code: ViolationCode,
  isWrong: (listing: Listing, index: number) => boolean,
  why: (first: Listing, what: string) => string,
): Fault | undefined {
  const wrong = listed.filter(isWrong);
  const [first] = wrong;
  if (!first) return undefined;
  const more = wrong.length > 1 ? ` (and ${wrong.length - 1} more)` : "";
  const what = `the ${first.item.type} ${quote(first.item.id)}${more}`;
  return { code, why: why(first, what), items: wrong.map(({ item }) => item) };
}

function leakedItem(situation: Situation, listed: Listing[]): Fault | undefined {
  const isDead = (item: Entry): boolean => item.type === "grant" && !situation.isLiveGrant(item);
  return faultAmong(
    listed,
    "leaked-item",
    ({ item, included }) => included > 0 && (!situation.isReadable(item) || isDead(item)),
    ({ item }, what) => {
      if (item.isRedacted(situation.seq)) return `includes ${what}, which is redacted`;
      if (item.isRetracted(situation.seq)) return `includes ${what}, which is retracted`;
      return `includes ${what}, which is ${situation.isForReceiver(item) ? "not live" : "not for the receiver"}`;
    },
  );
}

function standingFault(
  { handoff }: Situation,
  code: ViolationCode,
  why: string,
  ids: string[],
  among: string[],
): Fault | undefined {
  const known = new Set(among);
  const odd = ids.find((id) => !known.has(id));
  if (odd === undefined) return undefined;
  const type = isStandingConstraint(handoff.inForce.policy, odd) ? "constraint" : "grant";
  return { code, why: `${why} the standing ${type} ${quote(odd)}` };
}

function unaccountedItem(situation: Situation, seal: Seal, listed: Listing[]): Fault | undefined {
  const ranges = [...seal.included, ...seal.withheld.flatMap(({ seqs }) => seqs)];
  if (ranges.some(([first, last]) => first > last || last >= situation.seq)) {
    return {
      code: "unaccounted-item",
      why: "has a range that runs backward, or reaches its request or beyond",
    };
  }
  return faultAmong(
    listed,
    "unaccounted-item",
    ({ included, withheld }) => included + withheld !== 1,
    ({ included, withheld }, what) =>
      included + withheld === 0 ? `does not account for ${what}` : `lists ${what} twice`,
  );
}

function protectedItemWithheld(situation: Situation, listed: Listing[]): Fault | undefined {
  return faultAmong(
    listed,
    "protected-item-withheld",
    ({ item, withheld }) => withheld > 0 && situation.isProtected(item) && situation.isReadable(item),
    (_, what) => `withholds ${what}, which is protected`,
  );
}

/** Format 1 knows only a seal's estimator. A version that is not named is 1. */
function namedVersions({ inForce }: Handoff, outcome: Outcome): Versions {
  if (formatOf(inForce.policy) >= 2)
    return { estimator: outcome.estimator ?? 1, selection: outcome.selection ?? 1 };
  return { estimator: outcome.type === "handoff.sealed" ? outcome.estimator : 1, selection: 1 };
}

/** The outcome's own. In place of one that its format lacks stands the newest, so `policyMismatch` reports it. */
function versionsToJudgeBy(handoff: Handoff, outcome: Outcome): Versions {
  const named = namedVersions(handoff, outcome);
  const newest = newestVersions(formatOf(handoff.inForce.policy));
  const allowed = (term: keyof Versions): number =>
    named[term] >= 1 && named[term] <= newest[term] ? named[term] : newest[term];
  return { estimator: allowed("estimator"), selection: allowed("selection") };
}

function policyMismatch(situation: Situation, outcome: Outcome): Fault | undefined {
  const fault = (why: string): Fault => ({ code: "policy-mismatch", why });
  const route = routeOf(situation.run, situation.handoff);
  const stated = outcome.type === "handoff.refused" ? outcome.code : undefined;
  const due = dueRefusal(situation, route, stated);
  if (due !== stated) {
    const given = stated === undefined ? "stands" : `gives ${quote(stated)}`;
    return fault(`${given} where ${due === undefined ? "a seal" : `the refusal "${due}"`} was due`);
  }
  const { estimator, selection } = namedVersions(situation.handoff, outcome);
  const { versions } = situation;
  for (const [term, named] of [
    ["estimator", estimator],
    ["selection", selection],
  ] as const) {
    if (named !== versions[term])
      return fault(`gives the ${term} "${named}" where "${versions[term]}" was due`);
  }
  if (outcome.type === "handoff.refused") return undefined;
  const terms = {
    policy: situation.handoff.inForce.digest,
    rule: route.rule.name,
    direction: route.direction,
    interface: route.rule.interface,
    budget: route.budget,
  };
  for (const [term, value] of Object.entries(terms)) {
    const given = outcome[term as keyof typeof terms];
    if (given !== value)
      return fault(`gives the ${term} ${quote(`${given}`)} where ${quote(`${value}`)} was due`);
  }
  const [limit, ms] = wrongLimit(situation.handoff, route.rule, outcome) ?? [];
  return limit === undefined ? undefined : fault(`gives another "${limit}" where ${ms ?? "none"} was due`);
}

function falseReason(
  situation: Situation,
  seal: Seal,
  listed: Listing[],
  reasons: DueReasons,
): Fault | undefined {
  const before = listed.map(({ item }) => reasons.of(item));
  const wanted = situation.items.filter((_, index) => before[index] === undefined);
  const stated = new Set(listed.filter(({ reason }) => reason === "budget").map(({ item }) => item));
  const cut = dueCuts(situation, reasons, wanted, seal.budget, stated);
  return faultAmong(
    listed,
    "false-reason",
    ({ item, reason }, index) => reason !== (before[index] ?? cut.get(item)),
    ({ item, reason }, what) => {
      const right = cut.get(item) ?? reasons.of(item);
      const done = reason ? `withholds ${what} as "${reason}"` : `includes ${what}`;
      return `${done}, though it was due to be ${right ? `withheld as "${right}"` : "delivered"}`;
    },
  );
}

function envelopeMismatch(situation: Situation, seal: Seal, listed: Listing[]): Fault | undefined {
  const fault = (why: string): Fault => ({ code: "envelope-mismatch", why });
  if (seal.objectiveFrom !== situation.objectiveFrom())
    return fault("gives another objective than the log does");
  const included = listed.filter((listing) => listing.included > 0).map(({ item }) => item);
  const tokens = situation.headerTokens() + situation.tokensOf(included);
  if (tokens !== seal.tokens && !included.some(isOutline)) {
    return fault(`counts ${seal.tokens} tokens where its items take ${tokens}`);
  }
  const { run, handoff } = situation;
  if (formatOf(handoff.inForce.policy) >= 2 && seal.marks !== sealedMarks(run, handoff, seal))
    return fault("marks its findings and decisions otherwise than the log does");
  const matches = seal.digest === envelopeDigest(run, handoff, seal);
  return matches ? undefined : fault("has a digest that does not match the logged events");
}

/** A receiver reads advice as the ledger's own word. Release 1 did not audit it, so format 1 does not. */
function wrongAdvice(
  situation: Situation,
  seal: Seal,
  listed: Listing[],
  { summary }: DueReasons,
): Fault | undefined {
  if (formatOf(situation.handoff.inForce.policy) < 2) return undefined;
  const { interface: style, direction, tokens, advice: stated } = seal;
  const withheld = new EntryMap<Reason>(situation.seq);
  for (const { item, reason } of listed) if (reason) withheld.set(item, reason);
  const due = adviceFor(situation, { style, direction, tokens, selection: { withheld, summary }, stated });
  const fault = (why: string): Fault => ({ code: "envelope-mismatch", why });
  const lacking = due.find(({ code }) => !stated.some((it) => it.code === code));
  if (lacking) return fault(`leaves out the advice "${lacking.code}"`);
  const odd = stated.find(({ code, message }, at) => code !== due[at]?.code || message !== due[at].message);
  return odd && fault(`gives the advice ${quote(odd.code)}, which the log does not bear out as it stands`);
}

function sealFault(situation: Situation, seal: Seal): Fault | undefined {
  const listed = listings(situation, seal);
  const live = situation.standingIds();
  const reasons = new DueReasons(situation, seal.interface);
  return (
    leakedItem(situation, listed) ??
    standingFault(situation, "leaked-item", "wrongly shows", seal.standing, live) ??
    unaccountedItem(situation, seal, listed) ??
    protectedItemWithheld(situation, listed) ??
    standingFault(situation, "protected-item-withheld", "leaves out", live, seal.standing) ??
    policyMismatch(situation, seal) ??
    falseReason(situation, seal, listed, reasons) ??
    envelopeMismatch(situation, seal, listed) ??
    wrongAdvice(situation, seal, listed, reasons)
  );
}

export function outcomeCharge(run: Run, handoff: Handoff, outcome: Outcome): Charge | undefined {
  const situation = new Situation(run, handoff, versionsToJudgeBy(handoff, outcome));
  const sealed = outcome.type === "handoff.sealed";
  const fault = sealed ? sealFault(situation, outcome) : policyMismatch(situation, outcome);
  if (!fault) return undefined;
  const subject = `The ledger's ${sealed ? "seal" : "refusal"} of ${quote(handoff.id)}, for ${quote(situation.receiver)},`;
  const related = [handoff.id, ...(fault.items ?? []).slice(0, MOST_RELATED).map((item) => item.id)];
  return { code: fault.code, message: `${subject} ${fault.why}.`, related };
}
