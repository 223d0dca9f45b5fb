// Compares what the callers were told, what the log holds and what the services stored. Each check returns faults.
import { isDeepStrictEqual } from "node:util";
import { assembleEnvelope } from "../../services/ledger/envelope.js";
import { project } from "../support/files.js";

const nameOf = ({ run, id, handoff = id }) => `${run}/${handoff}`;
const brief = (value) => JSON.stringify(value)?.slice(0, 300);

function groupedBy(values, keyOf) {
  const groups = new Map();
  for (const value of values) groups.set(keyOf(value), [...(groups.get(keyOf(value)) ?? []), value]);
  return groups;
}

/** Acknowledged events are there once, in order and unchanged; failed ones are absent; nothing is made up. */
export function checkSends({ sends }, lines) {
  const faults = [];
  const logged = groupedBy(
    lines.filter(
      ({ seq, type }) => seq && !["handoff.sealed", "handoff.refused", "handoff.accepted"].includes(type),
    ),
    ({ run }) => run,
  );
  for (const run of new Set([...sends.keys(), ...logged.keys()])) {
    const sent = groupedBy(sends.get(run) ?? [], ({ event }) => event.id);
    const found = logged.get(run) ?? [];
    const has = (id, fate) => sent.get(id)?.some((send) => send.fate === fate);
    const acknowledged = [...sent.keys()].filter((id) => has(id, "acknowledged"));
    const applied = found.map(({ id }) => id).filter((id) => has(id, "acknowledged"));
    if (!isDeepStrictEqual(applied, acknowledged))
      faults.push(`${run}: acknowledged ${acknowledged}, applied ${applied}`);
    for (const { id, type, parts } of found) {
      if (!has(id, "acknowledged") && !has(id, "unknown"))
        faults.push(`${run}/${id}: a ${type} was applied, but failed or never sent`);
      else if (parts && parts[0].text !== sent.get(id)[0].event.text)
        faults.push(`${run}/${id}: its text changed`);
    }
  }
  return faults;
}

/** Every request has one outcome, and every envelope one winner: the first acceptance in the log. */
export function checkHandoffs({ wins }, lines) {
  const ofType = (...types) =>
    groupedBy(
      lines.filter(({ type, seq }) => seq && types.includes(type)),
      nameOf,
    );
  const outcomes = ofType("handoff.sealed", "handoff.refused");
  const acceptances = ofType("handoff.accepted");
  const ends = groupedBy(
    lines.filter(({ type, seq }) => seq && type === "run.finished"),
    ({ run }) => run,
  );
  const winners = groupedBy(wins, nameOf);
  return [...ofType("handoff.requested").keys()].flatMap((name) => {
    const [outcome, ...more] = outcomes.get(name) ?? [];
    if (!outcome || more.length > 0) return `${name}: has not exactly one outcome`;
    // A run's end withdraws its offers.
    const end = ends.get(outcome.run)?.[0].seq ?? Infinity;
    const first = acceptances.get(name)?.find(({ seq }) => seq < end);
    if (outcome.type === "handoff.sealed" && !first && end === Infinity) return `${name}: was never accepted`;
    return (winners.get(name) ?? [])
      .filter(({ id }) => id !== first?.id)
      .map(({ id }) => `${name}: ${id} also won`);
  });
}

/** What workers were given is what the log gives, folded with no service at all. */
export function checkEnvelopes({ received }, lines) {
  const { runs } = project(lines);
  return received.flatMap((envelope) => {
    const run = runs.get(envelope.run);
    const handoff = run?.handoffs.get(envelope.handoff);
    const due = handoff?.outcome && assembleEnvelope(run, handoff, handoff.outcome.event);
    return isDeepStrictEqual(envelope, JSON.parse(JSON.stringify(due ?? null)))
      ? []
      : `${nameOf(envelope)}: a wrong envelope`;
  });
}

/** The only violations are the overspending that the workload does on purpose, and the live auditor saw them all. */
export function checkViolations(report, live) {
  const seeded = ({ code, actor }) =>
    actor === "lead" && (code === "spent-grant" || code === "expired-grant");
  return [
    ...report.violations
      .filter((violation) => !seeded(violation))
      .map((it) => `a violation: ${it.code}: ${it.message}`),
    ...(report.complete ? [] : [`the audit is not complete: ${report.gaps[0]}`]),
    ...(isDeepStrictEqual(live, report.violations)
      ? []
      : [`${live.length} live violations, ${report.violations.length} offline`]),
  ];
}

function progressIn({ offset, ledger, snapshot }) {
  const { control, saved } = JSON.parse(snapshot ?? "{}");
  return { offset, ledger, tree: saved?.current, control };
}

/** All in Redis that the log determines. Owners, leases, journals and checkpoints depend on who read it, and when. */
export async function dumpRedis(world, prefix) {
  const dump = {};
  await world.onEveryRedis(async (redis) => {
    for (const key of await redis.keys(`${prefix}:{*`)) {
      if (/:envelope:/.test(key)) dump[key] = await redis.get(key);
      else if (/:inbox:/.test(key)) dump[key] = (await redis.zrange(key, 0, -1)).sort();
      else if (/:offers$/.test(key)) dump[key] = (await redis.hkeys(key)).sort();
      else if (/:handoffs:|:runs$|:owed$/.test(key)) dump[key] = await redis.hgetall(key);
      else if (/:(projector|auditor)$/.test(key)) dump[key] = progressIn(await redis.hgetall(key));
    }
  });
  return dump;
}

export async function activeRuns(world, prefix) {
  const found = await world.onEveryRedis(async (redis) =>
    Promise.all((await redis.keys(`${prefix}:*:active`)).map((key) => redis.zrange(key, 0, -1))),
  );
  return new Set(found.flat(2));
}

/** What a dump holds under a key, without the settled handoffs of a run that is not active. */
function retiredUnless(active, dump, key) {
  const [, base, kind, run, handoff] = /^(.*\}):(envelope|handoffs):([^:]+):?(.*)$/.exec(key) ?? [];
  if (!run || active.has(run)) return dump[key];
  const open = Object.entries(dump[`${base}:handoffs:${run}`] ?? {}).filter(([, it]) =>
    it.includes('"offered"'),
  );
  if (kind === "handoffs") return open.length > 0 ? Object.fromEntries(open) : undefined;
  return open.some(([name]) => name === `${run}:${handoff}`) ? dump[key] : undefined;
}

/** Each is `{ dump, active }`. A run is retired when it goes idle, and when a snapshot shows that it has nothing open. */
export function checkRebuild(live, rebuilt) {
  const faults = [];
  for (const key of new Set([...Object.keys(live.dump), ...Object.keys(rebuilt.dump)])) {
    const was = retiredUnless(rebuilt.active, live.dump, key);
    const is = retiredUnless(live.active, rebuilt.dump, key);
    if (!isDeepStrictEqual(was, is))
      faults.push(`Redis differs from a rebuild at ${key}: ${brief(was)} against ${brief(is)}`);
  }
  return faults;
}
