// Assembles an envelope from a logged seal. Selection never runs here.

import { briefOf } from "./brief.js";
import { type Entry, type ItemEntry, OPERATOR } from "./entry.js";
import type { Advice, EventOf, RunEvent, Seal } from "./events.js";
import type { Direction, Interface, Reason, Shape } from "./fields.js";
import { digestOf, type JsonObject } from "./format/canonical.js";
import { hashEvent } from "./format/hash.js";
import { jsonBytes } from "./format/json-bytes.js";
import { type Handoff, limitsIn } from "./handoffs.js";
import type { ItemType } from "./item-types.js";
import { ENVELOPE_LISTS, ITEM_TRAITS } from "./item-types.js";
import { within } from "./ranges.js";
import type { FindingStatus } from "./reviews.js";
import type { Run } from "./run.js";
import { asEvent, standingConstraints } from "./standing.js";
import type { TimeLimits } from "./time-limits.js";
import { firstOf } from "./work.js";
import type { Drift, Workspace } from "./workspace.js";

const VERSION = 1;

/** An item in an envelope. */
export type Delivered<Type extends ItemType> = EventOf<Type> & {
  /** Absent on a standing constraint or grant, which comes from the policy. */
  seq?: number;
  loggedAt?: string;
  /** On a decision that a later one replaced. */
  supersededBy?: string;
  /** On a finding, as of the request. */
  status?: FindingStatus;
  redacted?: undefined;
};

/** An item that was redacted after its envelope was sealed: its structure, without its text. */
export type Redacted<Type extends ItemType> = Pick<RunEvent, "run" | "id" | "actor"> & {
  type: Type;
  seq: number;
  loggedAt?: string;
  redacted: { fields: string[]; hash: string };
};

type Items<Type extends ItemType> = (Delivered<Type> | Redacted<Type>)[];

export interface Envelope {
  version: number;
  run: string;
  handoff: string;
  from: string;
  to: string;
  shape: Shape;
  direction: Direction;
  interface: Interface;
  rule: string;
  policy: string;
  digest: string;
  objective: string;
  done: string[];
  nextAction: string | null;
  /** What the sender said as it transferred. */
  note?: string;
  /** The git folder as the sender left it. */
  workspace?: Workspace;
  /** How the receiver found that. The library adds it, so it is no part of the digest. */
  drift?: Drift | undefined;
  /** How long its receiver may take. */
  limits?: TimeLimits;
  /** On the ledger's takeover: its number among the attempts, and the request that was the first. */
  retry?: { attempt: number; handoff: string; from: string; shape: Shape };
  /** These three are as a return gave them. */
  delegate?: string;
  outcome?: "success" | "failure";
  result?: unknown;
  constraints: Delivered<"constraint">[];
  grants: Delivered<"grant">[];
  questions: Items<"question" | "answer">;
  artifacts: Items<"artifact">;
  findings: Items<"finding">;
  decisions: Items<"decision">;
  receipts: Items<"receipt" | "action">;
  conversation: Items<"turn" | "summary">;
  withheld: { reason: Reason; type: ItemType; count: number }[];
  advice: Advice[];
  tokens: number;
  /** Set by a gateway that shows it, with its lists emptied, to a caller who is not its receiver. */
  concealed?: true;
}

type UnsignedSeal = Omit<Seal, "digest">;

function withheldCounts(items: ItemEntry[], seal: UnsignedSeal): Envelope["withheld"] {
  return seal.withheld.flatMap(({ reason, seqs }) => {
    const counts = new Map<ItemType, number>();
    for (const { type } of within(items, seqs)) counts.set(type, (counts.get(type) ?? 0) + 1);
    return Array.from(counts, ([type, count]) => ({ reason, type, count }));
  });
}

function retryOf(handoff: Handoff): Envelope["retry"] {
  const { id, from, request } = firstOf(handoff);
  return { attempt: handoff.work.attempts.indexOf(handoff) + 1, handoff: id, from, shape: request.shape };
}

/** The envelope, with each item in whatever form the caller needs. */
function build(
  run: Run,
  handoff: Handoff,
  seal: UnsignedSeal & { digest?: string },
  show: { item(entry: Entry): unknown; standing(item: EventOf<"constraint" | "grant">): unknown },
): JsonObject {
  const { request, inForce } = handoff;
  const limits = limitsIn(handoff, seal);
  const items = run.itemsBefore(handoff.seq);
  const lists = Object.fromEntries(ENVELOPE_LISTS.map((list) => [list, [] as unknown[]]));
  const shown = new Set(seal.standing);
  for (const constraint of standingConstraints(inForce.policy)) {
    if (shown.has(constraint.id)) lists.constraints?.push(show.standing(asEvent(run.id, constraint)));
  }
  for (const grant of inForce.policy.grants) {
    if (!shown.has(grant.id)) continue;
    lists.grants?.push(show.standing({ type: "grant", run: run.id, actor: "policy", ...grant }));
  }
  for (const item of within(items, seal.included)) {
    lists[ITEM_TRAITS[item.type].list]?.push(show.item(item));
  }
  return {
    version: VERSION,
    run: run.id,
    handoff: handoff.id,
    from: handoff.from,
    to: request.to,
    shape: request.shape,
    direction: seal.direction,
    interface: seal.interface,
    rule: seal.rule,
    policy: seal.policy,
    digest: seal.digest,
    ...briefOf(run, handoff, seal.objectiveFrom),
    ...(limits && { limits }),
    ...(handoff.previous && { retry: retryOf(handoff) }),
    ...lists,
    withheld: withheldCounts(items, seal),
    advice: seal.advice.map(({ code, message }) => ({ code, message })),
    tokens: seal.tokens,
  };
}

/** The digest of the envelope without its `digest`, and with each item replaced by its hash. */
export function envelopeDigest(run: Run, handoff: Handoff, seal: UnsignedSeal): string {
  const hashes = { item: (entry: Entry) => entry.hash, standing: (item: RunEvent) => hashEvent(item).hash };
  return digestOf(build(run, handoff, { ...seal, digest: undefined }, hashes));
}

/** What the run, as of the request, says of an item. */
function marksOn(run: Run, { seq, request }: Handoff, entry: Entry): JsonObject | undefined {
  const mayKnowOf = (source: Entry): boolean => source.isFor(request.to);
  if (entry.type === "finding") return { status: run.reviews.statusOf(entry, seq, mayKnowOf) };
  if (entry.type !== "decision") return undefined;
  const successor = entry.successors?.find((it) => it.seq < seq && mayKnowOf(it));
  return successor && { supersededBy: successor.id };
}

/** The envelope's digest leaves out each `status` and `supersededBy`, so this commits to them. Undefined if none is of note. */
export function marksOf(items: JsonObject[]): string | undefined {
  const marks = items.flatMap(({ id, status = "unreviewed", supersededBy = null }) =>
    status === "unreviewed" && supersededBy === null ? [] : [[id, status, supersededBy]],
  );
  return marks.length === 0 ? undefined : digestOf(marks);
}

/** What a seal of format 2 gives as its `marks`. */
export function sealedMarks(
  run: Run,
  handoff: Handoff,
  { included }: Pick<Seal, "included">,
): string | undefined {
  const delivered = within(run.items, included);
  const marked = (type: ItemType): JsonObject[] =>
    delivered.filter((it) => it.type === type).map((it) => ({ id: it.id, ...marksOn(run, handoff, it) }));
  return marksOf([...marked("finding"), ...marked("decision")]);
}

/** The seal has said who may read an item, and only a later redaction overrules a seal. */
function asDelivered(run: Run, handoff: Handoff, entry: Entry): JsonObject {
  return Object.assign(entry.lineFor(OPERATOR), marksOn(run, handoff, entry));
}

/** The JSON of `assembleEnvelope`. A turn's part of it is written once, however many envelopes hold it. */
export function envelopeJson(run: Run, handoff: Handoff, seal: Seal): Buffer {
  const item = (entry: Entry): unknown => entry.writtenLine() ?? asDelivered(run, handoff, entry);
  return Buffer.from(jsonBytes(build(run, handoff, seal, { item, standing: (it) => it }), "as-given"));
}

/** `run` must have kept its text. */
export function assembleEnvelope(run: Run, handoff: Handoff, seal: Seal): Envelope {
  const item = (entry: Entry): JsonObject => asDelivered(run, handoff, entry);
  return build(run, handoff, seal, { item, standing: (it) => it }) as unknown as Envelope;
}
