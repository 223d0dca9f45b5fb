import { citedIds, type Entry } from "./entry.js";

interface View {
  /** How many of the guarded items have been looked at. */
  seen: number;
  restricted: Set<Entry>;
  /** The same items, in log order. */
  list: Entry[];
  /** For each author of a summary, how many at the head of the list are kept from that author too. */
  sharedWith: Map<string, number>;
}

/** Which items are restricted for whom. That rests on earlier items alone, so an answer never changes. */
export class Restrictions {
  /** The items that may be restricted for someone. In most runs there are none. */
  private readonly guarded: Entry[] = [];
  private readonly views = new Map<string, View>();

  constructor(private readonly entries: ReadonlyMap<string, Entry>) {}

  add(item: Entry): void {
    if (!item.audience && this.guarded.length === 0) return;
    // Done now, so that a later reader finds the author's view complete and never recurses.
    if (item.type === "summary") this.for(item.actor);
    if (item.audience || item.type === "summary" || citedIds(item).length > 0) this.guarded.push(item);
  }

  for(reader: string): ReadonlySet<Entry> {
    const view: View = this.views.get(reader) ?? {
      seen: 0,
      restricted: new Set(),
      list: [],
      sharedWith: new Map(),
    };
    if (this.guarded.length > 0) this.views.set(reader, view);
    for (const item of this.guarded.slice(view.seen)) {
      if (!this.isRestricted(item, reader, view)) continue;
      view.restricted.add(item);
      view.list.push(item);
    }
    view.seen = this.guarded.length;
    return view.restricted;
  }

  private isRestricted(item: Entry, reader: string, view: View): boolean {
    if (item.actor === reader) return false;
    if (!item.hasInAudience(reader)) return true;
    const isEarlier = (id: string): boolean => {
      const cited = this.entries.get(id);
      return cited !== undefined && view.restricted.has(cited);
    };
    if (citedIds(item).some(isEarlier)) return true;
    if (item.type !== "summary") return false;
    const keptFromAuthor = this.views.get(item.actor)?.restricted;
    let shared = view.sharedWith.get(item.actor) ?? 0;
    for (let next = view.list[shared]; next && keptFromAuthor?.has(next); next = view.list[shared])
      shared += 1;
    view.sharedWith.set(item.actor, shared);
    return shared < view.list.length;
  }
}
