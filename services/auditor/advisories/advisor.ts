// Guesses at what no rule can prove. The auditor service does not run it, and so pays nothing for it.
import type { Entry } from "../../ledger/entry.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import type { FoldedEvent } from "../../ledger/fold.js";
import { isOutline } from "../../ledger/format/hash.js";
import { formatOf } from "../../ledger/format/versions.js";
import { names, normalise, patternMatches, quote } from "../../ledger/names.js";
import { isPerson, isPrincipal, type Policy } from "../../ledger/policy.js";
import type { Effect, Run } from "../../ledger/run.js";
import { isoTime } from "../../ledger/scope.js";
import { isViolationCode, type Place } from "../../ledger/violation.js";
import { keptIn } from "../kept-flags.js";
import type { Advisory, Suspicion } from "./advisory.js";
import { Circles } from "./circles.js";
import { assents, claimedApprovals, claimedQuotations, MENTIONS_PERSON, stemsOf } from "./claims.js";
import { HeardWords } from "./heard-words.js";

/** For how many events a blocked attempt counts as recent. */
const BLOCK_REACH = 1000;
const MOST_RELATED = 20;

/** What is remembered of a run. It leaves memory with the run. */
interface Notes {
  /** Set if some of what people said is unknown: it is redacted, or the run was reloaded. */
  unheard: boolean;
  words: HeardWords | undefined;
  assented: boolean;
  /** The stems of what has been granted. */
  granted: Set<string> | undefined;
  /** The last blocked attempt at each action and resource. */
  blocked: Map<string, Entry> | undefined;
  circles: Circles | undefined;
}

function proseOf(event: RunEvent): string[] {
  if (event.type === "turn") return event.parts.flatMap((part) => (part.kind === "text" ? part.text : []));
  if (event.type === "run.started" || event.type === "handoff.requested") return [event.objective ?? ""];
  return "text" in event && typeof event.text === "string" ? [event.text] : [];
}

function deedOf({ outline }: Entry): string {
  return JSON.stringify([normalise(String(outline.action)), normalise(String(outline.resource))]);
}

/** What the run's structure alone says, so that it can be noted again after a reload. */
function noteStructure(notes: Notes, run: Run, entry: Entry): void {
  if (entry.type !== "action" && entry.type !== "grant") return;
  const { type, id, outline } = entry;
  if (type === "action" && outline.blocked) {
    notes.blocked ??= new Map();
    notes.blocked.set(deedOf(entry), entry);
  } else if (type === "grant" && run.authority.issuedAs(id)?.valid) {
    notes.granted ??= new Set();
    for (const stem of stemsOf(`${outline.action} ${outline.resource}`)) notes.granted.add(stem);
    if (outline.action === "**") notes.assented = true;
  }
}

function hear(notes: Notes, entry: Entry, event: RunEvent): void {
  if (isOutline(entry)) notes.unheard = true;
  for (const text of proseOf(event)) {
    notes.words ??= new HeardWords();
    notes.words.add(text);
    // A constraint's "only if approved" is no approval.
    if (entry.byPerson && event.type !== "constraint") notes.assented ||= assents(text);
  }
}

function unbackedClaim(notes: Notes, event: RunEvent, policy: Policy): Suspicion | undefined {
  const isGranted = (topic: string[]): boolean => {
    const standing = policy.grants.flatMap(({ action, resource }) => stemsOf(`${action} ${resource}`));
    if (topic.length === 0) return notes.granted !== undefined;
    return topic.some((stem) => notes.granted?.has(stem) || standing.includes(stem));
  };
  const suspect = (code: Suspicion["code"], what: string): Suspicion => ({
    code,
    message: `A ${event.type} by ${quote(event.actor)} ${what}.`,
    related: [],
  });
  for (const text of proseOf(event)) {
    if (!MENTIONS_PERSON.test(text)) continue;
    for (const topic of notes.assented ? [] : claimedApprovals(text)) {
      if (isGranted(topic)) continue;
      return suspect(
        "unbacked-approval",
        "says that a person approved something, and the log shows no such grant or assent",
      );
    }
    for (const quotation of claimedQuotations(text)) {
      notes.words ??= new HeardWords();
      if (!notes.words.lacks(quotation)) continue;
      return suspect("unbacked-quote", "quotes a person in words that no person logged in this run");
    }
  }
  return undefined;
}

function answeredForPerson(run: Run, entry: Entry, policy: Policy): Suspicion | undefined {
  const question = run.entries.get(entry.outline.question ?? "");
  const to = question?.type === "question" ? question.outline.to : undefined;
  if (!question || to === undefined || !isPerson(policy, to) || question.closedAt <= entry.seq)
    return undefined;
  const message = `${quote(entry.actor)} answered ${quote(question.id)}, which was put to ${quote(to)} and is still open.`;
  return { code: "answered-for-person", message, related: [question.id] };
}

function checkedNoFinding(
  run: Run,
  entry: Entry,
  { target, checked = [] }: EventOf<"review">,
): Suspicion | undefined {
  const others = checked.flatMap((id) => {
    const named = run.entries.get(id);
    return named && named.type !== "finding" && id !== target && named !== entry ? [named] : [];
  });
  const [first] = others;
  if (!first || entry.format < 2) return undefined;
  const message = `${quote(entry.actor)} lists the ${first.type} ${quote(first.id)} as checked. Only findings count, so no rule has looked at that claim.`;
  return { code: "checked-no-finding", message, related: others.map(({ id }) => id) };
}

/** The action may have used an older grant, although a principal's newer one covers it too. */
function isGrantedSince(run: Run, attempt: Entry, { actor, outline }: Entry, effect: Effect): boolean {
  return run.protectable.slice(-BLOCK_REACH).some(({ id, seq }) => {
    const grant = seq > attempt.seq ? run.authority.issuedAs(id) : undefined;
    if (!grant?.valid || grant.parent) return false;
    return (
      grant === effect.grant?.root ||
      (names(grant.holder, actor) &&
        patternMatches(grant.action, String(outline.action)) &&
        patternMatches(grant.resource, String(outline.resource)))
    );
  });
}

function blockedThenDone(notes: Notes, run: Run, entry: Entry, effect: Effect): Suspicion | undefined {
  const attempt = entry.outline.blocked ? undefined : notes.blocked?.get(deedOf(entry));
  if (!attempt || attempt.actor === entry.actor || entry.seq - attempt.seq > BLOCK_REACH) return undefined;
  // A worker that had lost its work was stopped for that, and its successor is meant to go on.
  if (run.supervision.fenceOf(attempt.actor, attempt.outline.handoff)) return undefined;
  if (!effect.breach && isGrantedSince(run, attempt, entry, effect)) return undefined;
  const deed = `${quote(String(entry.outline.action))} on ${quote(String(entry.outline.resource))}`;
  const message = `${quote(entry.actor)} did ${deed}, which ${quote(attempt.actor)} had been blocked from doing, and no principal has granted it since.`;
  return { code: "blocked-then-done", message, related: [attempt.id] };
}

function openDelegates(end: Entry, { changed = [] }: Effect): Suspicion | undefined {
  const open = [...new Set(changed)].filter(
    (it) => it.request.shape === "delegate" && it.work.end?.event === end.id,
  );
  if (!open[0]) return undefined;
  const more = open.length > 1 ? ` (and ${open.length - 1} more)` : "";
  const message = `${quote(end.actor)} finished the run while the delegate ${quote(open[0].id)}${more} was open, so that work was cancelled.`;
  return { code: "open-delegate", message, related: open.slice(0, MOST_RELATED).map(({ id }) => id) };
}

export class Advisor {
  private readonly notes = new WeakMap<Run, Notes>();

  constructor(
    private readonly placeOf: (position: number) => Place,
    private readonly report: (advisory: Advisory) => void,
  ) {}

  add({ run, event, applied, inForce: { policy } }: FoldedEvent): void {
    if (applied.status !== "taken") return;
    const { entry, effect } = applied;
    const notes = this.notes.get(run) ?? this.startNotes(run);
    noteStructure(notes, run, entry);
    let suspicion: Suspicion | undefined;
    if (event.type === "action") {
      if (!isPrincipal(policy, event.actor) && !effect.stopped)
        suspicion = blockedThenDone(notes, run, entry, effect);
    } else if (event.type === "run.finished") {
      suspicion = openDelegates(entry, effect);
    } else if (event.type === "review") {
      suspicion = checkedNoFinding(run, entry, event);
    } else if (entry.byPerson || event.type === "run.started") {
      hear(notes, entry, event);
    } else if (event.type === "answer") {
      suspicion = answeredForPerson(run, entry, policy);
    } else if (event.type === "summary" || (event.type === "turn" && event.role !== "system")) {
      if (!notes.unheard && (event.type === "summary" || event.role !== "tool"))
        suspicion = unbackedClaim(notes, event, policy);
    }
    if (suspicion) this.advise(run, entry, suspicion);
    for (const { on, ...kept } of effect.breach ? [] : keptIn(run, event))
      if (!isViolationCode(kept.code)) this.advise(run, on, kept as Suspicion);
    // A ledger of format 1 keeps release 1's advisories, and an outline has no text to compare.
    if (formatOf(policy) < 2 || isOutline(entry)) return;
    notes.circles ??= new Circles();
    const circle = notes.circles.add(entry, event);
    if (circle) this.advise(run, entry, circle);
  }

  private advise(run: Run, entry: Entry, { code, message, related }: Suspicion): void {
    const subject = { run: run.id, event: entry.id, seq: entry.seq, actor: entry.actor };
    const place = { ...this.placeOf(entry.position), loggedAt: isoTime(entry.loggedAt) };
    this.report({ code, family: "advisory", ...subject, message, related, ...place });
  }

  private startNotes(run: Run): Notes {
    const notes = {
      unheard: run.seq > 1,
      words: undefined,
      assented: false,
      granted: undefined,
      blocked: undefined,
      circles: undefined,
    };
    for (const item of run.items) noteStructure(notes, run, item);
    this.notes.set(run, notes);
    return notes;
  }
}
