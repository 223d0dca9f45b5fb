// What the agents write during a simulation. It breaks no rule, so any violation is the worker's doing.
import { adoptionOf } from "../../../services/ledger/control.js";
import { policyWith } from "../files.js";
import * as make from "../histories.js";
import { diceFrom } from "./dice.js";

const RUNS = ["r1", "r2", "r3", "r4", "r5"];
export const AGENTS = ["a", "b", "c"];
const STEPS = 60;

/**
 * Groups of events, each of which is appended at once. A group waits until its run has no undecided request,
 * so a run is numbered alike whatever delays its outcomes, and can be compared with a run without faults.
 */
export function workloadFrom(seed) {
  const { below, pick, chance } = diceFrom(`workload ${seed}`);
  let [ids, epoch] = [0, 1];
  const runs = RUNS.map((id) => ({ id, notes: [], unsettled: [] }));

  const note = (run) => {
    run.notes.push(pick([make.turn, make.finding, make.decision, make.artifact])(`e${ids++}`, pick(AGENTS)));
    return run.notes.at(-1);
  };
  const request = (run) => {
    // A return with no delegate is refused.
    const shape = pick(["pipeline", "pipeline", "delegate", "downshift", "return"]);
    run.unsettled.push(make.request(`h${ids++}`, pick(AGENTS), pick(AGENTS), shape));
    return run.unsettled.at(-1);
  };
  const settle = (run) =>
    run.unsettled
      .splice(below(run.unsettled.length), 1)
      .map(({ id, to }) => pick([make.accept, make.accept, make.decline])(id, to));
  const policy = () => {
    epoch += 1;
    return adoptionOf(policyWith(make.always(pick(["raw", "typed", "observed"]))), epoch, "user");
  };
  const kinds = [
    (run) => [note(run)],
    // Now and then more than the worker decodes at once.
    (run) => Array.from({ length: chance(0.02) ? 140 : 3 }, () => note(run)),
    (run) => [request(run)],
    (run) => [note(run), request(run), note(run)],
    (run) => [request(run), request(run)],
    settle,
    settle,
    settle,
    (run) => (run.notes.length > 0 ? [make.redact(`e${ids++}`, "user", pick(run.notes).id)] : []),
    // A producer's retry.
    (run) => run.notes.slice(-2),
    () => (chance(0.5) ? [policy()] : [{ ...make.finish, id: `e${ids++}` }]),
  ];

  const groupOf = ({ id }, events) => ({
    run: id,
    events: events.map((event) => (event.run ? { ...event, run: id } : event)),
  });
  const steps = Array.from({ length: STEPS }, () => {
    const run = pick(runs);
    return groupOf(run, pick(kinds)(run));
  });
  return [...runs.map((run) => groupOf(run, [make.start])), ...steps];
}
