// The fold over one partition's control records: which ledger it is, which policy holds where, and its holds and erasures.

import { Custody, type CustodyState, type OrderResult } from "./custody.js";
import { LedgerError } from "./errors.js";
import type { ControlRecord, EventOf, Order } from "./events.js";
import { digestOf } from "./format/canonical.js";
import { isSignedBy } from "./format/signature.js";
import { formatOf, NEWEST_FORMAT } from "./format/versions.js";
import { malformedPolicyField } from "./later-fields.js";
import { LEDGER_ACTOR, names, quote } from "./names.js";
import { type Persons, type Policy, personsOf } from "./policy.js";
import { describeProblem } from "./problems.js";
import type { LaterAdoption } from "./reading.js";
import { sharedIdIn } from "./standing.js";

export type Adoption = EventOf<"policy.adopted">;

/** What an event is judged by. */
export interface PolicyInForce {
  ledger: string;
  policy: Policy;
  digest: string;
}

export interface ControlState extends CustodyState {
  created?: EventOf<"ledger.created">;
  adoptions: { position: number; record: Adoption }[];
}

export type ControlResult = OrderResult | { status: "impersonating"; why: string };

export function adoptionOf(policy: Policy, epoch: number, by: string): Adoption {
  return { type: "policy.adopted", epoch, policy, digest: digestOf(policy), by };
}

/** Unlike other halts, it is no sign that the log was altered. */
export class LaterFormat extends LedgerError {}

export function requireKnownFormat(format: number): void {
  if (format <= NEWEST_FORMAT) return;
  throw new LaterFormat(
    "halted",
    `this ledger has format ${format} and this release reads up to ${NEWEST_FORMAT}: upgrade handoff-ledger`,
  );
}

/** The keys under which `actor` must sign. None means that its identity is only asserted. */
export function keysOf(policy: Persons & Pick<Policy, "ledger">, actor: string): string[] {
  if (actor === LEDGER_ACTOR) return policy.ledger?.keys ?? [];
  const found: string[] = [];
  for (const { id, keys } of personsOf(policy)) if (keys && names(id, actor)) found.push(...keys);
  return found;
}

export class Control {
  readonly custody: Custody;
  private readonly history: PolicyInForce[];

  constructor(readonly state: ControlState = { adoptions: [] }) {
    // A later release may have stored this state.
    if (this.adopted) requireKnownFormat(formatOf(this.adopted.policy));
    this.custody = new Custody(state);
    this.history = state.adoptions.map(({ record }) => this.inForceUnder(record));
  }

  get adopted(): Adoption | undefined {
    return this.state.adoptions.at(-1)?.record;
  }

  get inForce(): PolicyInForce | undefined {
    return this.history.at(-1);
  }

  get format(): number {
    return formatOf(this.inForce?.policy ?? {});
  }

  inForceAt(position: number): PolicyInForce | undefined {
    return this.history[this.state.adoptions.findLastIndex((adoption) => adoption.position <= position)];
  }

  apply(record: ControlRecord, hash: string, position: number): ControlResult {
    if (record.type === "ledger.created") return this.create(record);
    return record.type === "policy.adopted"
      ? this.adopt(record, hash, position)
      : this.obey(record, hash, position);
  }

  /** Not just anybody's record may stop every reader: only one that a later release would take. */
  haltIfAuthorised(record: LaterAdoption, hash: string): void {
    if (!this.lackOfAuthority(record, hash)) requireKnownFormat(record.policy.format);
  }

  private create(record: EventOf<"ledger.created">): ControlResult {
    const { created } = this.state;
    if (created && digestOf(created) === digestOf(record)) return { status: "repeated" };
    if (created || this.adopted) {
      return { status: "impersonating", why: "claims to create a ledger that already exists" };
    }
    requireKnownFormat(record.format);
    this.state.created = record;
    return { status: "taken" };
  }

  private adopt(record: Adoption, hash: string, position: number): ControlResult {
    const current = this.adopted;
    if (current?.epoch === record.epoch && current.digest === record.digest) return { status: "repeated" };
    const why = this.lackOfAuthority(record, hash) ?? this.faultOfFormat(record.policy);
    if (why) return { status: "unauthorised", why };
    requireKnownFormat(formatOf(record.policy));
    this.state.adoptions.push({ position, record });
    this.history.push(this.inForceUnder(record));
    return { status: "taken" };
  }

  private obey(order: Order, hash: string, position: number): ControlResult {
    const refuse = (why: string): ControlResult => ({ status: "unauthorised", why });
    const inForce = this.inForceAt(position);
    if (!inForce || order.partition !== this.state.created?.partition)
      return refuse("it is for another partition");
    const keys = keysOf(inForce.policy, order.by);
    if (keys.length > 0 && !isSignedBy(keys, order.signature, { ledger: inForce.ledger, hash }))
      return refuse(`it lacks a good signature under a key that the policy lists for ${quote(order.by)}`);
    return this.custody.apply(order, position, inForce.policy);
  }

  private lackOfAuthority(
    { epoch, by, signature }: Adoption | LaterAdoption,
    hash: string,
  ): string | undefined {
    const next = (this.adopted?.epoch ?? 0) + 1;
    if (epoch !== next) return `it has epoch ${epoch}, and only ${next} can come next`;
    const admins = this.adopted?.policy.admins ?? [];
    const keys = admins.flatMap((admin) => (names(admin.id, by) ? admin.keys : []));
    const ledger = this.state.created?.ledger ?? "";
    if (admins.length === 0 || isSignedBy(keys, signature ?? undefined, { ledger, hash })) return undefined;
    return `it lacks a good signature by an admin named ${quote(by)}`;
  }

  private faultOfFormat(policy: Policy): string | undefined {
    const format = formatOf(policy);
    if (!Number.isSafeInteger(format) || format < 1) return 'its "format" is no whole number above 0';
    const current = this.adopted ? formatOf(this.adopted.policy) : 1;
    if (format < current) return `it has format ${format}, and the format never goes down from ${current}`;
    const problem =
      format <= NEWEST_FORMAT ? (malformedPolicyField(format, policy) ?? sharedIdIn(policy)) : undefined;
    return problem && `its ${describeProblem(problem)}`;
  }

  private inForceUnder({ policy, digest }: Adoption): PolicyInForce {
    return { ledger: this.state.created?.ledger ?? "", policy, digest };
  }
}
