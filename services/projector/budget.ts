import type { Entry } from "../ledger/entry.js";
import { EntryMap, EntrySet } from "../ledger/entry-map.js";
import { append } from "../ledger/lists.js";
import type { Situation } from "../ledger/situation.js";
import { cutTier, summaryOutlastsDialogue, tiedTurns } from "../ledger/tiers.js";
import type { Selection } from "./selection.js";

/** For each turn, those that are cut with it: its calls, the results of its calls, or the other pieces of a result. */
function partnersAmong(situation: Situation, items: Entry[]): EntryMap<Entry[]> {
  const among = new EntrySet(situation.seq).addAll(items);
  const partners = new EntryMap<Entry[]>(situation.seq);
  const tie = (item: Entry, other: Entry): void => {
    if (!partners.get(item)?.push(other)) partners.set(item, [other]);
  };
  for (const result of items) {
    for (const call of tiedTurns(situation, result, among)) {
      if (!among.has(call)) continue;
      tie(call, result);
      tie(result, call);
    }
  }
  return partners;
}

/**
 * For each turn of results, the derived actions that only restate it and its call. The dialogue and a report outlast
 * actions, so they stand in for none.
 */
function restatements(
  situation: Situation,
  { report, withheld }: Selection,
  wanted: Entry[],
): Map<Entry, Entry[]> {
  const byResult = new Map<Entry, Entry[]>();
  if (situation.versions.selection < 2) return byResult;
  for (const action of wanted) {
    if (!action.restates) continue;
    const { call, result } = action.restates;
    if (withheld.has(call) || withheld.has(result) || result === report || situation.isDialogue(result))
      continue;
    append(byResult, result, action);
  }
  return byResult;
}

/**
 * Withholds the fewest items, taken in the order of cuts, that make the envelope fit, and returns its tokens.
 * A derived action is left out while its turns are there, and takes their place when they are cut.
 */
export function fit(situation: Situation, selection: Selection, budget: number): number {
  const { withheld } = selection;
  const wanted = situation.items.filter((item) => !withheld.has(item));
  const restated = restatements(situation, selection, wanted);
  let tokens = situation.headerTokens() + situation.tokensOf(wanted);
  for (const actions of restated.values()) {
    for (const action of actions) withheld.set(action, "interface");
    tokens -= situation.tokensOf(actions);
  }
  if (tokens <= budget) return tokens;

  const candidates = wanted.filter((item) => !situation.isProtected(item));
  const partners = partnersAmong(situation, candidates);
  const { summary, report } = selection;
  const summaryLasts = summaryOutlastsDialogue(
    situation,
    situation.tokensOf(summary ? [summary] : []),
    budget,
  );
  const carried = { summary, report, summaryLasts };
  const tiers = new Map<number, Entry[]>();
  for (const item of candidates) append(tiers, cutTier(situation, item, carried), item);
  const queue = ([] as Entry[]).concat(...[...tiers].sort(([a], [b]) => a - b).map(([, items]) => items));
  for (const item of queue) {
    if (tokens <= budget) break;
    const together: Entry[] = [item];
    for (const member of together) {
      if (withheld.has(member)) continue;
      withheld.set(member, "budget");
      const actions = restated.get(member) ?? [];
      for (const action of actions) withheld.set(action, undefined);
      tokens += situation.tokensOf(actions) - member.tokens(situation.versions.estimator);
      together.push(...(partners.get(member) ?? []));
    }
  }
  return tokens;
}
