// A consumer group that only shares out the partitions. Its topic is paused, so it heartbeats however busy we are.
import type { Consumer } from "kafkajs";
import { backoff, Notifier, pause } from "../../io/waiting.js";
import { messageOf } from "../../ledger/errors.js";
import type { Membership } from "../backend.js";
import type { Logger } from "../logger.js";
import { createKafka } from "./connection.js";
import type { KafkaSettings } from "./settings.js";

/** The least that brokers allow by default. It bounds how long a killed process keeps its partitions. */
const SESSION_MS = 6000;
const HEARTBEAT_MS = 500;
const REBALANCE_MS = 10_000;
/** kafkajs can stall without saying so. */
const WATCHDOG_MS = 2 * REBALANCE_MS;
const LEAVE_MS = 3000;

export class Group implements Membership {
  private consumer: Consumer | undefined;
  private readonly leaving = new AbortController();
  private readonly notifier = new Notifier();
  private readonly done: Promise<void>;

  constructor(
    private readonly settings: KafkaSettings,
    private readonly names: { topic: string; groupId: string },
    private readonly assign: (partitions: number[]) => void,
    private readonly logger: Logger,
  ) {
    this.done = this.stayJoined();
  }

  reportProgress(offsets: Map<number, number>): void {
    const { topic } = this.names;
    const positions = [...offsets].map(([partition, offset]) => ({ topic, partition, offset: `${offset}` }));
    // Nothing reads these back, so a failure costs only a stale dashboard.
    this.consumer?.commitOffsets(positions).catch(() => {});
  }

  async leave(): Promise<void> {
    this.leaving.abort();
    this.notifier.notify();
    const impatient = new AbortController();
    await Promise.race([this.done, pause(LEAVE_MS, impatient.signal)]);
    impatient.abort();
  }

  private async stayJoined(): Promise<void> {
    const { signal } = this.leaving;
    for (let failures = 0; !signal.aborted; failures += 1) {
      try {
        await this.session(() => {
          failures = 0;
        });
      } catch (error) {
        if (signal.aborted) return;
        this.logger.warn(
          { group: this.names.groupId, cause: messageOf(error) },
          "cannot stay in the group; retrying",
        );
        await pause(backoff(failures), signal);
      }
    }
  }

  private async session(joined: () => void): Promise<void> {
    const { topic, groupId } = this.names;
    const consumer = createKafka(this.settings, 3).consumer({
      groupId,
      sessionTimeout: SESSION_MS,
      rebalanceTimeout: REBALANCE_MS,
      heartbeatInterval: HEARTBEAT_MS / 2,
      maxWaitTimeInMs: HEARTBEAT_MS,
      maxBytesPerPartition: 1,
      allowAutoTopicCreation: false,
      retry: { retries: 3, restartOnFailure: async () => false },
    });
    let heardAt = Date.now();
    let crash: unknown;
    const fail = (error: unknown): void => {
      crash = error;
      this.notifier.notify();
    };
    const listeners = [
      consumer.on(consumer.events.HEARTBEAT, () => {
        heardAt = Date.now();
      }),
      consumer.on(consumer.events.CRASH, ({ payload }) => fail(payload.error)),
      consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
        heardAt = Date.now();
        joined();
        consumer.pause([{ topic }]);
        const partitions = [...(payload.memberAssignment[topic] ?? [])].sort((a, b) => a - b);
        this.logger.info({ group: groupId, partitions }, "assigned");
        this.assign(partitions);
      }),
    ];
    try {
      await consumer.connect();
      await consumer.subscribe({ topics: [topic] });
      this.consumer = consumer;
      consumer.run({ autoCommit: false, eachBatch: async () => {} }).catch(fail);
      while (!this.leaving.signal.aborted) {
        if (crash) throw crash;
        if (Date.now() - heardAt > WATCHDOG_MS) throw new Error("no heartbeat was answered");
        await this.notifier.wait(REBALANCE_MS / 2);
      }
    } finally {
      this.consumer = undefined;
      for (const remove of listeners) remove();
      const left = consumer.disconnect().catch(() => {});
      if (this.leaving.signal.aborted) await left;
    }
  }
}
