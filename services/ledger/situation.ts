// The facts of a run as of one request, as the contract defines them. Nothing here selects or judges.

import { assert } from "./assert.js";
import { briefOf } from "./brief.js";
import type { Delegations } from "./delegations.js";
import type { Entry, ItemEntry } from "./entry.js";
import { EntrySet } from "./entry-map.js";
import { estimateTokens } from "./format/estimator-1.js";
import { ESTIMATORS, formatOf, newestVersions, type Versions } from "./format/versions.js";
import { isLive } from "./grants.js";
import { type Handoff, sealOf } from "./handoffs.js";
import { isConversation } from "./item-types.js";
import { names } from "./names.js";
import type { StandingGrant } from "./policy.js";
import { excessQuestions } from "./questions.js";
import { type Range, within } from "./ranges.js";
import { besideRetriedWork } from "./retried-work.js";
import type { Run } from "./run.js";
import { asEvent, standingConstraints } from "./standing.js";

export class Situation {
  readonly seq: number;
  readonly sender: string;
  readonly receiver: string;
  // Each is worked out when first needed, so that a refusal costs nothing like a seal.
  private standingHandoffs: Handoff[] | undefined;
  private earlierItems: ItemEntry[] | undefined;
  private objectiveId: string | undefined;
  private newestReceipt: Entry | undefined;
  private excess: Set<Entry> | undefined;
  private otherWork: Set<Entry> | undefined;

  /** The projector decides by the newest versions of the request's format. The auditor gives the outcome's own. */
  constructor(
    readonly run: Run,
    readonly handoff: Handoff,
    readonly versions: Versions = newestVersions(formatOf(handoff.inForce.policy)),
  ) {
    this.seq = handoff.seq;
    this.sender = handoff.from;
    this.receiver = handoff.request.to;
  }

  get standing(): Handoff[] {
    this.standingHandoffs ??= this.run.handoffs.standingBefore(this.seq);
    return this.standingHandoffs;
  }

  get delegations(): Delegations {
    return this.run.handoffs.delegationsBefore(this.seq);
  }

  /** Every item before the request. */
  get items(): ItemEntry[] {
    this.earlierItems ??= this.run.itemsBefore(this.seq);
    return this.earlierItems;
  }

  /** On the ledger's takeover of a delegate: whether the item has nothing to do with that. */
  isOfOtherWork(item: Entry): boolean {
    if (!this.handoff.previous) return false;
    this.otherWork ??= besideRetriedWork(this.run, this.handoff, this.items);
    return this.otherWork.has(item);
  }

  isForReceiver(item: Entry): boolean {
    if (this.run.restrictions.isRestricted(item, this.receiver)) return false;
    const grant = item.type === "grant" ? this.run.authority.issuedAs(item.id) : undefined;
    return !grant || names(grant.holder, this.receiver);
  }

  isReadable(item: Entry): boolean {
    const { seq } = this;
    return item.seq < seq && !item.isRedacted(seq) && !item.isRetracted(seq) && this.isForReceiver(item);
  }

  isLiveGrant(item: Entry): boolean {
    const grant = this.run.authority.issuedAs(item.id);
    return grant !== undefined && isLive(grant, this.handoff.moment);
  }

  isExcessQuestion(item: Entry): boolean {
    if (item.type !== "question") return false;
    this.excess ??= excessQuestions(this);
    return this.excess.has(item);
  }

  isProtected(item: Entry): boolean {
    if (this.isExcessQuestion(item)) return false;
    if (item.type === "constraint" || item.type === "question") return item.closedAt > this.seq;
    return item.type === "grant" && this.isForReceiver(item) && this.isLiveGrant(item);
  }

  /** The protected items that the receiver may read, which every envelope for it must hold. */
  protectedItems(): Entry[] {
    return this.run.protectable.filter((item) => this.isReadable(item) && this.isProtected(item));
  }

  isDialogue(item: Entry): boolean {
    return item.dialogueAt < this.seq;
  }

  /** Whether it is the last receipt that the receiver may read. */
  isLastReceipt(item: Entry): boolean {
    if (item.type !== "receipt") return false;
    this.newestReceipt ??= this.items.findLast((it) => it.type === "receipt" && this.isReadable(it));
    return item === this.newestReceipt;
  }

  standingFor(actor: string): Handoff[] {
    return this.run.handoffs.standingFor(actor, this.seq);
  }

  /** The items that these handoffs' envelopes held. */
  deliveredBy(handoffs: Handoff[]): Entry[] {
    // flatMap is many times slower on lists this long.
    const ranges = ([] as Range[]).concat(...handoffs.map((handoff) => sealOf(handoff)?.included ?? []));
    return ranges.length === 0 ? [] : within(this.items, ranges);
  }

  /** The sender's trajectory. */
  trajectory(): EntrySet {
    const received = this.standingFor(this.sender);
    const last = received.findLast(({ request }) => request.shape !== "return");
    const inherited = this.deliveredBy(received.filter((it) => it === last || it.request.shape === "return"));
    const trajectory = new EntrySet(this.seq).addAll(inherited.filter(isConversation));
    for (const item of this.items)
      if (item.actor === this.sender && isConversation(item)) trajectory.add(item);
    return trajectory;
  }

  standingGrants(): StandingGrant[] {
    return this.run.authority.liveStanding(this.receiver, this.handoff.moment);
  }

  /** What the envelope takes from the policy: every standing constraint, and the receiver's live standing grants. */
  standingIds(): string[] {
    return [...standingConstraints(this.handoff.inForce.policy), ...this.standingGrants()].map(
      ({ id }) => id,
    );
  }

  /** The id of the event that states this handoff's objective. */
  objectiveFrom(): string {
    this.objectiveId ??= this.findObjective();
    return this.objectiveId;
  }

  private findObjective(): string {
    const { request, previous } = this.handoff;
    const earlier = previous && sealOf(previous);
    if (earlier) return earlier.objectiveFrom;
    if (request.objective !== undefined) return request.id;
    const actor = request.shape === "return" ? this.receiver : this.sender;
    const last = this.standingFor(actor).findLast((handoff) => handoff.request.shape !== "return");
    return (last && sealOf(last)?.objectiveFrom) ?? this.run.start?.event.id ?? request.id;
  }

  tokensOf(items: Entry[]): number {
    return items.reduce((sum, item) => sum + item.tokens(this.versions.estimator), 0);
  }

  /** What the envelope takes before any item. */
  headerTokens(): number {
    const { objective, done, nextAction, note, workspace, result } = briefOf(
      this.run,
      this.handoff,
      this.objectiveFrom(),
    );
    const request = { ...this.handoff.request, done, nextAction: nextAction ?? undefined };
    const estimator = ESTIMATORS[this.versions.estimator - 1];
    assert(estimator, "a format allows only estimators that exist");
    return standingConstraints(this.handoff.inForce.policy).reduce(
      (sum, constraint) => sum + estimator.itemTokens(asEvent(this.run.id, constraint)),
      estimator.headerTokens(request, objective, this.standingGrants(), note) +
        (result === undefined ? 0 : estimateTokens(JSON.stringify(result))) +
        (workspace ? estimator.workspaceTokens(workspace) : 0),
    );
  }
}
