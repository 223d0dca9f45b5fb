// What the log holds of one conversation: the main one, or a subagent's.
import type { Mark } from "../../../queries/marks.js";
import { idOf, isLaterPiece, keyIn, threadOf } from "./ids.js";

export const isTurn = ({ spoke, role }: Mark): boolean =>
  spoke === true || role === "user" || role === "tool";

export class Thread {
  /** Those that stand, in the log's order. */
  readonly turns: Mark[];
  /** Of those, the user's turns and the replies. */
  readonly talk: Mark[];
  readonly replies: Mark[];
  private readonly standing = new Map<string, Mark>();
  private readonly retracted = new Map<string, Mark>();
  private readonly retractedIds = new Set<string>();

  /** A subagent's later messages are logged as its parent's, so in the main thread only the `user`'s own count. */
  constructor(
    readonly name: string,
    marks: Mark[],
    user: string,
    readonly pepper: string[] = [],
  ) {
    const whole = marks.filter(({ id }) => !isLaterPiece(id));
    for (const mark of whole) {
      (mark.retractedAt ? this.retracted : this.standing).set(keyIn(mark.id), mark);
      if (mark.retractedAt) this.retractedIds.add(mark.id);
    }
    const isOwn = ({ role, actor }: Mark): boolean =>
      role === "user" && name === "" ? actor === user : threadOf(actor) === name;
    this.turns = whole.filter((mark) => isTurn(mark) && !mark.retractedAt && isOwn(mark));
    this.talk = this.turns.filter(({ role }) => role !== "tool");
    this.replies = this.talk.filter(({ spoke }) => spoke);
  }

  /** The last event with this key that stands. */
  under(key: string): Mark | undefined {
    return this.standing.get(key);
  }

  everUnder(key: string): Mark | undefined {
    return this.standing.get(key) ?? this.retracted.get(key);
  }

  /** A retraction cannot be undone, so a message that comes back is a new turn. */
  unused(id: string): string {
    let free = id;
    while (this.retractedIds.has(free)) free = idOf(keyIn(id), free);
    return free;
  }
}
