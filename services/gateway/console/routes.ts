// The console's own JSON. It is left out of the OpenAPI document, and may change in any release.
import { z } from "zod";
import { CHAT_FORMATS, RENDER_FORMATS } from "../../client/render/index.js";
import { RUN_FILTERS } from "../../console/lists.js";
import { count, DIRECTIONS, INTERFACES, name, text } from "../../ledger/fields.js";
import { type Call, type Route, route } from "../route.js";
import { answerApproval, approvalsOf } from "./approvals.js";
import { conversationOf } from "./conversation.js";
import { draftOf } from "./drafts.js";
import { fleetOf } from "./fleet.js";
import { CONSOLE_API } from "./guard.js";
import { handoffOf } from "./handoff.js";
import {
  costsIn,
  draftsOf,
  eventsOf,
  filtering,
  searching,
  triageIn,
  triaging,
  violationsOf,
} from "./lists.js";
import { modelTextOf } from "./model-text.js";
import { cancelHandoff, openWorkOf } from "./open-work.js";
import { matching } from "./search.js";
import type { ConsoleSources } from "./sources.js";
import { eventIn, standingOf, timelineOf } from "./timeline.js";
import { violationOf } from "./violations.js";
import { personsFor, reason, writing } from "./writing.js";

const id = text.min(1);
const waiting = { run: name.optional(), page: z.int().min(1).default(1) };

/** Names travel in the query, since a browser rewrites a path in which one is "..". */
function reading<Query extends z.ZodRawShape>(
  topic: string,
  query: Query,
  answer: (sources: ConsoleSources, query: z.output<z.ZodObject<Query>>, call: Call) => Promise<unknown>,
): Route {
  return route({
    id: topic,
    method: "GET",
    path: `${CONSOLE_API}${topic}`,
    summary: topic,
    roles: ["audit"],
    keepsToRuns: true,
    query,
    handle: (call) => answer(call.console.of(call.caller.runs), call.query, call as Call),
  });
}

export const consoleRoutes = [
  reading(
    "fleet",
    {
      ...searching,
      label: text.optional(),
      show: z.enum(RUN_FILTERS).default("all"),
      direction: z.enum(DIRECTIONS).optional(),
      interface: z.enum(INTERFACES).optional(),
    },
    fleetOf,
  ),
  reading(
    "run",
    { run: name, after: count.default(0), tip: text.optional() },
    ({ stories }, { run, after, tip }) => stories.read(run, (story) => timelineOf(story, after, tip)),
  ),
  reading("matches", { run: name, q: text.max(200) }, ({ stories }, { run, q }) =>
    stories.read(run, ({ entries }) => ({ seqs: entries.filter(matching(q)).map(({ seq }) => seq) })),
  ),
  reading(
    "conversation",
    {
      run: name,
      q: text.max(200).default(""),
      agent: name.optional(),
      page: z.int().min(1).optional(),
      event: id.optional(),
    },
    ({ stories }, query) => stories.read(query.run, (story) => conversationOf(story, query)),
  ),
  reading("standing", { run: name, id }, ({ stories }, query) =>
    stories.read(query.run, (story) => standingOf(story, query.id)),
  ),
  reading("event", { run: name, event: id }, ({ stories }, { run, event }) =>
    stories.read(run, (story) => eventIn(story.run, event)),
  ),
  reading("handoff", { run: name, handoff: id }, async ({ stories, proofs }, { run, handoff }) => {
    await proofs.holding(run).hashing.advance();
    return stories.read(run, (story) => handoffOf(story, handoff, proofs));
  }),
  reading("approvals", waiting, (_sources, query, call) => approvalsOf(call, query)),
  reading("work", waiting, openWorkOf),
  reading("persons", {}, ({ backend }, _query, { caller }) => personsFor(backend, caller)),
  writing("approve", { run: name, approval: id }, answerApproval),
  writing("deny", { run: name, approval: id, why: reason }, answerApproval),
  writing("cancel", { run: name, handoff: id, why: reason }, cancelHandoff),
  reading("integrity", {}, (sources) => sources.integrity()),
  reading(
    "model-text",
    { run: name, handoff: id, format: z.enum([...RENDER_FORMATS, ...CHAT_FORMATS]).optional() },
    ({ stories }, { run, handoff, format }) =>
      stories.read(run, (story) => modelTextOf(story.run, handoff, format)),
  ),
  reading(
    "violations",
    { ...filtering, kind: z.enum(["violations", "advisories"]).default("violations") },
    violationsOf,
  ),
  writing("triage", triaging, triageIn),
  reading("events", filtering, eventsOf),
  reading("costs", { ...filtering, by: text.max(4096).optional() }, costsIn),
  reading("violation", { key: text }, (sources, { key }) => violationOf(sources, key)),
  reading("drafts", searching, draftsOf),
  reading("draft", { run: name, draft: id }, ({ stories }, { run, draft }) =>
    stories.read(run, (story) => draftOf(story, draft)),
  ),
  reading("experiments", {}, ({ experiments }) => experiments.list()),
  reading("experiment", { name: text }, ({ experiments }, query) => experiments.detail(query.name)),
];
