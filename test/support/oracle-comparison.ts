// Puts what the product prints and what the oracle works out into one form, in which they can be compared.
import { Situation } from "../../services/ledger/situation.js";
import { isItem } from "../oracle/history.js";
import { judge } from "../oracle/index.js";
import { audit, project } from "./files.js";

/** The fields that are compared, beside each event's `seq`, `id` and `type`. */
const OUTCOME_FIELDS = {
  "handoff.sealed": ["rule", "direction", "interface", "budget", "objectiveFrom", "standing", "fates"],
  "handoff.refused": ["code"],
};

function rowOf(entry) {
  const fields = ["seq", "id", "type", ...(OUTCOME_FIELDS[entry.type] ?? [])];
  return Object.fromEntries(fields.map((field) => [field, entry[field]]));
}

/** The estimator is not under test, so the oracle is told the sizes. No other fact comes from the product. */
const estimatorOf = (runs, product) => (request, items) => {
  const run = runs.get(request.run);
  const handoff = run.handoffs.get(request.id);
  // An event that the product lacks has no size, so that the rows show the disagreement and nothing throws.
  if (!handoff) return 0;
  const situation = new product.Situation(run, handoff);
  return situation.headerTokens() + situation.tokensOf(items.flatMap(({ id }) => run.entries.get(id) ?? []));
};

/** An item that the seal lists twice gets both fates, and one that it does not list gets none. */
function fatesIn(logged, seal) {
  const lists = [{ reason: "included", seqs: seal.included }, ...seal.withheld];
  const fatesOf = ({ seq }) =>
    lists.flatMap(({ reason, seqs }) => seqs.filter(([a, b]) => a <= seq && seq <= b).map(() => reason));
  const items = logged.filter((it) => isItem(it) && it.seq < seal.seq);
  return Object.fromEntries(items.map((it) => [it.id, fatesOf(it).join(" and ")]));
}

/** Puts back the text of redacted items, without which a conflicting event can pass for a retry. */
function withText(lines, events) {
  const written = lines.filter((it) => !OUTCOME_FIELDS[it.type]);
  return lines.map((line) =>
    line.redacted ? { ...events[written.indexOf(line)], seq: line.seq, loggedAt: line.loggedAt } : line,
  );
}

/**
 * Two accounts of a file's events: `found` by a build of the product, which projects them and audits the result, and
 * `due` by the oracle. Each has a row for every event that takes a `seq`, and the violations.
 */
export async function accountsOf(events, product = { project, audit, Situation }) {
  const { lines, runs } = product.project(events);
  const report = await product.audit(withText(lines, events));
  const logged = lines.filter((it) => it.seq);
  const withFates = (it) => (it.type === "handoff.sealed" ? { ...it, fates: fatesIn(logged, it) } : it);
  const { entries, violations } = judge(events, estimatorOf(runs, product));
  return {
    found: {
      rows: logged.map(withFates).map(rowOf),
      violations: report.violations.map(({ event, code }) => ({ event, code })),
    },
    due: { rows: entries.map(rowOf), violations },
  };
}
