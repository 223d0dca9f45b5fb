// From the root of an authority to the deed, with the link that does not hold.
import type { ComponentChildren } from "preact";
import { to } from "../address.js";
import type { ChainLink, Mention, ViolationDetail } from "../answers.js";
import { moment, number, sentence } from "../format.js";
import { Icon } from "../parts/icon.js";
import { Card } from "../parts/layout.js";
import { Badge, Gist } from "../parts/marks.js";
import { useKept } from "../place.js";

/** A longer chain is folded. */
const MOST_LINKS = 4;

interface StepProps {
  /** The words on the arrow that leads to it. */
  via?: string;
  broken?: boolean;
  tone?: string;
  label: string;
  href?: string | undefined;
  children: ComponentChildren;
}

function Step({ via, broken, tone = "", label, href, children }: StepProps) {
  const Frame = href ? "a" : "div";
  return (
    <li>
      {via && (
        <span class={broken ? "edge bad" : "edge"}>
          <span>{via}</span>
          {broken && <Icon name="bad" />}
        </span>
      )}
      <Frame class={`node ${tone}`} href={href}>
        <span class="label">{label}</span>
        {children}
      </Frame>
    </li>
  );
}

function endOf({ state, endedBy, expiresAt }: ChainLink): string | undefined {
  if (endedBy) return `by ${endedBy.actor}, in ${endedBy.type.replace(".", " ")} #${endedBy.seq}`;
  if (expiresAt !== undefined) return `at ${moment(expiresAt)}`;
  return state === "revoked-grant" ? "by a change of the policy" : undefined;
}

function GrantStep({ run, link, via }: { run: string; link: ChainLink; via: string }) {
  const live = link.state === "live";
  return (
    <Step
      via={via}
      tone={live ? "" : "bad"}
      label={`${link.approval ? "Approval" : "Grant"} ${link.id}`}
      href={link.issuer === null ? undefined : to.event(run, link.id)}
    >
      <strong>to {link.holder}</strong>
      <span>
        <code>{link.action}</code> on <code>{link.resource}</code>
      </span>
      <Badge tone={live ? "good" : "bad"}>{link.state.replace("-grant", "")}</Badge>
      {!live && <span class="muted">{endOf(link)}</span>}
    </Step>
  );
}

interface Props {
  run: string;
  authority: NonNullable<ViolationDetail["authority"]>;
  subject: Mention;
}

export function GrantChain({ run, authority: { chain, cited, objection }, subject }: Props) {
  const [root] = chain;
  const [isWhole, setWhole] = useKept("chain", chain.length <= MOST_LINKS);
  // The two ends and each link at which the state changes say all that the others would.
  const shown = [...chain.entries()].filter(
    ([at, { state }]) => isWhole || at === chain.length - 1 || state !== chain[at - 1]?.state,
  );
  const viaOf = (at: number, place: number): string => {
    const skipped = at - 1 - (shown[place - 1]?.[0] ?? -1);
    return at === 0 ? "granted" : skipped > 0 ? `${number(skipped)} more` : "delegated";
  };
  const unfold = chain.length > MOST_LINKS && (
    <button type="button" onClick={() => setWhole(!isWhole)}>
      {isWhole ? "Fold" : `Show all ${number(chain.length)} grants`}
    </button>
  );
  return (
    <Card title="Grant chain" note="as it stood at the event" tools={unfold}>
      <ol class="chain">
        {root ? (
          <Step
            label={
              root.issuer === null ? "Standing grant" : root.state === "invalid" ? "Issuer" : "Principal"
            }
          >
            <strong>{root.issuer ?? "The policy"}</strong>
          </Step>
        ) : (
          <Step label="Principal" tone="absent">
            <span>No principal stands behind this</span>
          </Step>
        )}
        {shown.map(([at, link], place) => (
          <GrantStep key={at} run={run} link={link} via={viaOf(at, place)} />
        ))}
        {cited && (
          <Step
            via="no grant"
            broken
            tone="warn"
            label={
              cited.event
                ? `${cited.event.type} ${cited.id}`
                : cited.standing === undefined
                  ? "Unknown id"
                  : `Standing ${cited.standing.type}`
            }
            href={cited.event && to.event(run, cited.id)}
          >
            <strong>{cited.event ? `by ${cited.event.actor}` : cited.id}</strong>
            {cited.event ? <Gist of={cited.event} /> : <bdi>{cited.standing?.text}</bdi>}
          </Step>
        )}
        <Step
          via={cited ? "cited for" : root ? "used for" : "no grant"}
          broken
          tone="bad"
          label={`${subject.type} ${subject.id}`}
          href={to.event(run, subject.id)}
        >
          <strong>by {subject.actor}</strong>
          <Gist of={subject} />
        </Step>
      </ol>
      <p class="body muted">{sentence(objection)}</p>
    </Card>
  );
}
