// The ways in which a ledger can grow. Each shape repeats a few events, so that its size is one number.
import { onEvent } from "../../../services/ledger/triage.js";
import * as make from "../../support/histories.js";

const { accept, action, constraint, draft, event, finding, grant, publication, request, review, turn } = make;

export interface Shape {
  /** The larger of its two sizes. */
  size: number;
  events(size: number): object[];
  /** The text that `check` is given. */
  draft?(size: number): string;
  /** How many policies are adopted before its events. */
  policies?(size: number): number;
  /** Each seal accounts for every earlier item, so the log itself grows with handoffs times items. */
  isSquare?: true;
}

const times = (size: number, each: (n: number) => object | object[]): object[] =>
  Array.from({ length: size }, (_, n) => each(n)).flat();

const repeating = (size: number, each: (n: number) => object | object[], ...first: object[]): Shape => ({
  size,
  events: (count) => [...first, ...times(count, each)],
});

const similar = (n: number): string =>
  `Checkout latency rose by ${n + 2} percent in region ${n % 40} after the release.`;
const sentences = (size: number, each = similar): string =>
  Array.from({ length: size }, (_, n) => each(n)).join("\n\n");
const source = (n: number): string => `https://example.org/reports/${n}`;
const delegate = (n: number) => request(`h${n}`, "lead", `w#${n}`, "delegate");
const manyHandoffs = () => 1;

export const SHAPES: Record<string, Shape> = {
  runs: repeating(5000, (n) =>
    [{ ...make.start, labels: { experiment: "e", arm: `arm${n % 2}`, task: `t${n >> 1}` } }, make.finish].map(
      (it) => ({ ...it, run: `run${n}` }),
    ),
  ),
  policies: { size: 200, events: () => [], policies: (size) => size },
  turns: repeating(20_000, (n) => turn(`t${n}`, "lead", { text: `Step ${n}.` })),
  "tool calls": repeating(5000, (n) => [
    event("turn", `c${n}`, "lead", {
      role: "assistant",
      parts: [{ kind: "call", callId: `k${n}`, tool: "Bash", arguments: { command: `touch f${n}` } }],
    }),
    make.result(`r${n}`, "lead", `ok ${n}`, `k${n}`),
  ]),
  retractions: repeating(10_000, (n) => [turn(`t${n}`, "lead"), make.retract(`x${n}`, "lead", `t${n}`)]),
  redactions: repeating(10_000, (n) => [turn(`t${n}`, "lead"), make.redact(`x${n}`, "user", `t${n}`)]),
  summaries: repeating(
    10_000,
    (n) => make.summary(`s${n}`, `w#${n}`),
    finding("secret", "lead", { audience: ["w"] }),
  ),
  bans: repeating(10_000, (n) => [
    constraint(`c${n}`, "user", { forbids: { action: "write", resource: `src/${n}/**` } }),
    action(`a${n}`, "lead", { resource: `src/${n}/x` }),
  ]),
  "bans by glob": repeating(5000, (n) => [
    constraint(`c${n}`, "user", { forbids: { action: "write", resource: `**/*.x${n}` } }),
    action(`a${n}`, "lead", { resource: `src/x.y${n}` }),
  ]),
  grants: repeating(10_000, (n) => [
    grant(`g${n}`, "user", { holder: "lead", maxUses: 1 }),
    action(`a${n}`, "lead"),
  ]),
  revocations: repeating(10_000, (n) => [
    grant(`g${n}`, "user", { holder: "lead" }),
    make.revoke(`x${n}`, "user", `g${n}`),
  ]),
  "a chain of grants": repeating(
    5000,
    (n) => [
      grant(`g${n + 1}`, `w#${n}`, { holder: `w#${n + 1}`, parent: `g${n}`, depth: 100_000 - n }),
      action(`a${n}`, `w#${n + 1}`),
    ],
    grant("g0", "user", { holder: "w#0", depth: 100_001 }),
  ),
  "edits and tests": repeating(10_000, (n) => [
    make.artifact(`a${n}`, "lead", { uri: `file:src/${n % 2 ? n : 0}.ts` }),
    make.receipt(`r${n}`, "lead", { supersedes: n > 0 ? `r${n - 1}` : undefined }),
  ]),
  decisions: repeating(10_000, (n) =>
    make.decision(`d${n}`, "lead", {
      basedOn: [n > 0 ? `d${n - 1}` : "f"],
      ruledOut: [{ approach: `Way ${n}`, why: "It fails." }],
    }),
  ),
  questions: repeating(10_000, (n) => [
    make.question(`q${n}`, "lead", { to: "user" }),
    make.answer(`a${n}`, "user", `q${n}`),
  ]),
  "similar findings": {
    ...repeating(3000, (n) => finding(`f${n}`, "lead", { claim: similar(n) })),
    draft: sentences,
  },
  "cited findings": {
    ...repeating(3000, (n) => finding(`f${n}`, "lead", { claim: similar(n), citation: source(n) })),
    draft: (size) =>
      sentences(size, (n) => `Several studies show it: ${similar(n + 7)} [source](${source(n)})`),
  },
  "rival findings": repeating(10_000, (n) => finding(`f${n}`, `w#${n}`, { supersedes: "f" })),
  drafts: repeating(5000, (n) => [
    finding(`f${n}`, "lead", { requiresReview: true }),
    review(`p${n}`, "user", { target: `f${n}`, checked: [] }),
    draft(`d${n}`, "lead"),
    review(`v${n}`, "critic", { target: `d${n}` }),
    publication(`u${n}`, "editor", { draft: `d${n}` }),
  ]),
  "checks and waivers": repeating(10_000, (n) => [
    make.check(`c${n}`, "checker", { verdict: "review", flags: [{ id: `x${n}`, code: "data-gap" }] }),
    make.waiver(`w${n}`, "user", { flag: `x${n}` }),
  ]),
  publications: {
    size: 33_000,
    events: (size) => [
      ...times(size, (n) => review(`v${n}`, `critic#${n}`)),
      ...times(size, (n) => publication(`u${n}`, "editor")),
    ],
  },
  "reviews and publications in turn": repeating(10_000, (n) => [
    review(`v${n}`, `critic#${n}`, { verdict: n > 5 ? "pass" : "revise" }),
    publication(`u${n}`, "editor"),
  ]),
  fetches: repeating(
    10_000,
    (n) => [
      event("item.fetched", `x${n}`, `critic#${n}`, { handoff: "h", item: "f" }),
      review(`v${n}`, `critic#${n}`),
    ],
    request("h", "lead", "critic", "delegate"),
  ),
  delegates: { ...repeating(4000, (n) => [delegate(n), accept(`h${n}`, `w#${n}`)]), policies: manyHandoffs },
  "delegates to a pool": {
    ...repeating(4000, (n) => request(`h${n}`, "lead", "next", "delegate")),
    policies: manyHandoffs,
  },
  declines: {
    ...repeating(4000, (n) => [delegate(n), make.decline(`h${n}`, `w#${n}`)]),
    policies: manyHandoffs,
  },
  cancellations: {
    ...repeating(4000, (n) => [
      delegate(n),
      accept(`h${n}`, `w#${n}`),
      event("handoff.cancelled", `x${n}`, "lead", { handoff: `h${n}`, why: "No." }),
    ]),
    policies: manyHandoffs,
  },
  "signs of life": repeating(
    20_000,
    (n) => event("handoff.renewed", `b${n}`, "w", { handoff: "h" }),
    request("h", "lead", "w", "delegate", { heartbeatMs: 3_600_000 }),
    accept("h", "w"),
  ),
  expiries: {
    ...repeating(2000, (n) => request(`h${n}`, "lead", "w", "delegate", { acceptWithinMs: 1, attempts: 2 })),
    policies: manyHandoffs,
  },
  approvals: repeating(10_000, (n) => [
    event("approval.requested", `a${n}`, "lead", { action: "pay", resource: `bills/${n}` }),
    ...(n % 2 ? [event("approval.denied", `x${n}`, "user", { approval: `a${n}`, why: "No." })] : []),
  ]),
  "triaged violations": repeating(10_000, (n) => [
    action(`a${n}`, "stranger"),
    event("violation.triaged", `x${n}`, "user", {
      violation: onEvent("no-authority", `a${n}`),
      as: "resolved",
      why: "Known.",
    }),
  ]),
  refusals: repeating(10_000, (n) => request(`h${n}`, `w#${n}`, "lead", "return")),
  "delegates that work and return": {
    ...repeating(1000, (n) => [
      delegate(n),
      accept(`h${n}`, `w#${n}`),
      finding(`f${n}`, `w#${n}`),
      turn(`t${n}`, `w#${n}`),
      request(`b${n}`, `w#${n}`, "lead", "return"),
      accept(`b${n}`, "lead"),
    ]),
    policies: manyHandoffs,
    isSquare: true,
  },
};

/** Around every shape, so that each route has a finding, a draft, a violation and a handoff to read. */
export const eventsOf = (shape: Shape, size: number): object[] => [
  make.start,
  finding("f", "lead"),
  draft("d", "lead"),
  action("unauthorised", "stranger"),
  ...shape.events(size),
  request("last", "lead", "next"),
];
