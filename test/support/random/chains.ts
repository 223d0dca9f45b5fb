// Random steps that log a whole chain of grants and put it to use, which single events too rarely do.
import * as make from "../histories.js";
import { asDerived, clock } from "./step.js";

const HOLDERS = ["a", "b", "pool#1", "pool#2"];

export function chainSteps(step) {
  const { id, seconds, below, pick, maybe } = step;
  const approved = { n: 0 };
  const link = (name, issuer, terms) =>
    make.grant(`${id}-${name}`, issuer, {
      holder: pick(HOLDERS),
      arguments: maybe(3, approved),
      maxUses: maybe(2, 1 + below(2)),
      expiresAt: maybe(3, clock(seconds + 1 + below(10))),
      ...terms,
    });
  const root = link("root", "user", { depth: 2 });
  const middle = link("middle", root.holder, { depth: 1, parent: root.id });
  const leaf = link("leaf", middle.holder, { parent: middle.id });
  const chain = [root, middle, leaf];
  const use = (name, grant) =>
    make.action(`${id}-${name}`, grant.holder, {
      under: maybe(2, grant.id),
      arguments: approved,
      ...maybe(2, asDerived(step)),
    });
  const forbids = { action: "write", resource: "src/**", unlessApproved: true };
  const despiteBan = (...events) => [
    make.constraint(id, "user", { forbids }),
    ...events,
    make.revoke(`${id}-lift`, "user", id),
  ];
  const approval = link("approval", "user", { holder: "a", arguments: approved });
  const handOver = [make.request(`${id}-handoff`, "a", "b"), make.accept(`${id}-handoff`, "b")];
  return [
    () => [...chain, use("first", leaf), use("second", pick(chain)), use("third", pick(chain))],
    () => [...chain, make.revoke(id, pick(chain).holder, pick([middle, leaf]).id), use("first", leaf)],
    () => [...chain, ...despiteBan(use("first", leaf), use("second", leaf))],
    () => [approval, ...handOver, ...despiteBan(use("first", approval))],
  ];
}
