// Lets a watcher resume. A cursor that is not known here starts afresh, so an offer may be shown twice but never missed.
import { randomUUID } from "node:crypto";
import { Shown } from "../client/direct/watch-inbox.js";

const MOST_WATCHERS = 2000;

export interface Watcher {
  shown: Shown;
  /** The cursor after that many offers. */
  cursorAt(count: number): string;
}

export class InboxCursors {
  /** The least recently used first. */
  private readonly watchers = new Map<string, Shown>();

  resume(receiver: string, cursor = ""): Watcher {
    const [, given, count] = /^([\w-]+)\.(\d+)$/.exec(cursor) ?? [];
    const earlier = this.watchers.get(`${given}:${receiver}`);
    const id = earlier ? given : randomUUID();
    const shown = earlier?.upTo(Number(count)) ?? new Shown();
    return {
      shown,
      cursorAt: (number) => {
        this.keep(`${id}:${receiver}`, shown);
        return `${id}.${number}`;
      },
    };
  }

  private keep(key: string, shown: Shown): void {
    this.watchers.delete(key);
    this.watchers.set(key, shown);
    const [oldest = ""] = this.watchers.keys();
    if (this.watchers.size > MOST_WATCHERS) this.watchers.delete(oldest);
  }
}
