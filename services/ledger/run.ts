// The fold over one run's events. It numbers them, and keeps the facts that projector and auditor share.

import { Approvals } from "./approvals.js";
import { Authority, type AuthorityBreach, deedOf } from "./authority.js";
import { keysOf, type PolicyInForce } from "./control.js";
import { Conversation } from "./conversation.js";
import { Entry, type ItemEntry, isDerived, isMarked, NEVER, type Stamp } from "./entry.js";
import { type EventOf, isOutcome, isSupervising, LATER_TYPES, type RunEvent } from "./events.js";
import { Finishers } from "./finishers.js";
import { sameContent } from "./format/hash.js";
import { isSignedBy } from "./format/signature.js";
import { formatOf } from "./format/versions.js";
import type { Grant, Moment } from "./grants.js";
import type { Handoff } from "./handoffs.js";
import type { ItemType } from "./item-types.js";
import { ITEM_TRAITS } from "./item-types.js";
import { malformedEventField } from "./later-fields.js";
import { LoggedChecks } from "./logged-checks.js";
import { LEDGER_ACTOR, LEDGER_ID_PREFIX, names, quote } from "./names.js";
import { News } from "./news.js";
import { tiePiece } from "./pieces.js";
import { isPrincipal, modelOfAgent, type Policy } from "./policy.js";
import { describeProblem } from "./problems.js";
import { firstFrom } from "./ranges.js";
import { redact } from "./redactions.js";
import { Restrictions } from "./restrictions.js";
import { retract } from "./retractions.js";
import { Reviews } from "./reviews.js";
import { Handoffs } from "./run-handoffs.js";
import { Supervision } from "./supervision.js";
import type { Measurable, TextMode } from "./turn-measures.js";
import { reservedPart } from "./validate.js";
import type { Review } from "./verdicts.js";
import { latestOf } from "./work.js";

export interface Effect {
  breach?: AuthorityBreach | undefined;
  /** The rule that an action breaks which the gate logged, and so should have stopped. */
  stopped?: AuthorityBreach | undefined;
  /** The handoff that the event requested, decided or settled. */
  handoff?: Handoff | undefined;
  /** The events that it redacted, without their pieces. */
  redacted?: Entry[];
  /** The grant under which it acted. */
  grant?: Grant | undefined;
  review?: Review;
  /** The handoffs whose work it stopped, ended or gave back. */
  changed?: readonly Handoff[];
}

export type Applied =
  | { status: "taken"; entry: Entry; effect: Effect }
  | { status: "repeated" | "conflicting"; first: Entry }
  | { status: "impersonating" | "malformed"; why: string };

const NO_EFFECT: Effect = {};
const NO_FIELDS: Partial<EventOf<"handoff.requested">> = {};

export class Run {
  readonly entries = new Map<string, Entry>();
  readonly items: ItemEntry[] = [];
  /** The constraints, questions and grants among the items. */
  readonly protectable: Entry[] = [];
  readonly handoffs = new Handoffs();
  readonly supervision = new Supervision(this.handoffs);
  readonly approvals = new Approvals();
  readonly authority = new Authority(this.entries, this.handoffs, this.supervision);
  readonly restrictions = new Restrictions(this.entries);
  readonly reviews = new Reviews(this.entries, this.handoffs);
  readonly checks = new LoggedChecks();
  readonly conversation = new Conversation();
  start: { seq: number; event: EventOf<"run.started"> } | undefined;
  finishedAt = NEVER;
  /** The `run.finished` events by those who may finish it. */
  readonly ends: Entry[] = [];
  seq = 0;
  /** Whether any event was read without its text. */
  hasOutlines = false;
  /** Ledger time, which never goes backward. */
  time: number | undefined;
  private readonly news = new News();
  private readonly finishers = new Finishers();
  /** The `seq` of the first item of each actor and type. */
  private readonly firstItems = new Map<string, Partial<Record<RunEvent["type"], number>>>();

  constructor(
    readonly id: string,
    private readonly text: TextMode,
  ) {}

  /** The point at which the next event would be judged. */
  now(policy: Policy, time = this.time ?? 0): Moment {
    const finished = this.finishedAt <= this.seq;
    return { seq: this.seq + 1, time: Math.max(time, this.time ?? time), policy, finished };
  }

  hasLogged(actor: string, type: ItemType, before: number): boolean {
    return (this.firstItems.get(actor)?.[type] ?? NEVER) < before;
  }

  itemsBefore(seq: number): ItemEntry[] {
    return this.items.slice(0, firstFrom(this.items, seq));
  }

  apply(event: RunEvent, hashed: Measurable, stamp: Stamp): Applied {
    const why = this.impersonation(event, hashed, stamp.inForce);
    if (why) return { status: "impersonating", why };
    const problem = malformedEventField(formatOf(stamp.inForce.policy), event);
    if (problem) return { status: "malformed", why: `is not valid: ${describeProblem(problem)}` };
    const first = this.entries.get(event.id);
    if (first) return { status: sameContent(first, hashed) ? "repeated" : "conflicting", first };

    if (stamp.loggedAt !== undefined) this.time = Math.max(stamp.loggedAt, this.time ?? stamp.loggedAt);
    const moment = this.now(stamp.inForce.policy);
    this.seq += 1;
    const entry = new Entry({
      seq: this.seq,
      event,
      hashed,
      stamp,
      text: this.text,
      restrictions: this.restrictions,
    });
    // Before the entry is known, so that an event cannot name itself.
    if (event.type === "turn") {
      if (entry.isPiece) tiePiece(entry, this.entries);
      this.conversation.add(entry, event);
      this.news.addTurn(entry, event, this.text === "keep-text", hashed.measures?.digests);
    }
    this.authority.follow(moment);
    this.finishers.add(entry, event, moment.policy);
    this.supervision.begin(entry, moment);
    const isKnown = entry.format >= (LATER_TYPES.get(event.type) ?? 1);
    const own = isKnown ? this.takeEffect(entry, event, moment, stamp) : NO_EFFECT;
    const changed = this.supervision.takeChanged();
    if (changed.length > 0)
      this.approvals.withdraw(changed, entry, (actor) => !!this.supervision.fenceOf(actor, undefined));
    const effect = changed.length > 0 ? { ...own, changed } : own;
    this.entries.set(entry.id, entry);
    this.hasOutlines ||= entry.isOutline;
    if (entry.isItem()) this.addItem(entry);
    return { status: "taken", entry, effect };
  }

  private addItem(item: ItemEntry): void {
    const { type, actor, seq } = item;
    this.items.push(item);
    if (ITEM_TRAITS[type].protectable) this.protectable.push(item);
    const firsts = this.firstItems.get(actor);
    if (firsts) firsts[type] ??= seq;
    else this.firstItems.set(actor, { [type]: seq });
    this.restrictions.add(item);
    this.news.addItem(item);
    if (type === "turn" && item.byPerson) this.handoffs.notePersonsTurn();
  }

  private impersonation(
    event: RunEvent,
    hashed: Measurable,
    { policy, ledger }: PolicyInForce,
  ): string | undefined {
    if (isOutcome(event) && event.actor === LEDGER_ACTOR && event.id === LEDGER_ID_PREFIX + event.handoff) {
      // Otherwise an early forgery would take the id that the real outcome needs.
      if (!this.handoffs.get(event.handoff))
        return `decides ${quote(event.handoff)}, which nobody had requested`;
    } else if (event.actor !== LEDGER_ACTOR || formatOf(policy) < 2 || !isSupervising(event)) {
      const reserved = reservedPart(event, formatOf(policy));
      if (reserved) return `takes ${reserved}, which is the ledger's alone`;
    }
    const keys = keysOf(policy, event.actor);
    if (keys.length === 0 || isSignedBy(keys, event.signature, { ledger, hash: hashed.hash }))
      return undefined;
    return `lacks a good signature under a key that the policy lists for ${quote(event.actor)}`;
  }

  private takeEffect(entry: Entry, event: RunEvent, moment: Moment, { inForce, custody }: Stamp): Effect {
    switch (event.type) {
      case "run.started":
        if (!this.start) this.authority.bans.locate(event.labels);
        this.start ??= { seq: entry.seq, event };
        break;
      case "run.finished":
        return this.finish(entry, event, moment.policy);
      case "constraint":
        if (event.forbids) this.authority.bans.add(entry, event.forbids, moment.policy);
        break;
      case "finding":
        if (event.requiresReview) this.reviews.requirePerson(entry);
        this.supersede(entry, event.supersedes, moment.policy);
        break;
      case "decision":
        this.supersede(entry, event.supersedes, moment.policy);
        break;
      case "receipt":
        if (entry.format >= 2) this.supersede(entry, event.supersedes, moment.policy);
        break;
      case "answer":
        this.answer(entry, event.question, moment.policy);
        break;
      case "item.fetched":
        this.reviews.noteFetch(entry, event.item);
        break;
      case "review":
        return { review: this.reviews.add(entry, event) };
      case "draft.checked":
        this.checks.add(entry, event, this.entries);
        break;
      case "flag.waived":
        return { breach: this.checks.waive(entry, event.flag) };
      case "grant":
        this.approvals.grant(entry, event, moment.policy);
        return { breach: this.authority.issue(event, moment) };
      case "revocation":
        return { breach: this.authority.revoke(event, moment) };
      case "action":
        if (isDerived(entry)) entry.restates = this.conversation.turnsOfCall(event.actor, event.callId);
        return this.act(entry, event, moment);
      case "redaction":
        return redact(this, entry, event, { policy: moment.policy, custody });
      case "retraction": {
        const targets = event.targets.flatMap((id) => this.entries.get(id) ?? []);
        return { breach: retract(entry, targets, moment.policy) };
      }
      case "handoff.requested": {
        const handoff = this.handoffs.add(this.foresee(event, moment, inForce));
        this.supervision.requested(handoff);
        return { handoff };
      }
      case "handoff.sealed":
      case "handoff.refused": {
        const handoff = this.handoffs.decide(entry, event);
        if (handoff) this.supervision.decided(handoff, entry);
        return { handoff };
      }
      case "handoff.accepted":
      case "handoff.declined": {
        const handoff = this.handoffs.settle(entry.seq, event);
        if (handoff) this.supervision.settled(handoff, entry);
        return { handoff };
      }
      case "handoff.expired":
        this.supervision.expire(entry, event);
        break;
      case "handoff.cancelled":
        return { breach: this.supervision.cancel(entry, event.handoff, moment) };
      case "approval.requested":
        this.approvals.request(entry, event, this.ends[0], (deed) => {
          const { grant, breach } = this.authority.judge(deed, moment);
          return breach ? undefined : grant?.id;
        });
        break;
      case "approval.denied":
        return { breach: this.approvals.deny(entry, event.approval, moment.policy) };
      case "violation.triaged":
        if (entry.byPerson) break;
        return { breach: { code: "unauthorised-change", why: "only a person may triage", related: [] } };
    }
    return NO_EFFECT;
  }

  private finish(entry: Entry, { outcome }: EventOf<"run.finished">, policy: Policy): Effect {
    if (entry.format >= 2 && !this.finishers.includes(entry.actor, policy)) {
      const why = "only a principal, its starter or an agent that has had its own work may finish a run";
      return { breach: { code: "unauthorised-change", why, related: [] } };
    }
    this.finishedAt = Math.min(this.finishedAt, entry.seq);
    if (this.ends.push(entry) === 1 && entry.format >= 2) {
      this.supervision.finish(entry, outcome);
      this.approvals.finish(entry);
    }
    return NO_EFFECT;
  }

  private supersede(entry: Entry, id: string | undefined, policy: Policy): void {
    const old = id === undefined ? undefined : this.entries.get(id);
    if (old?.type !== entry.type) return;
    // A receipt is no opinion of its author's, so whoever runs the command again replaces it.
    if (old.type === "receipt" || old.actor === entry.actor || isPrincipal(policy, entry.actor)) {
      old.successors ??= [];
      old.successors.push(entry);
    } else if (old.type === "finding") {
      this.reviews.noteRival(old, entry);
    }
  }

  private answer({ actor, seq }: Entry, id: string, policy: Policy): void {
    const question = this.entries.get(id);
    if (question?.type !== "question") return;
    const { to } = question.outline;
    if (to === undefined || names(to, actor) || isPrincipal(policy, actor)) {
      question.closedAt = Math.min(question.closedAt, seq);
    }
  }

  private act(entry: Entry, event: EventOf<"action">, moment: Moment): Effect {
    if (event.blocked) this.approvals.refuse(deedOf(event, entry));
    if (event.blocked || isPrincipal(moment.policy, event.actor)) return NO_EFFECT;
    const verdict = this.authority.act(deedOf(event, entry), moment);
    return verdict.breach && isMarked(entry, "gated")
      ? { grant: verdict.grant, stopped: verdict.breach }
      : verdict;
  }

  /** The handoff that a request would open as the next event. */
  foresee(event: EventOf<"handoff.requested">, moment: Moment, inForce: PolicyInForce): Handoff {
    const from = event.from ?? event.actor;
    const { conversation } = this;
    const isFormat2 = formatOf(inForce.policy) >= 2;
    const implicit = isFormat2 && event.implicit === true;
    const { handoff: under, retries, delegate, outcome, result } = isFormat2 ? event : NO_FIELDS;
    const expired = retries === undefined ? undefined : this.handoffs.get(retries);
    const previous =
      expired && this.supervision.owed.has(expired.work) && expired === latestOf(expired.work)
        ? expired
        : undefined;
    const isReturn = event.shape === "return";
    return this.handoffs.next(moment.seq, event, {
      under,
      returns: isReturn ? { delegate, outcome, result } : undefined,
      work: previous?.work ?? {
        attempts: [],
        serves: isReturn ? [] : this.supervision.servedBy(from, under),
      },
      previous,
      fence: event.actor === from ? this.supervision.fenceOf(from, under) : undefined,
      moment,
      inForce,
      fromModel: event.fromModel ?? conversation.modelOfSender(from) ?? modelOfAgent(inForce.policy, from),
      toModel:
        event.toModel ?? conversation.modelOfReceiver(event.to) ?? modelOfAgent(inForce.policy, event.to),
      implicit,
      note: (isFormat2 && event.note) || undefined,
      workspace: isFormat2 ? event.workspace : undefined,
      news: this.news.soFar(implicit),
    });
  }
}
