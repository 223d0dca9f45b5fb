// Who holds which work, until when, and what an expiry, a cancellation or the run's end does to it.
// It needs no clock: an expiry is an event, and counts only if ledger time bears it out.
import type { Breach, Entry } from "./entry.js";
import type { EventOf } from "./events.js";
import type { Moment } from "./grants.js";
import { type End, type Handoff, limitsIn, type Sign, sealOf, type Work } from "./handoffs.js";
import { append } from "./lists.js";
import { isPrincipal, type Policy } from "./policy.js";
import type { Handoffs } from "./run-handoffs.js";
import { FIELD_OF, LIMITS, type Limit } from "./time-limits.js";
import { delegateBehind, holderOf, isDelegate, isLost, isOver, latestOf, tailOf } from "./work.js";

export interface Deadline {
  limit: Limit;
  since: Sign;
  ms: number;
}

const NOTHING: readonly Handoff[] = [];

export function objectionToCancelling(work: Work, actor: string, policy: Policy): string | undefined {
  if (isPrincipal(policy, actor)) return undefined;
  const above = new Set([work]);
  for (const it of above) {
    const { from, request } = it.attempts[0] as Handoff;
    if ((it === work || isDelegate(it)) && (from === actor || request.actor === actor)) return undefined;
    for (const { work: served } of it.serves) above.add(served);
  }
  return "only a principal, its requester or a delegator above it may cancel a handoff";
}

export class Supervision {
  /** The work that has limits and is not over. */
  readonly timed = new Set<Work>();
  /** The work whose last attempt expired, and that the ledger is yet to offer again. */
  readonly owed = new Set<Work>();
  /** By actor: what it accepted, and has neither lost, returned nor passed on. */
  private readonly held = new Map<string, Set<Handoff>>();
  private readonly lastSeen = new Map<string, Sign>();
  private readonly lastTaken = new Map<string, Handoff>();
  /** Those who handed off work that nobody had handed them. */
  private readonly selfStarters = new Set<string>();
  /** By sender: the returns that have no outcome yet. */
  private readonly returning = new Map<string, Set<Handoff>>();
  /** A return that was logged first stands if it is sealed, so what would stop its work waits for its outcome. */
  private readonly deferred = new Map<Handoff, { work: Work; cause: Entry }[]>();
  private readonly closedBy = new Map<Handoff, Work[]>();
  private changed: Handoff[] = [];
  private now: Sign & { seq: number } = { id: "", time: 0, seq: 0 };

  constructor(private readonly handoffs: Handoffs) {}

  /** Before each event takes effect. Whatever a holder logs is a sign of life. */
  begin({ id, actor }: Entry, { seq, time }: Moment): void {
    this.now = { id, time, seq };
    if (this.held.has(actor)) this.lastSeen.set(actor, this.now);
  }

  /** After it: the handoffs whose standing it changed. */
  takeChanged(): readonly Handoff[] {
    if (this.changed.length === 0) return NOTHING;
    return this.changed.splice(0);
  }

  /** What a request by this sender would serve: all that it holds, or only what it names. */
  servedBy(sender: string, named: string | undefined): Handoff[] {
    const held = this.held.get(sender);
    if (named === undefined || !held) return [...(held ?? [])];
    const work = this.handoffs.get(named)?.work;
    return work ? [latestOf(tailOf(work))].filter((it) => held.has(it)) : [];
  }

  /** The attempt that an actor lost, if it acts under that one or has no other work. */
  fenceOf(actor: string, named: string | undefined): Handoff | undefined {
    const under = named === undefined ? undefined : this.handoffs.get(named);
    if (under?.stop && holderOf(under) === actor) return under;
    const last = this.lastTaken.get(actor);
    if (!last?.stop || this.held.get(actor)?.size) return undefined;
    return isDelegate(last.work) && this.selfStarters.has(actor) ? undefined : last;
  }

  deadlinesOf(work: Work): Deadline[] {
    const attempt = latestOf(work);
    const limits = limitsIn(attempt);
    if (!limits || attempt.stop || isOver(work)) return [];
    const { sealed, accepted, resumed } = work;
    const seen = this.lastSeen.get(holderOf(attempt) ?? "");
    const signs = {
      accept: accepted ? undefined : sealed,
      heartbeat: work.passedTo ? undefined : resumed && seen && resumed.time > seen.time ? resumed : seen,
      finish: accepted,
    };
    return LIMITS.flatMap((limit) => {
      const [since, ms] = [signs[limit], limits[FIELD_OF[limit]]];
      return since && ms ? { limit, since, ms } : [];
    });
  }

  requested(handoff: Handoff): void {
    const { work, from, request, previous } = handoff;
    work.attempts.push(handoff);
    if (request.shape === "return") {
      this.returning.set(from, (this.returning.get(from) ?? new Set<Handoff>()).add(handoff));
    } else if (previous) {
      this.owed.delete(work);
      Object.assign(work, { accepted: undefined, resumed: undefined });
    } else {
      if (!this.lastTaken.has(from)) this.selfStarters.add(from);
      for (const served of work.serves) served.below.push(work);
    }
  }

  decided(handoff: Handoff, entry: Entry): void {
    const { work, request, previous } = handoff;
    const seal = sealOf(handoff);
    if (request.shape === "return") {
      this.returning.get(handoff.from)?.delete(handoff);
      if (seal && handoff.settlement?.accepted !== false) this.close(handoff);
      for (const { work: waiting, cause } of this.deferred.get(handoff) ?? []) this.stop(waiting, cause);
      this.deferred.delete(handoff);
    } else if (!seal) {
      this.end(work, previous ? "expired" : "declined", entry);
    } else if (!work.end) {
      work.sealed = this.now;
      if (limitsIn(handoff)) this.timed.add(work);
      for (const served of previous || isDelegate(work) ? [] : work.serves) {
        if (served.stop || served.work.end || served.work.passedTo) continue;
        served.work.passedTo = work;
        this.release(served);
        if (limitsIn(served)) this.changed.push(served);
      }
    }
  }

  settled(handoff: Handoff, entry: Entry): void {
    const { work, request } = handoff;
    const isAccepted = holderOf(handoff) !== undefined;
    if (request.shape === "return") {
      for (const closed of isAccepted ? [] : (this.closedBy.get(handoff) ?? [])) {
        closed.end = undefined;
        this.resume(closed);
      }
      this.closedBy.delete(handoff);
    } else if (!isAccepted) {
      this.end(work, "declined", entry);
    } else if (!work.end) {
      work.accepted = this.now;
      this.lastTaken.set(entry.actor, handoff);
      this.lastSeen.set(entry.actor, this.now);
      this.hold(handoff);
    }
  }

  expire(entry: Entry, { handoff, limit, validUntil }: EventOf<"handoff.expired">): void {
    const attempt = this.handoffs.get(handoff);
    const { time } = this.now;
    if (!attempt || attempt !== latestOf(attempt.work) || this.awaitedReturn(attempt.work)) return;
    const hasPassed = this.deadlinesOf(attempt.work).some(
      (it) => it.limit === limit && it.since.time + it.ms <= time,
    );
    if (hasPassed && !(validUntil && Date.parse(validUntil) < time)) this.stop(attempt.work, entry, limit);
  }

  cancel(entry: Entry, id: string, { policy }: Moment): Breach<"unauthorised-change"> | undefined {
    const handoff = this.handoffs.get(id);
    if (!handoff) return undefined;
    const why = objectionToCancelling(handoff.work, entry.actor, policy);
    if (why) return { code: "unauthorised-change", why, related: [id] };
    if (handoff.request.shape !== "return" && !isOver(handoff.work)) this.stop(handoff.work, entry);
    return undefined;
  }

  /** Offers and delegates are cut short. Whoever had the run's own work has simply come to its end. */
  finish(entry: Entry, outcome: EventOf<"run.finished">["outcome"]): void {
    for (const handoff of this.handoffs.all) {
      const { work, request, settlement } = handoff;
      // A delegate can be returned without having been accepted, and is then still on offer.
      if (request.shape === "return" || (work.end && !handoff.stop && sealOf(handoff))) {
        if (settlement || handoff.outcome?.event.type === "handoff.refused") continue;
        handoff.stop = { seq: entry.seq, cause: entry, limit: undefined, holder: undefined };
        this.changed.push(handoff);
      } else if (handoff === latestOf(work) && !isOver(work)) {
        if (delegateBehind(work) || !settlement || handoff.stop) this.stop(work, entry);
        else this.end(work, outcome === "abandoned" ? "cancelled" : outcome, entry);
      }
    }
    this.closedBy.clear();
  }

  private awaitedReturn(work: Work): Handoff | undefined {
    const tail = latestOf(tailOf(work));
    for (const it of this.returning.get(holderOf(tail) ?? tail.request.to) ?? []) {
      const named = this.handoffs.get(it.returns?.delegate ?? it.under ?? "");
      if (!named || tailOf(named.work) === tail.work) return it;
    }
    return undefined;
  }

  /** Cuts short the work's latest attempt, and all that served only work which is now lost or over. */
  private stop(root: Work, cause: Entry, ownLimit?: Limit): void {
    const reached = [root];
    for (const work of reached) {
      const attempt = latestOf(work);
      const awaited = work.end ? undefined : this.awaitedReturn(work);
      if (awaited) {
        append(this.deferred, awaited, { work, cause });
        continue;
      }
      if (!work.end) {
        const limit = work === root ? ownLimit : undefined;
        const holder = holderOf(latestOf(tailOf(work))) ?? holderOf(attempt);
        if (!attempt.stop) this.handoffs.stop(attempt, { seq: this.now.seq, cause, limit, holder });
        work.passedTo = undefined;
        this.release(attempt);
        this.changed.push(attempt);
        if (!limit || work.attempts.length >= (limitsIn(attempt)?.attempts ?? 1))
          this.end(work, limit ? "expired" : "cancelled", cause);
        else this.owed.add(work);
      }
      for (const below of attempt.below.splice(0))
        if (below.serves.every((it) => it.stop || it.work.end)) reached.push(below);
    }
  }

  private close(returned: Handoff): void {
    const { carriers = [] } = this.handoffs.delegationsBefore(returned.seq).returnable(returned) ?? {};
    for (const [index, { work }] of carriers.entries()) {
      if (work.end || (index > 0 && !work.serves.every((it) => it.work.end))) continue;
      append(this.closedBy, returned, work);
      this.end(work, returned.returns?.outcome ?? "success", { actor: returned.from, id: returned.id });
    }
  }

  private end(work: Work, outcome: End["outcome"], by: Pick<Entry, "actor" | "id">): void {
    if (work.end) return;
    work.end = { seq: this.now.seq, outcome, by: by.actor, event: by.id };
    this.owed.delete(work);
    this.release(latestOf(work));
    this.changed.push(...work.attempts);
    for (const served of work.serves) {
      if (served.work.passedTo !== work || served.work.end || !isLost(work)) continue;
      served.work.passedTo = undefined;
      this.resume(served.work);
    }
  }

  private resume(work: Work): void {
    const attempt = latestOf(work);
    work.resumed = this.now;
    if (limitsIn(attempt)) this.timed.add(work);
    if (!work.passedTo) this.hold(attempt);
    this.changed.push(...work.attempts);
  }

  private hold(attempt: Handoff): void {
    const holder = holderOf(attempt);
    if (holder !== undefined)
      this.held.set(holder, (this.held.get(holder) ?? new Set<Handoff>()).add(attempt));
  }

  private release(attempt: Handoff): void {
    this.held.get(holderOf(attempt) ?? "")?.delete(attempt);
    if (isOver(attempt.work)) this.timed.delete(attempt.work);
  }
}
