// Requests for a person's approval, and their answers.
import type { Deed } from "./authority.js";
import type { Breach, Entry } from "./entry.js";
import type { EventOf } from "./events.js";
import { digestOf, type JsonObject } from "./format/canonical.js";
import type { Handoff } from "./handoffs.js";
import { append } from "./lists.js";
import { isPrincipal, type Policy } from "./policy.js";
import { holderOf } from "./work.js";

export interface Approval {
  entry: Entry;
  /** Its own id, and those of the same request made again while it waited, as after a restart. */
  ids: string[];
  key: string;
  /** A grant or a denial; or the run's end, or whatever cost its actor the work. */
  answer?: Entry;
  /** The same call, which the gate has refused again and for which no request has come yet. */
  refused?: Deed | undefined;
}

type Asked = { action: string; resource: string; arguments?: JsonObject | undefined };

const keyOf = (actor: string, asked: Asked, argumentsDigest = digestOf(asked.arguments ?? {})): string =>
  digestOf([actor, asked.action, asked.resource, argumentsDigest]);

/** The one-use grant that answers a request. */
export function grantFor(request: EventOf<"approval.requested">) {
  const { actor: holder, action, resource, arguments: given = {} } = request;
  return { holder, action, resource, arguments: given, maxUses: 1 };
}

export class Approvals {
  private readonly byId = new Map<string, Approval>();
  private readonly byKey = new Map<string, Approval>();
  /** The last of each key, answered or not. */
  private readonly latest = new Map<string, Approval>();
  private readonly byAnswer = new Map<Entry, Approval[]>();

  get(id: string): Approval | undefined {
    return this.byId.get(id);
  }

  get isWaiting(): boolean {
    return this.byKey.size > 0;
  }

  /** Oldest first. */
  get waiting(): Approval[] {
    return [...this.byKey.values()];
  }

  /** Those that were answered when this event was logged. A request after the run's end is answered at once. */
  answeredAt(entry: Entry): readonly Approval[] {
    return this.byAnswer.get(entry) ?? [];
  }

  /** Notes a blocked attempt, which a request may follow. */
  refuse(deed: Deed): void {
    const approval = this.latest.size > 0 && this.latest.get(keyOf(deed.actor, deed, deed.argumentsDigest));
    if (approval) approval.refused = { ...deed, under: undefined };
  }

  /**
   * `end` is the run's, if it has come, and `grantOf` gives the id of the grant that would allow a deed now.
   * An approval that came between the gate's no and this request answers it, or its agent would wait for a second one.
   */
  request(
    entry: Entry,
    event: EventOf<"approval.requested">,
    end: Entry | undefined,
    grantOf: (deed: Deed) => string | undefined,
  ): void {
    const key = keyOf(event.actor, event);
    const last = this.latest.get(key);
    const unused = last?.answer && last.refused && grantOf(last.refused) === last.answer.id && last.answer;
    if (last) last.refused = undefined;
    const approval = this.byKey.get(key) ?? { entry, ids: [], key };
    approval.ids.push(entry.id);
    this.byId.set(entry.id, approval);
    this.byKey.set(key, approval);
    this.latest.set(key, approval);
    const answer = end ?? unused;
    if (answer) this.answer([approval], answer, entry);
  }

  grant(entry: Entry, event: EventOf<"grant">, policy: Policy): void {
    if (!this.isWaiting || event.maxUses !== 1 || !event.arguments || event.usable === false) return;
    const approval = isPrincipal(policy, event.actor) && this.byKey.get(keyOf(event.holder, event));
    if (approval) this.answer([approval], entry);
  }

  deny(entry: Entry, id: string, policy: Policy): Breach<"unauthorised-change"> | undefined {
    if (!isPrincipal(policy, entry.actor))
      return { code: "unauthorised-change", why: "only a principal may deny an approval", related: [id] };
    const approval = this.byId.get(id);
    if (approval && !approval.answer) this.answer([approval], entry);
    return undefined;
  }

  /** Nobody should be asked about what the gate would refuse anyway. `at` is the event with which the loss took effect. */
  withdraw(lost: readonly Handoff[], at: Entry, isFenced: (actor: string) => boolean): void {
    const causes = new Map(
      lost.flatMap((it) => (it.stop?.seq === at.seq ? [[holderOf(it), it.stop.cause]] : [])),
    );
    for (const approval of causes.size > 0 ? this.waiting : []) {
      const cause = causes.get(approval.entry.actor);
      if (cause && isFenced(approval.entry.actor)) this.answer([approval], cause, at);
    }
  }

  finish(entry: Entry): void {
    if (this.isWaiting) this.answer(this.waiting, entry);
  }

  private answer(approvals: Approval[], entry: Entry, at = entry): void {
    for (const approval of approvals) {
      append(this.byAnswer, at, approval);
      approval.answer = entry;
      this.byKey.delete(approval.key);
    }
  }
}
