// Sorts the items before a request into those to deliver and those to withhold, before the budget.
import { type Entry, hasText, type ItemEntry, isDerived, isMarked } from "../ledger/entry.js";
import { EntryMap, EntrySet } from "../ledger/entry-map.js";
import type { Interface, Reason } from "../ledger/fields.js";
import { ITEM_TRAITS, isConversation } from "../ledger/item-types.js";
import type { Situation } from "../ledger/situation.js";
import { loggedInSubtasks } from "../ledger/subtasks.js";

export interface Selection {
  /** Whatever is absent is delivered. */
  withheld: EntryMap<Reason>;
  /** The summary that a `compact-*` envelope starts from. */
  summary: Entry | undefined;
  /** The sender's last turn that is neither retracted nor a piece, on a `return`. */
  report: Entry | undefined;
}

const carriesTurns = (style: Interface): boolean => style === "raw" || style.startsWith("compact");

type Test = (item: ItemEntry) => boolean;
const NONE: Test = () => false;

function superseded(situation: Situation): Test {
  const isSecond = situation.versions.selection >= 2;
  const newest = new Map<string | undefined, number>();
  for (const item of situation.items) {
    if (item.type === "artifact" && situation.isReadable(item)) newest.set(item.outline.uri, item.seq);
  }
  return (item) => {
    if (item.type === "finding" || (isSecond && item.type === "receipt"))
      return item.successors?.some((later) => situation.isReadable(later)) ?? false;
    if (item.type === "artifact")
      return item.seq < (newest.get(item.outline.uri) ?? 0) || (isSecond && isMarked(item, "undone"));
    return (item.type === "constraint" || item.type === "grant") && !situation.isProtected(item);
  };
}

function alreadyHeld(situation: Situation): Test {
  if (situation.handoff.request.shape !== "return") return NONE;
  const { seq, receiver, delegations } = situation;
  const delegated = delegations.returnable(situation.handoff)?.opened.seq ?? 0;
  const received = new EntrySet(seq).addAll(situation.deliveredBy(situation.standingFor(receiver)));
  const isHeld = (item: Entry): boolean =>
    (item.actor === receiver || (item.byPerson && item.seq < delegated) || received.has(item)) &&
    !situation.isProtected(item);
  if (situation.versions.selection < 2) return isHeld;
  const stands = (turn: Entry): boolean => isHeld(turn) && !turn.isRetracted(seq);
  return (item) =>
    isHeld(item) || (!!item.restates && stands(item.restates.call) && stands(item.restates.result));
}

/** Without this, each of a hundred delegates would be sent the work of all those before it. */
function ofOtherDelegates(situation: Situation, style: Interface): Test {
  const { shape, focus } = situation.handoff.request;
  if (situation.versions.selection < 2 || shape !== "delegate" || focus || carriesTurns(style)) return NONE;
  const logged = loggedInSubtasks(situation);
  return (item) => logged.has(item) && ITEM_TRAITS[item.type].focusable && item.actor !== situation.receiver;
}

/** An agent that hands over to itself is changing its model or its context, and its turns are the trajectory. */
function receiversOwnTurns(situation: Situation, style: Interface): Test {
  const { items, sender, receiver, versions } = situation;
  if (versions.selection < 2 || style === "traj-drop" || sender === receiver) return NONE;
  const summary = items.findLast(
    (item) => item.type === "summary" && item.actor === receiver && situation.isReadable(item),
  );
  return (item) => item.type === "turn" && item.actor === receiver && item.seq > (summary?.seq ?? 0);
}

/** A blocked attempt is kept, so that the receiver does not make it again. */
function isRoutine(item: Entry): boolean {
  if (item.type !== "action" || !isDerived(item) || item.outline.blocked) return false;
  return item.outline.action === "fs/read" || isMarked(item, "minor");
}

function outOfFocus({ handoff }: Situation): Test {
  if (!handoff.request.focus) return NONE;
  const focus = new Set(handoff.request.focus);
  return (item) => ITEM_TRAITS[item.type].focusable && !focus.has(item.id);
}

function startingSummary(situation: Situation, style: Interface, trajectory: EntrySet): Entry | undefined {
  if (style !== "compact-pre" && style !== "compact-suf") return undefined;
  return situation.items.findLast(
    (item) =>
      item.type === "summary" &&
      situation.isReadable(item) &&
      (style === "compact-pre" ? trajectory.has(item) : item.actor === situation.receiver),
  );
}

function carriesRecord(style: Interface, item: ItemEntry): boolean {
  if (style === "traj-drop") return item.type === "artifact" || !ITEM_TRAITS[item.type].focusable;
  if (style !== "observed") return true;
  if (item.type === "finding") return item.outline.provenance === "observed";
  return item.type !== "decision" || hasText(item, "ruledOut");
}

export function select(situation: Situation, style: Interface): Selection {
  const { items, sender } = situation;
  const trajectory = situation.trajectory();
  const summary = startingSummary(situation, style, trajectory);
  const report =
    situation.handoff.request.shape === "return"
      ? items.findLast(
          (item) =>
            item.type === "turn" &&
            item.actor === sender &&
            !item.isPiece &&
            !item.isRetracted(situation.seq),
        )
      : undefined;
  const isOwn = receiversOwnTurns(situation, style);
  const isSuperseded = superseded(situation);
  const isHeld = alreadyHeld(situation);
  const isOutOfFocus = outOfFocus(situation);
  const isOfOtherDelegate = ofOtherDelegates(situation, style);
  const withTurns = carriesTurns(style);

  const ofTalk = (item: ItemEntry): Reason | undefined => {
    if (item === summary || item === report || situation.isDialogue(item) || isOwn(item)) return undefined;
    if (!item.byPerson && !trajectory.has(item)) return "other-thread";
    if (item.type === "turn" && item.seq < (summary?.seq ?? 0)) return "summarised";
    const isCarried = item.type === "turn" ? withTurns : style === "raw" && item.actor !== sender;
    return isCarried && trajectory.has(item) ? undefined : "interface";
  };
  const reasonFor = (item: ItemEntry): Reason | undefined => {
    if (item.isRedacted(situation.seq)) return "redacted";
    if (item.isRetracted(situation.seq)) return "retracted";
    if (!situation.isForReceiver(item)) return "not-for-receiver";
    if (isSuperseded(item)) return "superseded";
    if (isHeld(item)) return "already-held";
    if (situation.isOfOtherWork(item)) return "other-thread";
    if (isConversation(item)) return ofTalk(item);
    if (isOutOfFocus(item)) return "out-of-focus";
    if (isOfOtherDelegate(item)) return "other-thread";
    const isLeftOut = !carriesRecord(style, item) || (situation.versions.selection >= 2 && isRoutine(item));
    return isLeftOut ? "interface" : undefined;
  };
  const withheld = new EntryMap<Reason>(situation.seq);
  for (const item of items) withheld.set(item, reasonFor(item));
  return { withheld, summary, report };
}
