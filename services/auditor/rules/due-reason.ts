// The auditor's own reading of the interfaces, one item at a time. It shares no code with the projector's.
import { type Entry, hasText, isDerived, isMarked } from "../../ledger/entry.js";
import { EntrySet } from "../../ledger/entry-map.js";
import type { Interface, Reason } from "../../ledger/fields.js";
import { isConversation } from "../../ledger/item-types.js";
import type { Situation } from "../../ledger/situation.js";
import { loggedInSubtasks } from "../../ledger/subtasks.js";

type Keeps = (item: Entry) => boolean;
const all: Keeps = () => true;
const none: Keeps = () => false;

const TABLE: Record<Interface, { turns: boolean; finding: Keeps; decision: Keeps; receipt: Keeps }> = {
  raw: { turns: true, finding: all, decision: all, receipt: all },
  "compact-pre": { turns: true, finding: all, decision: all, receipt: all },
  "compact-suf": { turns: true, finding: all, decision: all, receipt: all },
  typed: { turns: false, finding: all, decision: all, receipt: all },
  observed: {
    turns: false,
    finding: (item) => item.outline.provenance === "observed",
    decision: (item) => hasText(item, "ruledOut"),
    receipt: all,
  },
  "traj-drop": { turns: false, finding: none, decision: none, receipt: none },
};

export class DueReasons {
  summary: Entry | undefined;
  report: Entry | undefined;
  /** Whether the seal is of selection 2 or later. */
  private readonly isSecond: boolean;
  /** The `seq` after which the receiver keeps its own turns. */
  private ownTurnsAfter = 0;
  private readonly inSubtasks: EntrySet | undefined;
  private readonly trajectory: EntrySet;
  private readonly lastArtifacts = new Map<string | undefined, Entry>();
  private readonly focus: Set<string> | undefined;
  private readonly returning: { delegatedAt: number; received: EntrySet } | undefined;

  constructor(
    private readonly situation: Situation,
    private readonly style: Interface,
  ) {
    const { handoff, sender, receiver } = situation;
    this.isSecond = situation.versions.selection >= 2;
    this.trajectory = situation.trajectory();
    this.focus = handoff.request.focus && new Set(handoff.request.focus);
    if (this.isSecond && handoff.request.shape === "delegate" && !TABLE[style].turns)
      this.inSubtasks = loggedInSubtasks(situation);
    if (handoff.request.shape === "return") {
      this.returning = {
        delegatedAt: situation.delegations.returnable(handoff)?.opened.seq ?? 0,
        received: new EntrySet(situation.seq).addAll(situation.deliveredBy(situation.standingFor(receiver))),
      };
    }
    for (const item of situation.items) {
      if (item.type === "turn") {
        if (this.returning && item.actor === sender && !item.isPiece && !item.isRetracted(situation.seq))
          this.report = item;
      } else if (situation.isReadable(item)) {
        if (item.type === "artifact") this.lastArtifacts.set(item.outline.uri, item);
        if (item.type === "summary" && this.canStartFrom(item)) this.summary = item;
        if (item.type === "summary" && item.actor === receiver) this.ownTurnsAfter = item.seq;
      }
    }
  }

  /** The first reason that applies to the item, short of the budget. */
  of(item: Entry): Reason | undefined {
    const { situation } = this;
    if (item.isRedacted(situation.seq)) return "redacted";
    if (item.isRetracted(situation.seq)) return "retracted";
    if (!situation.isForReceiver(item)) return "not-for-receiver";
    if (situation.isProtected(item)) return undefined;
    if (this.isSuperseded(item)) return "superseded";
    if (this.isHeld(item)) return "already-held";
    if (situation.isOfOtherWork(item)) return "other-thread";
    if (isConversation(item)) return this.ofConversation(item);
    if (item.type === "question" || item.type === "answer") return undefined;
    if (this.focus && !this.focus.has(item.id)) return "out-of-focus";
    if (!this.focus && this.inSubtasks?.has(item) && item.actor !== situation.receiver) return "other-thread";
    if (item.type === "artifact") return undefined;
    if (this.isSecond && item.type === "action" && isDerived(item) && !item.outline.blocked) {
      if (isMarked(item, "minor") || item.outline.action === "fs/read") return "interface";
    }
    const column = item.type === "finding" || item.type === "decision" ? item.type : "receipt";
    return TABLE[this.style][column](item) ? undefined : "interface";
  }

  /** The turn of results which, for as long as it is delivered, makes this derived action needless. */
  standInFor({ restates }: Entry): Entry | undefined {
    if (!this.isSecond || !restates) return undefined;
    const { call, result } = restates;
    const outlastsActions = result === this.report || this.situation.isDialogue(result);
    return outlastsActions || this.of(call) || this.of(result) ? undefined : result;
  }

  private canStartFrom(summary: Entry): boolean {
    if (this.style === "compact-suf") return summary.actor === this.situation.receiver;
    return this.style === "compact-pre" && this.trajectory.has(summary);
  }

  /** Asked only of items that are not protected. */
  private isSuperseded(item: Entry): boolean {
    switch (item.type) {
      case "constraint":
      case "grant":
        return true;
      case "artifact":
        return (
          this.lastArtifacts.get(item.outline.uri) !== item || (this.isSecond && isMarked(item, "undone"))
        );
      case "receipt":
        return this.isSecond && this.hasSuccessor(item);
      case "finding":
        return this.hasSuccessor(item);
      default:
        return false;
    }
  }

  private hasSuccessor({ successors = [] }: Entry): boolean {
    return successors.some((later) => this.situation.isReadable(later));
  }

  private isHeld(item: Entry): boolean {
    if (!this.returning) return false;
    const { delegatedAt, received } = this.returning;
    const turns = this.isSecond ? item.restates : undefined;
    const speaksForIt = (turn: Entry): boolean => !turn.isRetracted(this.situation.seq) && this.isHeld(turn);
    if (turns && speaksForIt(turns.call) && speaksForIt(turns.result)) return true;
    return (
      item.actor === this.situation.receiver ||
      (item.byPerson && item.seq < delegatedAt) ||
      received.has(item)
    );
  }

  private isReceiversOwn({ type, actor, seq }: Entry): boolean {
    const { sender, receiver } = this.situation;
    const keepsOwn = this.isSecond && this.style !== "traj-drop" && sender !== receiver;
    return keepsOwn && type === "turn" && actor === receiver && seq > this.ownTurnsAfter;
  }

  private ofConversation(item: Entry): Reason | undefined {
    if (item === this.summary || item === this.report || this.situation.isDialogue(item)) return undefined;
    if (this.isReceiversOwn(item)) return undefined;
    if (!this.trajectory.has(item)) return item.byPerson ? "interface" : "other-thread";
    if (item.type === "summary") {
      return this.style === "raw" && item.actor !== this.situation.sender ? undefined : "interface";
    }
    if (this.summary && item.seq < this.summary.seq) return "summarised";
    return TABLE[this.style].turns ? undefined : "interface";
  }
}
