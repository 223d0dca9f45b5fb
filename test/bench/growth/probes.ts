// One request for each route that reads a ledger, by the route's id.

export interface Probe {
  path: string;
  body?: object;
}

export const probesFor = (draft: string, violation: string): Record<string, Probe> => ({
  describeLedger: { path: "/v1/ledger" },
  listRuns: { path: "/v1/runs" },
  listQuarantine: { path: "/v1/quarantine" },
  listViolations: { path: "/v1/violations" },
  queryRuns: { path: "/v1/query/runs?type=finding" },
  queryEvents: { path: "/v1/query/events?run=r" },
  queryViolations: { path: "/v1/query/violations" },
  queryAdvisories: { path: "/v1/query/advisories" },
  queryGroups: { path: "/v1/query/groups" },
  queryCosts: { path: "/v1/query/costs" },
  listEvents: { path: "/v1/runs/r/events" },
  events: { path: "/console/api/events?text=fails" },
  costs: { path: "/console/api/costs" },
  listApprovals: { path: "/v1/approvals" },
  getTrail: { path: "/v1/runs/r/trail?actor=lead" },
  getDueRecords: { path: "/v1/runs/r/due-records", body: { actor: "lead" } },
  advise: { path: "/v1/runs/r/advice", body: { actor: "lead", to: "other", shape: "pipeline" } },
  getHandoff: { path: "/v1/runs/r/handoffs/last?include=envelope" },
  getEnvelope: { path: "/v1/runs/r/envelope?handoff=last&format=markdown&maxCharacters=9500" },
  watchInbox: { path: "/v1/inboxes/next" },
  watchNotices: { path: "/v1/runs/r/notices?actor=lead" },
  listFindings: { path: "/v1/runs/r/findings?include=drafts" },
  checkDraft: { path: "/v1/runs/r/check", body: { text: draft } },
  fleet: { path: "/console/api/fleet" },
  integrity: { path: "/console/api/integrity" },
  run: { path: "/console/api/run?run=r" },
  matches: { path: "/console/api/matches?run=r&q=fails" },
  conversation: { path: "/console/api/conversation?run=r&q=t&event=last" },
  standing: { path: "/console/api/standing?run=r&id=standing" },
  approvals: { path: "/console/api/approvals" },
  work: { path: "/console/api/work" },
  persons: { path: "/console/api/persons" },
  event: { path: "/console/api/event?run=r&event=f" },
  handoff: { path: "/console/api/handoff?run=r&handoff=last" },
  "model-text": { path: "/console/api/model-text?run=r&handoff=last" },
  violations: { path: "/console/api/violations" },
  violation: { path: `/console/api/violation?key=${violation}` },
  drafts: { path: "/console/api/drafts" },
  draft: { path: "/console/api/draft?run=r&draft=d" },
  experiments: { path: "/console/api/experiments" },
  experiment: { path: "/console/api/experiment?name=e" },
  // These write, so they come last. The services load the run for the first write, so that one must never be refused.
  appendEvents: {
    path: "/v1/events",
    body: { events: [{ type: "turn", run: "r", actor: "lead", role: "assistant", text: "Done." }] },
  },
  takeLease: { path: "/v1/inboxes/next/leases", body: {} },
  fetchItem: { path: "/v1/runs/r/handoffs/last/fetch", body: { actor: "next", item: "f" } },
  authorise: { path: "/v1/runs/r/authorise", body: { actor: "lead", action: "write", resource: "src/x.ts" } },
});

/** What these log is tried as the shapes' events. Any other route needs a probe. */
export const WRITING_ROUTES = [
  "publishRuns",
  "requestHandoff",
  "accept",
  "decline",
  "ask",
  "renewLease",
  "renewHandoff",
  "cancelHandoff",
  "requestApproval",
  "approve",
  "deny",
  "cancel",
  "triage",
  "triageViolations",
  "redact",
  "publishDraft",
  "waiveFlag",
];
