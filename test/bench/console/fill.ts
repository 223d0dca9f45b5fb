// Writes a fleet of short runs and one long run straight to the log, sealed as the projector would.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { defaultPolicy } from "../../../services/io/bundled.js";
import { adoptionOf } from "../../../services/ledger/control.js";
import { readable } from "../../../services/ledger/reading.js";
import { Run } from "../../../services/ledger/run.js";
import { decide } from "../../../services/projector/decide.js";

export const LONG_RUN = "long-run";
const MODELS = ["anthropic/claude-haiku-4-5", "anthropic/claude-sonnet-4-6", "anthropic/claude-opus-4-7"];
const TOPICS = ["checkout", "search", "billing", "login", "exports", "alerts", "uploads"];
const BATCH = 1000;

const turn = (actor, text) => ({ type: "turn", actor, role: "assistant", parts: [{ kind: "text", text }] });
const handoff = (id, actor, to, step) => [
  {
    type: "handoff.requested",
    id,
    actor,
    to,
    shape: "pipeline",
    fromModel: MODELS[step % 3],
    toModel: MODELS[(step >> 2) % 3],
  },
  { type: "handoff.accepted", actor: to, handoff: id },
];
const trespass = (actor) => ({ type: "action", actor, action: "db/drop", resource: "orders" });

/** Three events, or in one run of eleven seven, with a handoff. One in fifty breaks a rule, and one in ten does not finish. */
function* shortRun(index) {
  const topic = TOPICS[index % TOPICS.length];
  yield {
    type: "run.started",
    actor: "user",
    objective: `Fix fault ${index} in ${topic}`,
    labels: { topic, ticket: `${index}` },
  };
  yield { type: "artifact", actor: "scout", uri: `repo://${topic}/${index}.diff` };
  if (index % 11 === 0)
    yield* [
      turn("scout", `I looked at ${topic}, and suspect the cache.`),
      ...handoff("h", "scout", "fixer", index),
    ];
  if (index % 50 === 0) yield trespass("fixer");
  yield index % 10 === 0
    ? turn("fixer", "Still at it.")
    : { type: "run.finished", actor: "user", outcome: "success" };
}

/** Eight agents, with a handoff every hundred events and a violation every thousand. */
function* longRun(events) {
  yield { type: "run.started", actor: "user", objective: "A long day's work" };
  for (let seq = 2, leg = 0; seq <= events; seq += 1) {
    const actor = `agent-${leg % 8}`;
    if (seq % 100 === 50) {
      leg += 1;
      yield* handoff(`h${leg}`, actor, `agent-${leg % 8}`, leg);
      seq += 2;
    } else if (seq % 1000 === 999) yield trespass(actor);
    else if (seq % 7 === 0)
      yield { type: "finding", actor, claim: `Shard ${seq} is sound.`, provenance: "inferred" };
    else
      yield turn(actor, `Step ${seq}: ${"I read the next file and compared it with the last. ".repeat(3)}`);
  }
}

function* sealed(id, story, inForce) {
  const events = [...story];
  // Only a seal needs the fold, which is most of the work.
  if (!events.some(({ type }) => type === "handoff.requested"))
    return yield* events.map((event, index) => ({ id: `e${index + 1}`, ...event, run: id }));
  const run = new Run(id, "keep-text");
  const take = (event) => {
    run.apply(event, readable(event), { position: run.seq, loggedAt: 0, inForce });
    return event;
  };
  for (const event of events) {
    yield take({ id: `e${run.seq + 1}`, ...event, run: id });
    if (run.handoffs.firstUndecided) yield take(decide(run, run.handoffs.firstUndecided));
  }
}

export async function fill(log, { runs, events }) {
  const { policy, digest } = adoptionOf(defaultPolicy(), 1, "user");
  const inForce = { ledger: log.created.ledger, policy, digest };
  const waiting = Array.from({ length: log.created.partitions }, () => []);
  const write = async (run, story) => {
    const partition = log.partitionOf(run);
    for (const event of sealed(run, story, inForce)) {
      if (waiting[partition].push({ key: run, bytes: log.encode(event) }) === BATCH)
        await log.append(partition, waiting[partition].splice(0)).then(yieldToOthers);
    }
  };
  for (let index = 1; index < runs; index += 1) await write(`run-${index}`, shortRun(index));
  await write(LONG_RUN, longRun(events));
  for (const [partition, records] of waiting.entries())
    if (records.length > 0) await log.append(partition, records);
}
