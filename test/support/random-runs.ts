// Random runs and policies. A run is read from lists of numbers, so fast-check can shrink it step by step.
import fc from "fast-check";
import { adoptionOf } from "../../services/ledger/control.js";
import { DIRECTIONS, INTERFACES, SHAPES } from "../../services/ledger/fields.js";
import { policyWith } from "./files.js";
import * as make from "./histories.js";

const AGENTS = ["a", "a", "b", "b", "pool#1", "pool#2"];
const NAMES = ["a", "b", "pool", "pool#1"];
const ANYONE = [...AGENTS, "user", "customer"];
const MODELS = ["x/haiku", "x/sonnet", "x/opus", "x/unheard-of"];
const PATTERNS = ["**", "src/**", "src/x.ts", "docs/**"];

const clock = (seconds) => new Date(Date.UTC(2026, 2, 2, 9, 0, seconds)).toISOString();

function dice(numbers) {
  let next = 0;
  const below = (limit) => numbers[next++ % numbers.length] % limit;
  const pick = (values) => values[below(values.length || 1)];
  return { below, pick, maybe: (oneIn, value) => (below(oneIn) === oneIn - 1 ? value : undefined) };
}

function policyFrom(numbers) {
  const { below, pick, maybe } = dice(numbers);
  const terms = () => ({ interface: pick(INTERFACES), budget: maybe(2, 100 + below(400)) });
  return policyWith({
    grants: maybe(2, [{ id: "standing", holder: pick(NAMES), action: "write", resource: "**", depth: 2 }]),
    limits: { depth: 1 + below(2), handoffs: pick([6, 200, 200]), repeats: 1 + below(2) },
    rules: [
      { name: "barred", when: { from: pick(NAMES), shape: "takeover" }, refuse: "Not so." },
      { name: "by-shape", when: { shape: pick(SHAPES) }, ...terms() },
      { name: "by-direction", when: { direction: pick(DIRECTIONS), has: "finding" }, ...terms() },
      { name: "last", ...terms() },
    ],
  });
}

function eventsOfStep(numbers, id, earlier, seconds) {
  const { below, pick, maybe } = dice(numbers);
  const recent = (...types) => pick(earlier.filter((it) => types.includes(it.type)).slice(-4));
  const cite = (...types) => recent(...types)?.id ?? "nothing";
  const worker = (name) => (name === "pool" ? pick(["pool#1", "pool#2"]) : name);
  const agent = pick(AGENTS);
  const anyone = pick(ANYONE);
  const text = "some words ".repeat(1 + below(12));
  const approved = () => maybe(4, { n: below(2) });
  const lineage = (type) => ({
    basedOn: maybe(3, [cite("finding", "turn", "receipt")]),
    supersedes: maybe(3, cite(type)),
  });
  const handOver = (from, to, shape) => [
    make.request(id, from, to, shape, {
      from: maybe(8, pick(AGENTS)),
      toModel: maybe(2, pick(MODELS)),
      objective: maybe(3, text),
      focus: maybe(5, [cite("finding", "artifact")]),
    }),
    ...pick([[], [make.decline(id, worker(to))], ...Array(3).fill([make.accept(id, worker(to))])]),
  ];
  const steps = [
    () => make.turn(id, agent, { text, model: maybe(2, pick(MODELS)) }),
    () => make.turn(id, agent, { text }),
    () => make.turn(id, pick(["user", "customer"]), { role: "user", text }),
    () => make.call(id, agent, pick(["c", "d"])),
    () => make.result(id, recent("turn")?.actor ?? agent, pick(["ok", text]), pick(["c", "d"])),
    () => [make.call(`${id}-call`, agent), make.result(id, agent, pick(["ok", text]))],
    () => make.summary(id, pick([agent, agent, anyone]), { text }),
    () => pick([make.finding, make.guess])(id, anyone, { claim: text, ...lineage("finding") }),
    () =>
      make.decision(id, agent, { ruledOut: maybe(2, [{ approach: "x", why: "y" }]), ...lineage("decision") }),
    () => make.artifact(id, agent, { uri: pick(["file:1", "file:2"]) }),
    () => make.receipt(id, agent),
    () => make.question(id, anyone, { to: maybe(2, pick(NAMES)) }),
    () => make.answer(id, anyone, cite("question")),
    () =>
      make.constraint(id, anyone, {
        forbids: maybe(2, { action: "write", resource: pick(PATTERNS), unlessApproved: maybe(2, true) }),
      }),
    () => {
      const parent = maybe(2, recent("grant"));
      return make.grant(id, parent ? worker(parent.holder) : "user", {
        holder: pick(NAMES),
        parent: parent?.id,
        resource: pick(PATTERNS),
        depth: below(parent ? 2 : 4),
        usable: maybe(6, false),
        maxUses: maybe(3, 1),
        expiresAt: maybe(4, clock(seconds + below(20))),
        arguments: approved(),
      });
    },
    () =>
      make.action(id, agent, {
        under: maybe(2, cite("grant", "summary")),
        resource: pick(["src/x.ts", "docs/y", "src/../../z"]),
        arguments: approved(),
        blocked: maybe(8, true),
      }),
    () => make.revoke(id, pick(["user", anyone]), maybe(6, "standing") ?? cite("grant", "constraint")),
    () => make.redact(id, pick(["user", anyone]), cite("turn", "finding", "summary", "question", "action")),
    () => handOver(agent, pick(NAMES), pick(SHAPES)),
    () => handOver(agent, pick(NAMES), pick(SHAPES)),
    () => handOver(agent, pick(NAMES), "delegate"),
    () => [
      make.turn(`${id}-turn`, agent),
      make.summary(`${id}-summary`, agent),
      ...handOver(agent, agent, "continuation"),
    ],
    () => {
      const last = earlier.findLast((it) => it.shape === "delegate");
      return last ? handOver(worker(last.to), last.actor, "return") : [];
    },
    () => {
      const last = earlier.findLast((it) => it.shape);
      return last ? { ...last, id } : [];
    },
    () => ({ ...pick([make.accept, make.decline])(cite("handoff.requested"), agent), id }),
    () => maybe(12, { ...make.finish, id }) ?? earlier.findLast((it) => it.run),
    () =>
      maybe(3, adoptionOf(policyFrom(numbers), earlier.filter((it) => it.epoch).length + 1, "user")) ?? [],
  ];
  const audience = maybe(8, [pick(NAMES)]);
  return [pick(steps)()]
    .flat()
    .map((it) => (it.id === id ? { ...it, audience, time: clock(seconds), salt: `salt-${id}` } : it));
}

const numbers = fc.noBias(fc.array(fc.nat(719_999), { minLength: 24, maxLength: 24 }));

/** A file's worth of events: a policy, a start, and up to 60 steps. */
export const randomRun = fc
  .tuple(numbers, fc.array(numbers, { maxLength: 60, size: "max" }))
  .map(([policy, steps]) => {
    const events = [adoptionOf(policyFrom(policy), 1, "user"), make.start];
    for (const [index, step] of steps.entries())
      events.push(...eventsOfStep(step, `e${index}`, events, index));
    return JSON.parse(JSON.stringify(events));
  });
