// When a run last had something new, which is what tells work from a loop.
import { type Entry, type ItemEntry, isDerived, isMarked, UNREDACTED } from "./entry.js";
import type { EventOf } from "./events.js";
import { ITEM_TRAITS } from "./item-types.js";
import { type TextDigests, type TextKind, textDigests } from "./turn-measures.js";

export interface NewsSoFar {
  /** The `seq` of the last news. */
  last: number;
  /** The same, of the news that shows in an outline. */
  lastInStructure: number;
  /** Whether a text that counts was already gone, so that nobody can tell which later ones were new. */
  isUncertain: boolean;
}

/** No request should have to hash more turns than this. */
const MOST_UNREAD = 256;

/** Texts of one kind, of which each is news the first time. They are compared only when the answer can matter. */
class Texts {
  anyHidden = false;
  private lastNew = 0;
  private readonly seen = new Set<string>();
  private readonly unread: Entry[] = [];
  private readonly unreadDigests: (string | undefined)[] = [];

  constructor(private readonly kind: TextKind) {}

  /** `digests` are given where the entry does not keep its text. */
  add(entry: Entry, digests: string | undefined): void {
    this.anyHidden ||= entry.isOutline;
    this.unreadDigests.push(digests);
    if (this.unread.push(entry) >= MOST_UNREAD) this.read();
  }

  /** The `seq` of the last that was new, or `seq` if that is later. */
  lastNewFrom(seq: number): number {
    if ((this.unread.at(-1)?.seq ?? 0) > seq) this.read();
    return Math.max(seq, this.lastNew);
  }

  private digestsOf(entry: Entry): string {
    const event = entry.eventFor(UNREDACTED);
    return event?.type === "turn" ? textDigests(event, this.kind) : "";
  }

  private read(): void {
    const known = this.unreadDigests.splice(0);
    for (const [index, entry] of this.unread.splice(0).entries()) {
      const before = this.seen.size;
      const digests = entry.isOutline ? "" : (known[index] ?? this.digestsOf(entry));
      if (digests) for (const digest of digests.split(",")) this.seen.add(digest);
      if (entry.isOutline || this.seen.size > before) this.lastNew = entry.seq;
    }
  }
}

/**
 * What sets a derived record apart from a repeat, if it can be news at all. A receipt, a read or a call to some
 * other tool, such as a transfer, is news only by its result, and its turn tells that.
 */
function changeKey(item: Entry): string | undefined {
  const { uri, digest, action, resource, redacted, blocked } = item.outline;
  if (item.type === "artifact") return JSON.stringify([uri, digest]);
  const mayChange =
    item.type === "action" &&
    !blocked &&
    !isMarked(item, "minor") &&
    action !== "tool" &&
    action !== "fs/read";
  return mayChange ? JSON.stringify([action, resource, redacted.arguments]) : undefined;
}

export class News {
  private lastInStructure = 0;
  private readonly changes = new Set<string>();
  private readonly results = new Texts("results");
  private readonly words = new Texts("words");

  addItem(item: ItemEntry): void {
    if (this.isNews(item)) this.lastInStructure = item.seq;
  }

  addTurn(entry: Entry, turn: EventOf<"turn">, isKept: boolean, known: TextDigests | undefined): void {
    const digests = (kind: TextKind) => (isKept ? undefined : (known?.[kind] ?? textDigests(turn, kind)));
    if (entry.hasResult) this.results.add(entry, digests("results"));
    if (entry.role === "assistant" && (entry.hasCall || turn.parts.some(({ kind }) => kind === "text")))
      this.words.add(entry, digests("words"));
  }

  /** Agents behind an implicit request record nothing, so their words count. */
  soFar(implicit: boolean): NewsSoFar {
    const { lastInStructure } = this;
    const counted = implicit ? [this.results, this.words] : [this.results];
    return {
      last: counted.reduce((last, texts) => texts.lastNewFrom(last), lastInStructure),
      lastInStructure,
      isUncertain: counted.some((texts) => texts.anyHidden),
    };
  }

  private isNews(item: ItemEntry): boolean {
    if (item.type === "turn") return item.byPerson;
    if (!isDerived(item)) return ITEM_TRAITS[item.type].news;
    const key = changeKey(item);
    if (key === undefined || this.changes.has(key)) return false;
    this.changes.add(key);
    return true;
  }
}
