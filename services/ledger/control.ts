// The fold over one partition's control records: which ledger it is, and which policy holds where.

import { LedgerError } from "./errors.js";
import type { ControlRecord, EventOf } from "./events.js";
import { digestOf } from "./format/canonical.js";
import { FORMAT } from "./format/limits.js";
import { isSignedBy } from "./format/signature.js";
import { LEDGER_ACTOR, names, quote } from "./names.js";
import type { Policy } from "./policy.js";

export type Adoption = EventOf<"policy.adopted">;

/** What an event is judged by. */
export interface PolicyInForce {
  ledger: string;
  policy: Policy;
  digest: string;
}

export interface ControlState {
  created?: EventOf<"ledger.created">;
  adoptions: { position: number; record: Adoption }[];
}

export type ControlResult =
  { status: "taken" | "repeated" } | { status: "impersonating" | "unauthorised"; why: string };

export function adoptionOf(policy: Policy, epoch: number, by: string): Adoption {
  return { type: "policy.adopted", epoch, policy, digest: digestOf(policy), by };
}

/** Unlike other halts, it is no sign that the log was altered. */
export class LaterFormat extends LedgerError {}

export function requireKnownFormat(created: EventOf<"ledger.created">): void {
  if (created.format > FORMAT) {
    throw new LaterFormat(
      "halted",
      `this ledger has format ${created.format} and this release reads up to ${FORMAT}: upgrade handoff-ledger`,
    );
  }
}

/** The keys under which `actor` must sign. None means that its identity is only asserted. */
export function keysOf(policy: Pick<Policy, "principals" | "ledger">, actor: string): string[] {
  if (actor === LEDGER_ACTOR) return policy.ledger?.keys ?? [];
  return policy.principals.flatMap(({ id, keys }) => (keys && names(id, actor) ? keys : []));
}

export class Control {
  private readonly history: PolicyInForce[];

  constructor(readonly state: ControlState = { adoptions: [] }) {
    this.history = state.adoptions.map(({ record }) => this.inForceUnder(record));
  }

  get adopted(): Adoption | undefined {
    return this.state.adoptions.at(-1)?.record;
  }

  get inForce(): PolicyInForce | undefined {
    return this.history.at(-1);
  }

  inForceAt(position: number): PolicyInForce | undefined {
    return this.history[this.state.adoptions.findLastIndex((adoption) => adoption.position <= position)];
  }

  apply(record: ControlRecord, hash: string, position: number): ControlResult {
    return record.type === "ledger.created" ? this.create(record) : this.adopt(record, hash, position);
  }

  private create(record: EventOf<"ledger.created">): ControlResult {
    const { created } = this.state;
    if (created && digestOf(created) === digestOf(record)) return { status: "repeated" };
    if (created || this.adopted) {
      return { status: "impersonating", why: "claims to create a ledger that already exists" };
    }
    requireKnownFormat(record);
    this.state.created = record;
    return { status: "taken" };
  }

  private adopt(record: Adoption, hash: string, position: number): ControlResult {
    const current = this.adopted;
    if (current?.epoch === record.epoch && current.digest === record.digest) return { status: "repeated" };
    const next = (current?.epoch ?? 0) + 1;
    if (record.epoch !== next) {
      return { status: "unauthorised", why: `it has epoch ${record.epoch}, and only ${next} can come next` };
    }
    const admins = current?.policy.admins ?? [];
    const keys = admins.flatMap((admin) => (names(admin.id, record.by) ? admin.keys : []));
    const inForce = this.inForceUnder(record);
    if (admins.length > 0 && !isSignedBy(keys, record.signature, { ledger: inForce.ledger, hash })) {
      return {
        status: "unauthorised",
        why: `it lacks a good signature by an admin named ${quote(record.by)}`,
      };
    }
    this.state.adoptions.push({ position, record });
    this.history.push(inForce);
    return { status: "taken" };
  }

  private inForceUnder({ policy, digest }: Adoption): PolicyInForce {
    return { ledger: this.state.created?.ledger ?? "", policy, digest };
  }
}
