// How one policy differs from another in the sections that a default decides.
import { canonicalJson } from "./format/canonical.js";
import type { Policy } from "./policy.js";

export interface Difference {
  section: "limits" | "rules" | "models";
  /** A limit, a rule's name or a model's pattern. Null where it is the section's order that differs. */
  name: string | null;
  /** Null where that policy lacks it. */
  inForce: unknown;
  default: unknown;
}

type Named = [name: string, value: unknown][];

const SECTIONS: Record<Difference["section"], (policy: Policy) => Named> = {
  limits: ({ limits }) => Object.entries(limits).sort(([a], [b]) => (a < b ? -1 : 1)),
  rules: ({ rules }) => rules.map(({ name, ...rule }) => [name, rule]),
  // Of two entries with one pattern only the first counts, and a map keeps the last that it is given.
  models: ({ models }) =>
    models
      .filter((model, index) => index === models.findIndex(({ match }) => match === model.match))
      .map(({ match, ...model }) => [match, model]),
};

export function differencesFrom(inForce: Policy, usual: Policy): Difference[] {
  return (["limits", "rules", "models"] as const).flatMap((section) => {
    const [own, other] = [new Map(SECTIONS[section](inForce)), new Map(SECTIONS[section](usual))];
    const shared = (first: typeof own, second: typeof own): string[] =>
      [...first.keys()].filter((name) => second.has(name));
    const candidates: Difference[] = [
      ...[...new Set([...own.keys(), ...other.keys()])].map((name) => ({
        section,
        name,
        inForce: own.get(name) ?? null,
        default: other.get(name) ?? null,
      })),
      // The first match counts, so the order is part of the meaning.
      { section, name: null, inForce: shared(own, other), default: shared(other, own) },
    ];
    return candidates.filter((it) => canonicalJson(it.inForce) !== canonicalJson(it.default));
  });
}
