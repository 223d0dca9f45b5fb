// What is true of each type of item. The compiler refuses a type that leaves a trait unsaid.
export const ENVELOPE_LISTS = [
  "constraints",
  "grants",
  "questions",
  "artifacts",
  "findings",
  "decisions",
  "receipts",
  "conversation",
] as const;

interface Traits {
  /** The envelope's list that holds it. */
  list: (typeof ENVELOPE_LISTS)[number];
  /** Under every format. */
  redactable: boolean;
  /** Whether it is protected from cuts for as long as it is in force, live or open. */
  protectable: boolean;
  /** Whether a request's `focus` can leave it out. */
  focusable: boolean;
  /** Whether logging one shows that the run is in no loop. `news.ts` has the rules for turns and derived records. */
  news: boolean;
  /** Lower tiers are cut first. `cutTier` puts some items in the tiers between and above. */
  tier: number;
}

// biome-ignore format: a table
export const ITEM_TRAITS = {
  constraint: { list: "constraints",  redactable: false, protectable: true,  focusable: false, news: true,  tier: 9 },
  grant:      { list: "grants",       redactable: false, protectable: true,  focusable: false, news: true,  tier: 9 },
  action:     { list: "receipts",     redactable: true,  protectable: false, focusable: true,  news: false, tier: 3 },
  receipt:    { list: "receipts",     redactable: true,  protectable: false, focusable: true,  news: true,  tier: 4 },
  finding:    { list: "findings",     redactable: true,  protectable: false, focusable: true,  news: true,  tier: 5 },
  decision:   { list: "decisions",    redactable: true,  protectable: false, focusable: true,  news: true,  tier: 6 },
  artifact:   { list: "artifacts",    redactable: true,  protectable: false, focusable: true,  news: true,  tier: 7 },
  question:   { list: "questions",    redactable: true,  protectable: true,  focusable: false, news: false, tier: 9 },
  answer:     { list: "questions",    redactable: true,  protectable: false, focusable: false, news: true,  tier: 9 },
  turn:       { list: "conversation", redactable: true,  protectable: false, focusable: false, news: false, tier: 0 },
  summary:    { list: "conversation", redactable: true,  protectable: false, focusable: false, news: false, tier: 0 },
} as const satisfies Record<string, Traits>;

export type ItemType = keyof typeof ITEM_TRAITS;

export const ITEM_TYPES = Object.keys(ITEM_TRAITS) as [ItemType, ...ItemType[]];

export function isItemType(type: string): type is ItemType {
  return Object.hasOwn(ITEM_TRAITS, type);
}

/** No rule reads the words of these two, so format 2 lets them go as well. */
const REDACTABLE_FROM_2: ReadonlySet<string> = new Set(["constraint", "draft"]);

export function isRedactable(type: string, format = 2): boolean {
  return (isItemType(type) && ITEM_TRAITS[type].redactable) || (format >= 2 && REDACTABLE_FROM_2.has(type));
}

/** A salt keeps a guess at an event's text from being confirmed by its hash or its leaf, once that text is gone. */
export function needsSalt(type: string): boolean {
  return isRedactable(type) || type === "run.started" || type === "handoff.requested";
}

export function isConversation({ type }: { type: string }): boolean {
  return type === "turn" || (isItemType(type) && ITEM_TRAITS[type].list === "conversation");
}
