// The fold over one partition's holds and erasures. They outlive the runs that they name, so they name them by tags.
import type { EventOf, Order } from "./events.js";
import { sha256Hex } from "./format/canonical.js";
import { LEDGER_ACTOR, quote } from "./names.js";
import { isPerson, isPrincipal, type Policy } from "./policy.js";

export type Warrant = EventOf<"erasure.ordered">;
export type WarrantedRun = Warrant["runs"][number];
export type Labels = Readonly<Record<string, string>>;

export interface Hold extends Omit<EventOf<"hold.placed">, "type" | "partition" | "signature" | "salt"> {
  position: number;
  releasedAt?: number;
}

/** Each is replaced and never changed, since readers share the state that they parsed. */
export interface CustodyState {
  holds?: readonly Hold[];
  /** By tag, where a principal ordered the run's erasure. Expiry leaves no entry, or this would grow with the log. */
  erased?: Readonly<Record<string, number>>;
}

export type OrderResult =
  /** An erasure is overtaken by a hold that its author had not seen. Nobody is at fault. */
  { status: "taken" | "repeated" | "overtaken" } | { status: "unauthorised"; why: string };

const REMEMBERED_RUNS = 10_000;

function tag(ledger: string, ...names: string[]): string {
  return sha256Hex(JSON.stringify([ledger, ...names])).slice(0, 32);
}

export const runTag = (ledger: string, run: string): string => tag(ledger, "run", run);
export const labelTag = (ledger: string, name: string, value: string): string =>
  tag(ledger, "label", name, value);

/** A warrant gives the distances between offsets, so that the largest run fits one record. */
export function offsetsOf({ first, steps }: WarrantedRun): number[] {
  let offset = first;
  return [first, ...steps.map((step) => (offset += step))];
}

export function listOffsets([first = 0, ...rest]: number[]): Pick<WarrantedRun, "first" | "steps"> {
  return { first, steps: rest.map((offset, index) => offset - (rest[index - 1] ?? first)) };
}

const isInForce = ({ position, releasedAt = Infinity }: Hold, at: number): boolean =>
  position <= at && at < releasedAt;

export class Custody {
  private readonly erasedByName = new Map<string, number>();

  constructor(private readonly state: CustodyState & { created?: { ledger: string } }) {}

  private get ledger(): string {
    return this.state.created?.ledger ?? "";
  }

  holdsAt(position = Number.MAX_SAFE_INTEGER): Hold[] {
    return this.state.holds?.filter((hold) => isInForce(hold, position)) ?? [];
  }

  holdOn(run: string, labels: Labels = {}, position?: number): Hold | undefined {
    const holds = this.holdsAt(position);
    if (holds.length === 0) return undefined;
    const subjects = Object.entries(labels).map((pair) => labelTag(this.ledger, ...pair));
    subjects.push(runTag(this.ledger, run));
    return holds.find(({ subject }) => subjects.includes(subject));
  }

  /** Where its erasure was ordered. Nothing that is logged in the run after that has any effect. */
  erasedAt(run: string): number {
    if (!this.state.erased) return Infinity;
    let position = this.erasedByName.get(run);
    if (position === undefined) {
      if (this.erasedByName.size >= REMEMBERED_RUNS) this.erasedByName.clear();
      position = this.tagErasedAt(runTag(this.ledger, run));
      this.erasedByName.set(run, position);
    }
    return position;
  }

  isErased(run: string): boolean {
    return this.erasedAt(run) < Infinity;
  }

  tagErasedAt(tag: string): number {
    return this.state.erased?.[tag] ?? Infinity;
  }

  /** The signature has been checked. The same order at the same position may come again. */
  apply(order: Order, position: number, policy: Policy): OrderResult {
    if (order.type === "erasure.ordered") return this.erase(order, position, policy);
    if (order.type === "record.triaged")
      return isPerson(policy, order.by)
        ? { status: "taken" }
        : { status: "unauthorised", why: "only a person may" };
    if (!isPrincipal(policy, order.by)) return { status: "unauthorised", why: "only a principal may" };
    const { holds = [] } = this.state;
    if (order.type === "hold.placed") {
      if (holds.some(({ id }) => id === order.id)) return { status: "repeated" };
      const { id, by, why, of, subject, at } = order;
      this.state.holds = [...holds, { id, by, why, of, subject, at, position }];
      return { status: "taken" };
    }
    const hold = holds.find(({ id }) => id === order.hold);
    if (!hold || hold.releasedAt !== undefined) return { status: "repeated" };
    this.state.holds = holds.map((it) => (it === hold ? { ...hold, releasedAt: position } : it));
    return { status: "taken" };
  }

  private erase({ by, seen, runs }: Warrant, position: number, policy: Policy): OrderResult {
    const refuse = (why: string): OrderResult => ({ status: "unauthorised", why });
    const fresh = runs.filter(({ run }) => this.tagErasedAt(run) >= position);
    if (by !== LEDGER_ACTOR && !isPrincipal(policy, by)) return refuse("only a principal may");
    if (by === LEDGER_ACTOR && fresh.length > 0 && !policy.retention?.runs)
      return refuse('the policy has no "retention.runs"');
    if (seen > position) return refuse("it claims to have seen what came after it");
    const holds = fresh.length > 0 ? this.holdsAt(position) : [];
    if (holds.some((hold) => hold.position >= seen)) return { status: "overtaken" };
    const hold = holds.find(({ subject }) => fresh.some(({ run }) => run === subject));
    if (hold) return refuse(`the hold ${quote(hold.id)} covers a run in it`);
    if (by === LEDGER_ACTOR) return { status: "taken" };
    const added = Object.fromEntries(fresh.map(({ run }) => [run, position]));
    this.state.erased = { ...this.state.erased, ...added };
    this.erasedByName.clear();
    return { status: "taken" };
  }
}
