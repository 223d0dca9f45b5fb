// An event in one line, as the timeline and a handoff's items show it.
import { gistOf, mention } from "../../analysis/explain/mention.js";
import type { Line, ToolUse } from "../../console/answers.js";
import type { Entry } from "../../ledger/entry.js";
import { names } from "../../ledger/names.js";
import type { Run } from "../../ledger/run.js";
import { textOfPart } from "../../queries/main-text.js";
import { gistOfCall, partsOf } from "./calls.js";

/** More would not fit in a line. */
const MOST_USES = 3;

export function lineOf(entry: Entry): Line {
  const line = mention(entry);
  if (line.gist === null || !(entry.hasCall || entry.hasResult)) return line;
  const said: string[] = [];
  const uses: ToolUse[] = [];
  for (const part of partsOf(entry)) {
    if (part.kind === "call") uses.push({ kind: "call", tool: part.tool, gist: gistOfCall(part) });
    else if (part.kind === "result") {
      const { call, isError, text } = part;
      uses.push({ kind: "result", tool: call?.tool, gist: call?.gist ?? "", isError, text: gistOf(text) });
    } else if (part.kind !== "reasoning" || part.text) said.push(textOfPart(part));
  }
  const rest = uses.slice(MOST_USES);
  return {
    ...line,
    gist: gistOf(said.join(" ")),
    uses: uses.slice(0, MOST_USES),
    ...(rest.length > 0 && { more: { count: rest.length, errors: rest.filter((it) => it.isError).length } }),
  };
}

/** Why an answer to an offer or to a request changed nothing, if it did not. Most often it lost a race. */
export function whyMoot(run: Run, entry: Entry): string | undefined {
  const { type, id, seq, actor } = entry;
  if (type === "approval.denied")
    return run.approvals.answeredAt(entry).length > 0 ? undefined : "no request waited for this answer";
  if (!type.startsWith("handoff.")) return undefined;
  const handoff = run.handoffs.get(entry.outline.handoff ?? "");
  if (!handoff || handoff.seq > seq) return undefined;
  const { settlement, stop, work, request } = handoff;
  if (type === "handoff.expired") return stop?.cause === entry ? undefined : "the work did not expire";
  if (type === "handoff.cancelled")
    return work.end && work.end.seq < seq ? "the work was over already" : undefined;
  if ((type !== "handoff.accepted" && type !== "handoff.declined") || settlement?.id === id) return undefined;
  if (settlement && settlement.seq < seq)
    return `${settlement.actor} had ${settlement.accepted ? "accepted" : "declined"} it first`;
  if (stop && stop.seq < seq) return stop.limit ? "it had expired" : "it had been cancelled";
  return names(request.to, actor) ? "it was not sealed" : `it is for ${request.to}`;
}
