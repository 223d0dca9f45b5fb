import { type Address, to } from "../../address.js";
import type { ApprovalRow, Approvals } from "../../answers.js";
import { ALWAYS, useAnswer } from "../../api.js";
import { exact, number } from "../../format.js";
import { Act, type Action } from "../../parts/act.js";
import { Pager } from "../../parts/controls.js";
import { Card, Facts, Heading } from "../../parts/layout.js";
import { Ago } from "../../parts/marks.js";
import { Empty, Loaded } from "../../parts/states.js";
import { RunFilter } from "./run-filter.js";

function answersTo({ actor, action, resource }: ApprovalRow): Action[] {
  const deed = exact(`${action} on ${resource}`);
  return [
    {
      topic: "approve",
      verb: "Approve",
      effect: `This lets ${exact(actor)} do ${deed} once, with exactly these arguments.`,
      done: `Approved ${deed}, for one use.`,
      asksWhy: false,
    },
    {
      topic: "deny",
      verb: "Deny",
      effect: `${exact(actor)} is told no, with your reason.`,
      done: `Denied ${deed}.`,
      tone: "danger",
    },
  ];
}

/** Nothing is shortened or folded, since the person approves exactly this. */
function Request({ row }: { row: ApprovalRow }) {
  const { run, id, actor, action, resource, why, objective } = row;
  return (
    <article class="waiting-row" aria-label={`Request ${id}`}>
      <div class="spread">
        <h3>
          <bdi>{exact(actor)}</bdi> <span class="muted">asks{row.to && ` ${exact(row.to)}`} to do</span>{" "}
          <code>{exact(action)}</code> <span class="muted">on</span> <code>{exact(resource)}</code>
        </h3>
        <Ago time={row.loggedAt} />
      </div>
      <Facts
        of={[
          ["arguments", row.arguments ? <pre>{exact(row.arguments)}</pre> : <span class="muted">None</span>],
          ["its reason", why && <bdi>{exact(why)}</bdi>],
          [
            "run",
            <span class="clipped">
              <a href={to.conversation(run, id)}>{run}</a> <bdi class="muted">{objective}</bdi>
            </span>,
          ],
        ]}
      />
      <Act actions={answersTo(row)} about={{ run, approval: id }} byPrincipal addressee={row.to} />
    </article>
  );
}

export function ApprovalsView({ query: { run, page } }: { query: Address["query"] }) {
  const answer = useAnswer<Approvals>("approvals", { run, page }, ALWAYS);
  return (
    <Loaded answer={answer}>
      {({ found }) => (
        <>
          <Heading
            title="Approvals"
            note="Agents that lack a grant, and wait for a principal to approve or deny one action."
          />
          <Card title="Oldest first" note={number(found.total)} tools={<RunFilter run={run} />}>
            {found.total === 0 && (
              <Empty title="No request is waiting">
                An agent asks with <code>{"authorise(action, { ask: true })"}</code>, and its request appears
                here.
              </Empty>
            )}
            {found.rows.map((row) => (
              <Request key={to.event(row.run, row.id)} row={row} />
            ))}
            <Pager of={found} />
          </Card>
        </>
      )}
    </Loaded>
  );
}
