// Signs of life, cancellations, and a person's approvals.
import { z } from "zod";
import { answerTo, waitingRequest } from "../../client/approvals.js";
import { hasReached } from "../../client/connection.js";
import { requireSignature } from "../../client/direct/gate.js";
import { hasRole, requireActor, requireRun } from "../../client/http/access.js";
import { LedgerError } from "../../ledger/errors.js";
import type { RunEvent } from "../../ledger/events.js";
import { count, name, text } from "../../ledger/fields.js";
import { eventIn } from "../bodies.js";
import { requireFormats } from "../formats.js";
import { handoffStateFor } from "../handoff-state.js";
import { fieldsOf } from "../logged-events.js";
import { type Call, route } from "../route.js";
import { draftOf } from "../schemas.js";

const SET_BY_PATH = ["type", "run", "handoff"];
const answered = z.looseObject({ id: text.describe("Of the grant or the denial") });

export async function answerRequest(
  call: Call<"run" | "approval">,
  actor: string,
  denial?: { why: string },
): Promise<unknown> {
  const { caller, connection, exchange } = call;
  const { run, approval } = call.params;
  requireActor(caller, actor);
  const request = await waitingRequest(connection, { run, actor, id: approval });
  const { type, ...rawBody } = answerTo(request, actor, denial);
  const event = eventIn({ caller, rawBody }, { type: type as RunEvent["type"] });
  await connection.views.read(run, (state) => requireSignature(state, event));
  await exchange.writer.send([event]);
  return { id: event.id };
}

export async function cancelWork(call: Call<"run" | "handoff">): Promise<{ cancelled: boolean }> {
  const event = eventIn(call, { type: "handoff.cancelled", ...call.params });
  await requireFormats(call.connection, [{ event, where: "not logged" }]);
  return { cancelled: await call.connection.cancel(event, call.exchange.writer) };
}

export const supervisionRoutes = [
  route({
    id: "renewHandoff",
    method: "POST",
    path: "/v1/runs/{run}/handoffs/{handoff}/renew",
    summary: "Log a sign of life as a handoff's holder, and learn whether the work is still held",
    roles: ["receive", "produce"],
    events: draftOf("handoff.renewed", ...SET_BY_PATH),
    answer: z.looseObject({ held: z.boolean().describe("On false, stop the work") }),
    async handle(call) {
      const event = eventIn(call, { type: "handoff.renewed", ...call.params });
      await requireFormats(call.connection, [{ event, where: "not logged" }]);
      // First, so that an outage of the state store costs no worker its work.
      if (hasRole(call.caller, "produce")) await call.exchange.writer.send([event]);
      const { status } = await handoffStateFor(call, call.params);
      const held = status.state === "accepted" && status.by === event.actor && !hasReached(status, "stopped");
      if (held && !hasRole(call.caller, "produce")) await call.exchange.writer.send([event]);
      return { held };
    },
  }),
  route({
    id: "cancelHandoff",
    method: "POST",
    path: "/v1/runs/{run}/handoffs/{handoff}/cancel",
    summary: "Cancel a handoff and the delegates below it",
    roles: ["produce"],
    events: draftOf("handoff.cancelled", ...SET_BY_PATH),
    answer: z.looseObject({ cancelled: z.boolean().describe("False if the work was over already") }),
    handle: cancelWork,
  }),
  route({
    id: "requestApproval",
    method: "POST",
    path: "/v1/runs/{run}/approvals",
    summary: "Ask a person to approve one action. The answer comes as a notice",
    roles: ["produce"],
    events: draftOf("approval.requested", "type", "run"),
    answer: z.looseObject({ id: text }),
    async handle(call) {
      const event = eventIn(call, { type: "approval.requested", ...call.params });
      await requireFormats(call.connection, [{ event, where: "not logged" }]);
      await call.connection.requestApproval(event, call.exchange.writer);
      return { id: event.id };
    },
  }),
  route({
    id: "listApprovals",
    method: "GET",
    path: "/v1/approvals",
    keepsToRuns: true,
    summary: "The requests for a person's approval that wait, oldest first",
    query: {
      run: name.optional(),
      actor: name.optional().describe("The principal who would answer. Required without the role audit"),
    },
    answer: z.looseObject({
      approvals: z.array(
        z.looseObject({
          ...fieldsOf("approval.requested"),
          seq: count,
          loggedAt: text,
          ids: z.array(text).describe("Its own, and those of the same request made again"),
        }),
      ),
    }),
    async handle({ caller, connection, query: { run, actor } }) {
      if (run !== undefined) requireRun(caller, run);
      if (!hasRole(caller, "audit")) {
        if (actor === undefined)
          throw new LedgerError(
            "forbidden",
            'the token lacks the role audit, so name a principal as "actor", or with --by',
          );
        requireActor(caller, actor);
      }
      return { approvals: await connection.approvals({ run, actor, runs: caller.runs }) };
    },
  }),
  route({
    id: "approve",
    method: "POST",
    path: "/v1/runs/{run}/approvals/{approval}/approve",
    summary: "As a principal, answer a request with a one-use grant for exactly its arguments",
    roles: ["produce"],
    body: z.strictObject({ actor: name }),
    answer: answered,
    handle: (call) => answerRequest(call, call.body.actor),
  }),
  route({
    id: "deny",
    method: "POST",
    path: "/v1/runs/{run}/approvals/{approval}/deny",
    summary: "As a principal, answer a request with a denial",
    roles: ["produce"],
    body: z.strictObject({ actor: name, why: text }),
    answer: answered,
    handle: (call) => answerRequest(call, call.body.actor, call.body),
  }),
];
