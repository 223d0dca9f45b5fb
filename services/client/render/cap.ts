// Fits a rendering under a number of characters. Constraints stay whole, and the rest is taken by importance.
import { LedgerError } from "../../ledger/errors.js";
import type { Bodies, RenderFormat } from "./formats.js";
import { type Item, isTurn, renderItem } from "./items.js";
import type { Extent, Layout } from "./layout.js";

type AnyLayout = Layout<RenderFormat>;

const FENCE_LIMITS = [undefined, 16_000, 8000, 4000, 2000, 1000, 500, 250, 120];
const REFERENCE_SHARE = 0.15;

export function lengthOf(body: Bodies[RenderFormat]): number {
  return (typeof body === "string" ? body : JSON.stringify(body)).length;
}

/** What is shortened before it is left out. */
function essentials({ envelope, questions }: AnyLayout): Item[] {
  return [
    ...envelope.questions.filter((item) => item.type === "question" && !questions.isAnswered(item.id)),
    ...envelope.receipts.filter((item) => item.type === "receipt").slice(-1),
    ...envelope.decisions.filter((item) => !item.redacted && item.ruledOut?.length).reverse(),
  ];
}

/** Every item but the constraints, the most important first, in groups that stay or go together. */
function byImportance(layout: AnyLayout, first: Item[]): Item[][] {
  const { grants, questions, artifacts, decisions, findings, receipts, conversation } = layout.envelope;
  const summaries = conversation.filter((item) => item.type === "summary");
  const lists: Item[][] = [
    grants,
    questions,
    summaries,
    artifacts,
    decisions,
    findings,
    receipts,
    conversation,
  ];
  const seen = new Set<Item>();
  return [...first, ...lists.flatMap((list) => list.toReversed())].flatMap((item) => {
    if (seen.has(item)) return [];
    const group = layout.calls.together(item);
    for (const member of group) seen.add(member);
    return [group];
  });
}

/** The groups that seem to fit. One long item does not keep out the shorter ones behind it. */
function candidates(layout: AnyLayout, groups: Item[][], extent: Extent, room: number): Item[][] {
  const turns = layout.turnWriter(() => {});
  const length = (item: Item): number => {
    if (!isTurn(item)) {
      return renderItem(item, layout.questions, extent.shortened?.has(item) ? extent.limit : undefined)
        .length;
    }
    const { texts = [], calls = [], reasoning = [] } = turns.step(item) ?? {};
    return texts.join("").length + JSON.stringify([...calls, ...reasoning]).length;
  };
  let left = room;
  return groups.filter((group) => {
    const needed = group.reduce((sum, item) => sum + length(item) + 1, 0);
    if (needed <= left) left -= needed;
    else return false;
    return true;
  });
}

export function extentUnder(layout: AnyLayout, cap: number): Extent {
  const first = essentials(layout);
  const groups = byImportance(layout, first);
  const all = groups.flat();
  const shortened = new Set(first);
  const showing = (items: Item[], limit: number | undefined, referenceRoom: number): Extent => {
    const kept = new Set(items);
    return { omitted: new Set(all.filter((item) => !kept.has(item))), referenceRoom, limit, shortened };
  };
  const spare = (extent: Extent): number => cap - lengthOf(layout.draft(extent).body);

  const bare = spare(showing([], FENCE_LIMITS.at(-1), 0));
  if (bare < 0) {
    const message = `the constraints and the envelope's own lines take ${cap - bare} characters, and the cap is ${cap}`;
    throw new LedgerError("over-budget", message);
  }
  const referenceRoom = Math.min(cap * REFERENCE_SHARE, bare / 2);
  const fitting = FENCE_LIMITS.findIndex((limit) => spare(showing(first, limit, referenceRoom)) >= 0);
  const limit = FENCE_LIMITS.at(fitting);
  const empty = showing([], limit, referenceRoom);
  const chosen = candidates(layout, groups, empty, spare(empty));

  // Headings and a format's own syntax take room too, so only a whole draft tells.
  let best = spare(empty) >= 0 ? empty : showing([], FENCE_LIMITS.at(-1), 0);
  for (let [low, high] = [1, chosen.length]; low <= high; ) {
    const count = Math.ceil((low + high) / 2);
    const extent = showing(chosen.slice(0, count).flat(), limit, referenceRoom);
    if (spare(extent) >= 0) [best, low] = [extent, count + 1];
    else high = count - 1;
  }
  return best;
}
