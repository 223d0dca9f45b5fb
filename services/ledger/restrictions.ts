// Which items are restricted for whom. That rests on earlier items alone, so an answer never changes.
// Nothing is worked out for a reader until it asks, and what is remembered for all readers is bounded.
import { citedIds, type Entry } from "./entry.js";
import { names, namesFor } from "./names.js";

/** An item that may be restricted for someone. In most runs there are none. */
interface Guarded {
  item: Entry;
  /** It is restricted for whoever may not read one of these. */
  sources: Guarded[];
  /** On a summary: the same holds of those in each span that its author could read. */
  addressed: Span[];
}

/** Of the items whose `audience` has this name, those from one index up to another. */
interface Span {
  name: string;
  from: number;
  to: number;
}

interface Author {
  /** Its guarded items since its last summary, and that summary, which stands for all before it. */
  own: Guarded[];
  /** How far its last summary reached, under each of its names. */
  reached: Map<string, number>;
}

interface Memory {
  answers: Map<Guarded, boolean>;
  /** By name: how many of its items have been looked at, and the indexes of those whose `audience` lacks the reader. */
  excluded: Map<string, { seen: number; indexes: number[] }>;
}

/** It yields the questions that it rests on, since a chain of citations may be deeper than the stack. */
type Inquiry = Generator<[Guarded, string], boolean, boolean>;

const LEAST_REMEMBERED = 10_000;
const REMEMBERED_READERS = 4;

function firstAtLeast(rising: number[], least: number): number {
  let [low, high] = [0, rising.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rising[middle] ?? 0) < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Restrictions {
  private readonly guarded = new Map<Entry, Guarded>();
  private readonly byAudience = new Map<string, Guarded[]>();
  private readonly authors = new Map<string, Author>();
  private readonly memories = new Map<string, Memory>();
  private remembered = 0;

  constructor(private readonly entries: ReadonlyMap<string, Entry>) {}

  add(item: Entry): void {
    if (!item.audience && this.guarded.size === 0) return;
    const author: Author = this.authors.get(item.actor) ?? { own: [], reached: new Map() };
    const isSummary = item.type === "summary";
    const sources = isSummary ? author.own : this.cited(item);
    const addressed = isSummary ? this.addressedSince(item.actor, author) : [];
    if (!item.audience && sources.length === 0 && addressed.length === 0) return;
    const guarded = { item, sources, addressed };
    this.guarded.set(item, guarded);
    this.authors.set(item.actor, author);
    if (isSummary) author.own = [];
    author.own.push(guarded);
    for (const name of new Set(item.audience)) {
      const list = this.byAudience.get(name);
      if (list) list.push(guarded);
      else this.byAudience.set(name, [guarded]);
    }
  }

  for(reader: string): { has(item: Entry): boolean } {
    return { has: (item) => this.isRestricted(item, reader) };
  }

  isRestricted(item: Entry, reader: string): boolean {
    const guarded = this.guarded.size > 0 && this.guarded.get(item);
    if (!guarded) return false;
    let answer = this.known(guarded, reader);
    if (answer !== undefined) return answer;
    if (this.remembered > LEAST_REMEMBERED + REMEMBERED_READERS * this.guarded.size) {
      this.memories.clear();
      this.remembered = 0;
    }
    const open = [this.inquire(guarded, reader)];
    for (let last = open.at(-1); last; last = open.at(-1)) {
      const step: ReturnType<Inquiry["next"]> = last.next(answer ?? false);
      answer = step.done ? step.value : this.known(...step.value);
      if (step.done) open.pop();
      else if (answer === undefined) open.push(this.inquire(...step.value));
    }
    return answer === true;
  }

  private cited(item: Entry): Guarded[] {
    return citedIds(item).flatMap((id) => {
      const cited = this.entries.get(id);
      return (cited && this.guarded.get(cited)) ?? [];
    });
  }

  private addressedSince(actor: string, { reached }: Author): Span[] {
    return namesFor(actor).flatMap((name) => {
      const [from, to] = [reached.get(name) ?? 0, this.byAudience.get(name)?.length ?? 0];
      if (from === to) return [];
      reached.set(name, to);
      return [{ name, from, to }];
    });
  }

  private known(guarded: Guarded, reader: string): boolean | undefined {
    return guarded.item.actor === reader ? false : this.memories.get(reader)?.answers.get(guarded);
  }

  private *inquire(guarded: Guarded, reader: string): Inquiry {
    const memory: Memory = this.memories.get(reader) ?? { answers: new Map(), excluded: new Map() };
    this.memories.set(reader, memory);
    const answer = !guarded.item.hasInAudience(reader) || (yield* this.inherits(guarded, reader, memory));
    memory.answers.set(guarded, answer);
    this.remembered += 1;
    return answer;
  }

  /**
   * A summary may repeat anything that its author could read. The first such item that is kept from the reader is
   * the author's own, or has the author in its `audience` and not the reader, so no others need be looked at.
   */
  private *inherits({ item, sources, addressed }: Guarded, reader: string, memory: Memory): Inquiry {
    for (const source of sources) if (yield [source, reader]) return true;
    for (const { name, from, to } of addressed) {
      if (names(name, reader)) continue;
      const list = this.byAudience.get(name) ?? [];
      const excluded = memory.excluded.get(name) ?? { seen: 0, indexes: [] };
      memory.excluded.set(name, excluded);
      for (let next = firstAtLeast(excluded.indexes, from); ; next += 1) {
        for (; excluded.indexes.length <= next && excluded.seen < to; excluded.seen += 1) {
          if (list[excluded.seen]?.item.hasInAudience(reader)) continue;
          excluded.indexes.push(excluded.seen);
          this.remembered += 1;
        }
        const index = excluded.indexes[next] ?? to;
        if (index >= to) break;
        if (index >= from && !(yield [list[index] as Guarded, item.actor])) return true;
      }
    }
    return false;
  }
}
