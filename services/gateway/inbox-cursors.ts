// Lets a watcher resume. A cursor that is not known here starts afresh, so an offer may be shown twice but never missed.
import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Shown } from "../client/direct/watch-inbox.js";

const MOST_WATCHERS = 2000;

export interface Watcher {
  shown: Shown;
  /** The cursor after that many offers. */
  cursorAt(count: number): string;
}

export class InboxCursors {
  private readonly watchers = new LRUCache<string, Shown>({ max: MOST_WATCHERS });

  resume(receiver: string, cursor = ""): Watcher {
    const [, given, count] = /^([\w-]+)\.(\d+)$/.exec(cursor) ?? [];
    const earlier = this.watchers.peek(`${given}:${receiver}`);
    const id = earlier ? given : randomUUID();
    const shown = earlier?.upTo(Number(count)) ?? new Shown();
    return {
      shown,
      cursorAt: (number) => {
        this.watchers.set(`${id}:${receiver}`, shown);
        return `${id}.${number}`;
      },
    };
  }
}
