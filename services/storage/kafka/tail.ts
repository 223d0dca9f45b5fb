// Follows partitions with one long poll for each broker.

import { backoff, Notifier, pause } from "../../io/waiting.js";
import { hasCode, messageOf } from "../../ledger/errors.js";
import type { Batch, Follower } from "../log.js";
import type { Logger } from "../logger.js";
import { type KafkaConnection, kafkaErrorType } from "./connection.js";
import { checkHeld } from "./topic-reader.js";

const LONG_POLL_MS = 400;
/** While a busy partition is left out of a fetch, it must not wait long for the next one. */
const SHORT_POLL_MS = 5;
const MOST_OUTSTANDING = 2;
/** After a pause this long, the topic may have been replaced without any fetch failing. */
const SUSPICIOUS_GAP_MS = 5000;

interface Cursor {
  partition: number;
  offset: number;
  outstanding: number;
  follower: Follower;
  /** The broker whose loop reads it. */
  leader: number | undefined;
}

/** A broker fills its reply in the order asked, and gives an outsize batch only to the first partition. */
function rotated(offsets: Map<number, number>, turn: number): Map<number, number> {
  const sorted = [...offsets].sort(([a], [b]) => a - b);
  return new Map([...sorted.splice(turn % sorted.length), ...sorted]);
}

export class Tail {
  private readonly cursors = new Set<Cursor>();
  private readonly loops = new Map<number, Notifier>();
  private placing = false;
  private failures = 0;

  constructor(
    private readonly connection: KafkaConnection,
    private readonly topic: string,
    private readonly checkIntact: () => Promise<void>,
    private readonly logger: Logger,
  ) {}

  follow(partition: number, offset: number, follower: Follower): () => void {
    const cursor: Cursor = { partition, offset, outstanding: 0, follower, leader: undefined };
    this.cursors.add(cursor);
    void this.place();
    return () => this.cursors.delete(cursor);
  }

  async close(): Promise<void> {
    this.cursors.clear();
    await this.connection.close();
  }

  private readBy(leader: number | undefined): Cursor[] {
    return [...this.cursors].filter((cursor) => cursor.leader === leader);
  }

  private fail(cursors: Cursor[], error: Error): void {
    for (const cursor of cursors) if (this.cursors.delete(cursor)) cursor.follower.fail(error);
  }

  /** Finds a leader for each cursor that has none. */
  private async place(): Promise<void> {
    if (this.placing) return;
    this.placing = true;
    while (this.readBy(undefined).length > 0) {
      try {
        if (this.failures > 0) {
          await pause(backoff(this.failures));
          await this.checkIntact();
        }
        const leaders = await this.connection.leaders(this.topic, true);
        for (const cursor of this.readBy(undefined)) {
          const leader = leaders.get(cursor.partition) ?? -1;
          if (leader < 0) continue;
          cursor.leader = leader;
          if (this.loops.has(leader)) this.loops.get(leader)?.notify();
          else void this.loop(leader);
        }
        if (this.readBy(undefined).length > 0) this.failures += 1;
      } catch (error) {
        this.note(error);
      }
    }
    this.placing = false;
  }

  private note(error: unknown): void {
    if (hasCode(error, "halted") || hasCode(error, "closed")) {
      this.fail([...this.cursors], error);
    } else {
      this.failures += 1;
      this.logger.warn({ cause: messageOf(error) }, "cannot read the log; retrying");
    }
  }

  private async loop(leader: number): Promise<void> {
    const notifier = new Notifier();
    this.loops.set(leader, notifier);
    let turn = 0;
    for (let all = this.readBy(leader); all.length > 0; all = this.readBy(leader)) {
      // Two followers of one partition cannot share a request, so the one that is further behind goes first.
      const free = all
        .filter((cursor) => cursor.outstanding < MOST_OUTSTANDING)
        .sort((a, b) => b.offset - a.offset);
      if (free.length === 0) {
        await notifier.wait(LONG_POLL_MS);
        continue;
      }
      const from = new Map(free.map((cursor) => [cursor.partition, cursor.offset]));
      const asked = free.filter((cursor) => from.get(cursor.partition) === cursor.offset);
      try {
        const startedAt = Date.now();
        const waitMs = asked.length < all.length ? SHORT_POLL_MS : LONG_POLL_MS;
        const { batches } = await this.connection.fetch(this.topic, rotated(from, turn++), { waitMs });
        if (Date.now() - startedAt > SUSPICIOUS_GAP_MS) await this.checkIntact();
        this.failures = 0;
        for (const cursor of asked) this.deliver(cursor, batches.get(cursor.partition), notifier);
      } catch (error) {
        await this.recover(all, error);
      }
    }
    this.loops.delete(leader);
  }

  private deliver(cursor: Cursor, batch: Batch | undefined, notifier: Notifier): void {
    if (!batch || batch.next === cursor.offset || !this.cursors.has(cursor)) return;
    cursor.offset = batch.next;
    cursor.outstanding += 1;
    void cursor.follower.batch(batch).finally(() => {
      cursor.outstanding -= 1;
      notifier.notify();
    });
  }

  private async recover(cursors: Cursor[], error: unknown): Promise<void> {
    if (kafkaErrorType(error) === "OFFSET_OUT_OF_RANGE") {
      const { partition } = (error as { cause: { partition?: number } }).cause;
      for (const cursor of cursors.filter((it) => it.partition === (partition ?? it.partition))) {
        await checkHeld(this.connection, { ...cursor, topic: this.topic }).catch((failure) => {
          if (hasCode(failure, "halted")) this.fail([cursor], failure);
        });
      }
    }
    this.note(error);
    for (const cursor of cursors) cursor.leader = undefined;
    void this.place();
  }
}
