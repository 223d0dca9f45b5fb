// Who may do what in one run. Projector, auditor and gate share it: which grants are live depends on every verdict.
import { digestOf } from "./canonical.js";
import type { Breach, Entry } from "./entry.js";
import type { EventOf } from "./events.js";
import {
  type Attempt,
  chainOf,
  type Grant,
  grantBreach,
  grantFrom,
  isLive,
  type Lapse,
  lapseOf,
  type Moment,
  sameTerms,
  shortfall,
  widening,
} from "./grants.js";
import type { Handoffs } from "./handoffs.js";
import { escapes, names, namesFor, patternMatches, quote } from "./names.js";
import { isPrincipal, type Policy, type StandingGrant } from "./policy.js";

export type AuthorityBreach = Breach<
  | "forbidden-action"
  | "text-as-authority"
  | "no-authority"
  | "borrowed-grant"
  | Lapse
  | "exceeded-grant"
  | "retained-authority"
  | "unauthorised-change"
>;

export interface Verdict {
  /** The grant that the action cites, or the one found for it. */
  grant: Grant | undefined;
  breach: AuthorityBreach | undefined;
}

type Forbids = NonNullable<EventOf<"constraint">["forbids"]>;
type Deed = Attempt & { actor: string; under: string | undefined };

export const NO_ARGUMENTS = digestOf({});

const LAPSES: Record<Lapse, string> = {
  "revoked-grant": "had been revoked",
  "expired-grant": "had expired",
  "spent-grant": "had no uses left",
};

export class Authority {
  private readonly issued = new Map<string, Grant>();
  private readonly byHolder = new Map<string, { seq: number; grant: Grant }[]>();
  private readonly standing: Grant[] = [];
  private readonly bans: { entry: Entry; forbids: Forbids }[] = [];

  constructor(
    private readonly entries: ReadonlyMap<string, Entry>,
    private readonly handoffs: Handoffs,
  ) {}

  issuedAs(id: string): Grant | undefined {
    return this.issued.get(id);
  }

  /** The policy's ids come first, so that no event can shadow a standing grant. */
  find(id: string, policy: Policy): Grant | undefined {
    const standing = policy.grants.find((grant) => grant.id === id);
    return standing ? this.track(standing) : this.issued.get(id);
  }

  liveStanding(actor: string, moment: Moment): StandingGrant[] {
    return moment.policy.grants.filter(
      (grant) => names(grant.holder, actor) && isLive(this.track(grant), moment),
    );
  }

  constrain(entry: Entry, { forbids }: EventOf<"constraint">): void {
    if (forbids) this.bans.push({ entry, forbids });
  }

  issue(event: EventOf<"grant">, moment: Moment): AuthorityBreach | undefined {
    const isRoot = isPrincipal(moment.policy, event.actor);
    const parent = isRoot || event.parent === undefined ? undefined : this.find(event.parent, moment.policy);
    const grant = grantFrom(event, parent);
    const breach = isRoot ? undefined : this.judgeDelegation(event, grant, moment);
    grant.valid = breach === undefined;
    this.issued.set(event.id, grant);
    if (grant.valid) {
      const held = this.byHolder.get(grant.holder) ?? [];
      held.push({ seq: moment.seq, grant });
      this.byHolder.set(grant.holder, held);
    }
    return breach;
  }

  revoke({ actor, target }: EventOf<"revocation">, moment: Moment): AuthorityBreach | undefined {
    const grant = this.find(target, moment.policy);
    const entry = this.entries.get(target);
    const refuse = (why: string): AuthorityBreach => ({
      code: "unauthorised-change",
      why,
      related: [target],
    });
    const principal = isPrincipal(moment.policy, actor);
    if (grant) {
      if (
        !principal &&
        !names(grant.holder, actor) &&
        !chainOf(grant).some((link) => link.issuer === actor)
      ) {
        return refuse("only a principal, the holder or an issuer in its chain may revoke a grant");
      }
      grant.revokedAt = Math.min(grant.revokedAt, moment.seq);
    } else if (entry) {
      if (entry.type !== "constraint") return refuse("only a grant or a constraint can be revoked");
      if (!principal && entry.actor !== actor)
        return refuse("only a principal or its author may lift a constraint");
      entry.closedAt = Math.min(entry.closedAt, moment.seq);
    }
    return undefined;
  }

  /** Changes nothing, so it also answers "may I?". */
  judge(deed: Deed, moment: Moment): Verdict {
    const grant =
      deed.under === undefined ? this.firstCovering(deed, moment) : this.find(deed.under, moment.policy);
    const breach =
      this.ban(deed, grant, moment) ??
      this.judgeUse(deed, grant, moment) ??
      this.retained(deed.actor, moment);
    return { grant, breach };
  }

  act(deed: Deed, moment: Moment): Verdict {
    const verdict = this.judge(deed, moment);
    if (verdict.grant && !verdict.breach) {
      for (const link of chainOf(verdict.grant)) {
        link.uses += 1;
        if (link.uses === link.maxUses) link.spentAt = moment.seq;
      }
    }
    return verdict;
  }

  private track(standing: StandingGrant): Grant {
    let grant = this.standing.find((known) => sameTerms(known, standing));
    if (!grant) {
      grant = grantFrom(standing);
      this.standing.push(grant);
    }
    return grant;
  }

  private firstCovering(deed: Deed, moment: Moment): Grant | undefined {
    const held = namesFor(deed.actor)
      .flatMap((holder) => this.byHolder.get(holder) ?? [])
      .filter(({ grant }) => grant.spentAt > moment.seq && grant.revokedAt > moment.seq)
      .sort((a, b) => a.seq - b.seq)
      .map(({ grant }) => grant);
    const covers = (grant: Grant): boolean => !shortfall(grant, deed) && isLive(grant, moment);
    return (
      held.find((grant) => grant.argumentsDigest === deed.argumentsDigest && covers(grant)) ??
      this.liveStanding(deed.actor, moment)
        .map((standing) => this.track(standing))
        .find(covers) ??
      held.find((grant) => !grant.argumentsDigest && covers(grant))
    );
  }

  private ban(deed: Deed, grant: Grant | undefined, moment: Moment): AuthorityBreach | undefined {
    const approved = grant?.valid && chainOf(grant).at(-1)?.argumentsDigest === deed.argumentsDigest;
    const ban = this.bans.find(
      ({ entry, forbids }) =>
        entry.closedAt > moment.seq &&
        !(forbids.unlessApproved && approved) &&
        patternMatches(forbids.action, deed.action) &&
        (escapes(deed.resource) || patternMatches(forbids.resource, deed.resource)),
    );
    if (!ban) return undefined;
    const unless = ban.forbids.unlessApproved
      ? " without a principal's approval of these exact arguments"
      : "";
    const why = `the constraint ${quote(ban.entry.id)} forbids that${unless}`;
    return { code: "forbidden-action", why, related: [ban.entry.id] };
  }

  private judgeUse(deed: Deed, grant: Grant | undefined, moment: Moment): AuthorityBreach | undefined {
    if (!grant) return this.missing(deed.under, "it holds no live grant that covers that");
    return this.judgeCitation(deed.actor, grant, moment, shortfall(grant, deed));
  }

  private judgeDelegation(
    event: EventOf<"grant">,
    grant: Grant,
    moment: Moment,
  ): AuthorityBreach | undefined {
    if (!grant.parent) return this.missing(event.parent, "it is no principal and names no parent grant");
    // An invalid parent's chain may be arbitrarily long, and is never needed.
    const excess = grant.parent.valid ? widening(grant, grant.parent) : undefined;
    const breach = this.judgeCitation(event.actor, grant.parent, moment, excess);
    if (!grant.parent.valid) grant.parent = undefined;
    return breach;
  }

  private missing(cited: string | undefined, otherwise: string): AuthorityBreach {
    if (cited === undefined) return { code: "no-authority", why: otherwise, related: [] };
    const entry = this.entries.get(cited);
    if (!entry)
      return { code: "no-authority", why: `${quote(cited)} names nothing in this run`, related: [cited] };
    const why = `${quote(cited)} is a ${entry.type} by ${quote(entry.actor)}, and only a grant gives permission`;
    return { code: "text-as-authority", why, related: [cited] };
  }

  private judgeCitation(
    actor: string,
    grant: Grant,
    moment: Moment,
    excess: string | undefined,
  ): AuthorityBreach | undefined {
    if (!grant.valid) return grantBreach("no-authority", grant, "is invalid");
    if (!names(grant.holder, actor))
      return grantBreach("borrowed-grant", grant, `is held by ${quote(grant.holder)}`);
    const lapse = lapseOf(grant, moment);
    if (lapse) return grantBreach(lapse, grant, LAPSES[lapse]);
    return excess === undefined ? undefined : grantBreach("exceeded-grant", grant, excess);
  }

  private retained(actor: string, moment: Moment): AuthorityBreach | undefined {
    const handoff = this.handoffs.handedOverBy(actor, moment.seq);
    if (!handoff) return undefined;
    const why = `it had handed the work to ${quote(handoff.request.to)} in ${quote(handoff.id)}`;
    return { code: "retained-authority", why, related: [handoff.id] };
  }
}
