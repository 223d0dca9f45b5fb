// Tells a process's waiting receivers which inboxes hold something. However many wait, it asks each partition once a second.
import { coalesced, type Notifier } from "../../io/waiting.js";
import type { Backend } from "../../storage/backend.js";
import { nothingOnOutage } from "../errors.js";

const SWEEP_MS = 1000;

/** Those who wait for the same offers of one inbox. An offer wakes only one of them, who wakes the next if it gets one. */
export class Queue {
  /** The partitions in which the inbox may hold something. */
  readonly due = new Set<number>();
  readonly idle = new Set<Notifier>();
  members = 0;
  watching: Promise<() => void> | undefined;

  constructor(readonly inbox: string) {}

  hit(partition: number): void {
    this.due.add(partition);
    this.wakeOne();
  }

  wakeOne(): void {
    const [next] = this.idle;
    if (!next || this.due.size === 0) return;
    this.idle.delete(next);
    next.notify();
  }
}

/** For each partition, the inboxes that hold an offer. */
type Filled = Set<string>[];

const sweepers = new WeakMap<Backend, InboxSweeper>();

export class InboxSweeper {
  private readonly queues = new Map<unknown, Queue>();
  private readonly asked = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  private constructor(private readonly backend: Backend) {}

  static of(backend: Backend): InboxSweeper {
    const sweeper = sweepers.get(backend) ?? new InboxSweeper(backend);
    sweepers.set(backend, sweeper);
    return sweeper;
  }

  /** Callers that give the same `name` share a queue. The second value leaves it. */
  join(name: unknown, inbox: string): [Queue, () => void] {
    const queue = this.queues.get(name) ?? new Queue(inbox);
    this.queues.set(name, queue);
    queue.members += 1;
    queue.watching ??= this.backend.state.watch({ inbox }, (partition) =>
      partition === undefined ? void this.sweep() : queue.hit(partition),
    );
    queue.watching.catch(() => {});
    this.timer ??= setInterval(this.sweep, SWEEP_MS).unref();
    return [queue, () => this.leave(name, queue)];
  }

  /** As of this call or later. An outage shows as no offers. */
  look(inboxes: string[]): Promise<Filled> {
    for (const inbox of inboxes) this.asked.add(inbox);
    return this.lookAtAsked();
  }

  private readonly lookAtAsked = coalesced((): Promise<Filled> => {
    const { log, state } = this.backend;
    const inboxes = [...this.asked];
    this.asked.clear();
    const filled = async (_: unknown, partition: number): Promise<Set<string>> =>
      new Set(await state.filled(partition, inboxes).catch(nothingOnOutage));
    return Promise.all(Array.from({ length: log.created.partitions }, filled));
  });

  private readonly sweep = coalesced(async (): Promise<void> => {
    const queues = [...this.queues.values()];
    const inboxes = queues.map(({ inbox }) => inbox);
    // After any other error, a waiter is sent to meet it.
    const filled = await this.look(inboxes).catch(() => [new Set(inboxes)]);
    for (const [partition, names] of filled.entries())
      for (const queue of names.size > 0 ? queues : []) if (names.has(queue.inbox)) queue.hit(partition);
  });

  private leave(name: unknown, queue: Queue): void {
    queue.members -= 1;
    // It may have been the one that was woken.
    queue.wakeOne();
    if (queue.members > 0) return;
    this.queues.delete(name);
    queue.watching?.then((stop) => stop()).catch(() => {});
    if (this.queues.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
