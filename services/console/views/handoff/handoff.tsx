import { type Address, to } from "../../address.js";
import type { HandoffDetail } from "../../answers.js";
import { ALWAYS, useAnswer } from "../../api.js";
import { modelName, number, percent, plural, sentence, visible } from "../../format.js";
import { Icon } from "../../parts/icon.js";
import { Card, Facts, Heading, Tile } from "../../parts/layout.js";
import { Bar, Status } from "../../parts/marks.js";
import { Loaded, Notice } from "../../parts/states.js";
import { INTERFACES } from "../../terms.js";
import { WorkFacts } from "../supervision/work.js";
import { Items } from "./items.js";
import { ModelTextCard } from "./model-text.js";
import { ProofCard, verdictOn } from "./proof.js";
import { RuleCard } from "./rule.js";

function Tiles({ detail: { arrow, budget, proof, policy, imported } }: { detail: HandoffDetail }) {
  const { seal, fromModel, toModel } = arrow;
  if (!seal || !proof) return null;
  const models = [fromModel, toModel].map((model) => (model ? modelName(model) : "unnamed model"));
  const [tone, verdict, ground] = verdictOn(proof);
  return (
    <div class="tiles">
      <Tile label="Direction" value={seal.direction}>
        {models.join(" → ")}
      </Tile>
      <Tile label="Interface" value={seal.interface}>
        by the rule “{policy.chosen}”
      </Tile>
      <Tile
        label={imported ? "Tokens it would have sent" : "Tokens delivered"}
        value={
          <>
            {number(seal.delivered)} <Bar part={seal.delivered} all={seal.held} />
          </>
        }
      >
        {percent(seal.delivered, seal.held)} of {number(seal.held)} held; budget {number(budget ?? 0)}
      </Tile>
      <Tile label="Proof" value={verdict} tone={tone}>
        {ground}
      </Tile>
    </div>
  );
}

function Brief({ run, detail }: { run: string; detail: HandoffDetail }) {
  const { arrow, objective, done, nextAction, note, settlement, end, advice } = detail;
  return (
    <Card title="Brief and advice">
      <div class="body">
        <Facts
          of={[
            ["objective", objective],
            ["asked as", arrow.shape],
            ["done when", done.join("\n")],
            ["next action", nextAction],
            ["sender's note", note],
            [
              detail.imported ? "taken over by" : `${settlement?.accepted ? "accepted" : "declined"} by`,
              settlement && <a href={to.event(run, settlement.id)}>{settlement.actor}</a>,
            ],
            ["because", settlement?.why],
            [
              "ended",
              end && end.outcome !== "declined" && !detail.imported && (
                <>
                  <Status of={end.outcome} /> by <a href={to.event(run, end.event)}>{end.by}</a>
                  {end.why && <bdi>: {visible(end.why)}</bdi>}
                </>
              ),
            ],
            ["advice", arrow.seal && advice.length === 0 && <span class="muted">None</span>],
          ]}
        />
        {advice.map(({ code, message }, index) => (
          <p key={index} class="notice warn">
            <strong>{code}</strong> {message}
          </p>
        ))}
      </div>
    </Card>
  );
}

interface Props {
  run: string;
  handoff: string;
  query: Address["query"];
}

function Handoff({ run, handoff, query: { format, q }, detail }: Props & { detail: HandoffDetail }) {
  const { arrow, proof, previous, next, delivered } = detail;
  const step = (label: string, id: string | undefined) => (
    <a class="button" href={to.handoff(run, id ?? handoff)} aria-disabled={id === undefined}>
      {label}
    </a>
  );
  const redactions = delivered.filter(({ gist }) => gist === null).length;
  return (
    <>
      <Heading
        title={`${arrow.from} → ${arrow.owner}`}
        trail={[
          ["Fleet", to.fleet()],
          [run, to.run(run)],
        ]}
        badges={<Status of={arrow.state} />}
        note={arrow.seal && INTERFACES[arrow.seal.interface]}
        tools={
          <>
            <a class="button" href={to.event(run, handoff)}>
              Show in the run
            </a>
            {step("Previous", previous)}
            {step("Next", next)}
          </>
        }
      >
        <bdi>{arrow.from}</bdi> <Icon name="arrow" />
        <span class="unseen">to</span> <bdi>{arrow.owner}</bdi>
      </Heading>
      {arrow.refusal && (
        <Notice tone="bad">
          <strong>Refused as {arrow.refusal.code}.</strong> {sentence(arrow.refusal.message)} Nothing was
          delivered.
        </Notice>
      )}
      {arrow.state === "requested" && (
        <Notice tone="info">
          This request has no outcome yet. If that lasts, see whether a projector is running.
        </Notice>
      )}
      {detail.imported && (
        <Notice tone="info">
          This run was imported. The envelope is what the policy would have sent, not what the agent was
          given.
        </Notice>
      )}
      <Tiles detail={detail} />
      {detail.work && (
        <Card title="Open work" note={`${detail.work.from} waits for it`}>
          <div class="body">
            <WorkFacts run={run} handoff={handoff} work={detail.work} />
          </div>
        </Card>
      )}
      {arrow.seal && <Items run={run} detail={detail} q={q} />}
      <div class="columns">
        <Brief run={run} detail={detail} />
        {arrow.seal && <RuleCard policy={detail.policy} />}
        {proof && <ProofCard proof={proof} state={arrow.state} />}
      </div>
      {arrow.seal && (
        <ModelTextCard
          key={`${arrow.state} ${redactions}`}
          {...{ run, handoff, format }}
          redacted={redactions > 0 ? plural(redactions, "item") : undefined}
        />
      )}
    </>
  );
}

export function HandoffView(props: Props) {
  const answer = useAnswer<HandoffDetail>("handoff", { run: props.run, handoff: props.handoff }, ALWAYS);
  return <Loaded answer={answer}>{(detail) => <Handoff {...props} detail={detail} />}</Loaded>;
}
