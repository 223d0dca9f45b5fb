// Shares the partitions among the processes that keep one index. They meet in the index and not in a consumer group,
// since two gateways may each have an index of their own. It only spreads work: `IndexOwnership` keeps it safe.
import { pause } from "../io/waiting.js";
import { messageOf } from "../ledger/errors.js";
import type { Membership } from "../storage/backend.js";
import type { Logger } from "../storage/logger.js";
import type { Statement } from "./sql/sql.js";
import type { IndexStore } from "./store.js";

const RENEW_MS = 1000;
const LEASE_MS = 5000;
const STANDBY_MS = 250;

export const livingMembers = ({ sql }: IndexStore): Statement => ({
  sql: `SELECT member, standby FROM members WHERE seen_at > ${sql.dialect.now} - ${LEASE_MS} ORDER BY standby, member`,
});

export const renewalOf = ({ sql }: IndexStore, member: string): Statement => ({
  sql: `UPDATE members SET seen_at = ${sql.dialect.now} WHERE member = ?`,
  values: [member],
});

export class Members implements Membership {
  /** Why the index could not be reached, the last time. */
  failure: unknown;
  private readonly leaving = new AbortController();
  private readonly done: Promise<void>;
  private isListed = false;

  /** A standby, such as a gateway or a command, does the work only while nobody else does. */
  constructor(
    private readonly store: IndexStore,
    private readonly name: string,
    private readonly isStandby: boolean,
    private readonly assign: (partitions: number[]) => void,
    private readonly logger: Logger,
  ) {
    this.done = this.stay();
  }

  reportProgress(): void {}

  async leave(): Promise<void> {
    this.leaving.abort();
    await this.done;
    // Otherwise the lease runs out by itself.
    if (!this.failure) await this.resign().catch(() => {});
  }

  private async stay(): Promise<void> {
    const { signal } = this.leaving;
    while (!signal.aborted) {
      try {
        const share = await this.share();
        if (!signal.aborted) this.assign(share);
        this.failure = undefined;
      } catch (error) {
        if (!this.failure) this.logger.warn({ cause: messageOf(error) }, "cannot keep the index; retrying");
        this.failure = error;
      }
      await pause(this.isListed || this.failure ? RENEW_MS : STANDBY_MS, signal, { keepAlive: false });
    }
  }

  private async share(): Promise<number[]> {
    const { store, name, isStandby } = this;
    const { now } = store.sql.dialect;
    const living = livingMembers(store);
    if (isStandby && !this.isListed && (await store.read(living)).length > 0) return [];
    const members = await store.write<[string, number]>(
      {
        sql: `INSERT INTO members VALUES (?, ?, ${now}) ON CONFLICT (member) DO UPDATE SET seen_at = excluded.seen_at`,
        values: [name, Number(isStandby)],
      },
      ...(this.isListed ? [] : [{ sql: `DELETE FROM members WHERE seen_at < ${now} - ${100 * LEASE_MS}` }]),
      living,
    );
    this.isListed = true;
    const working = members.filter(([, standby], at) => standby === 0 || at === 0).map(([member]) => member);
    const place = working.indexOf(name);
    if (place < 0) await this.resign();
    const all = Array.from({ length: store.log.created.partitions }, (_, partition) => partition);
    return all.filter((partition) => partition % working.length === place);
  }

  private async resign(): Promise<void> {
    if (this.isListed)
      await this.store.write({ sql: "DELETE FROM members WHERE member = ?", values: [this.name] });
    this.isListed = false;
  }
}
