// The projector and the auditor on plain lists of events.

import { auditFile } from "../../services/auditor/audit-file.js";
import { defaultPolicy } from "../../services/io/bundled.js";
import { NEWEST_FORMAT } from "../../services/ledger/format/versions.js";
import { parsePolicy } from "../../services/ledger/policy-file.js";
import { projectFile } from "../../services/projector/project-file.js";

export const asFileLines = (values) =>
  values.map((value, index) => ({ line: index + 1, ordinal: index + 1, raw: JSON.stringify(value), value }));

/** The default policy with these sections replaced. It is of the newest format, unless they name another. */
export const policyWith = (sections) =>
  parsePolicy(JSON.stringify({ format: NEWEST_FORMAT, ...sections }), "policy", { defaults: defaultPolicy });

export function project(events, policy = undefined) {
  const projection = projectFile(asFileLines(events), defaultPolicy(), policy);
  return { ...projection, lines: [...projection.lines()].map((line) => JSON.parse(line)) };
}

export const audit = (lines) => auditFile("events", asFileLines(lines), defaultPolicy());
