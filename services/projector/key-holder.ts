// A projector's membership of its group, which it holds only while it can sign as the policy asks.

import { PolicyWatch } from "../engine/policy-watch.js";
import { pause } from "../io/waiting.js";
import { keysOf, LaterFormat } from "../ledger/control.js";
import { messageOf } from "../ledger/errors.js";
import type { Keyring } from "../ledger/format/signature.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import type { Backend, Membership } from "../storage/backend.js";
import type { Logger } from "../storage/logger.js";

const RECHECK_MS = 1000;

export class KeyHolder {
  private watch: PolicyWatch;
  private member: Membership | undefined;
  private assign: (partitions: number[]) => void = () => {};
  private lacked = false;
  private resigning: Promise<void> | undefined;
  private readonly leaving = new AbortController();

  constructor(
    private readonly backend: Backend,
    private readonly keys: Keyring,
    private readonly logger: Logger,
  ) {
    this.watch = new PolicyWatch(backend, 0);
  }

  get isMember(): boolean {
    return this.member !== undefined;
  }

  join(assign: (partitions: number[]) => void): Membership {
    this.assign = assign;
    void this.joinWhenAble();
    return {
      reportProgress: (offsets) => this.member?.reportProgress(offsets),
      leave: async () => {
        this.leaving.abort();
        await Promise.all([this.resigning, this.member?.leave()]);
      },
    };
  }

  /** Leaves the job to a process that has the key, until that partition's policy or the folder changes. */
  resign(partition: number): void {
    const { member } = this;
    if (!member || this.leaving.signal.aborted) return;
    this.member = undefined;
    this.watch = new PolicyWatch(this.backend, partition);
    this.noteLack();
    this.assign([]);
    this.resigning = member.leave().catch(() => {});
    void this.resigning.then(() => this.joinWhenAble());
  }

  private async joinWhenAble(): Promise<void> {
    const { signal } = this.leaving;
    while (!signal.aborted && !(await this.isAble())) await pause(RECHECK_MS, signal, { keepAlive: false });
    if (signal.aborted) return;
    this.lacked = false;
    const member = this.backend.join("projector", (partitions) => {
      if (this.member === member) this.assign(partitions);
    });
    this.member = member;
  }

  private async isAble(): Promise<boolean> {
    try {
      await this.watch.refresh(this.lacked);
      const listed = this.watch.policy ? keysOf(this.watch.policy, LEDGER_ACTOR) : [];
      if (listed.length === 0 || this.keys.among(listed)) return true;
      this.noteLack();
    } catch (error) {
      // Its workers meet the same format, and halt the service.
      if (error instanceof LaterFormat) return true;
      this.logger.warn({ cause: messageOf(error) }, "cannot tell which key the projector needs; retrying");
    }
    return false;
  }

  private noteLack(): void {
    if (!this.lacked)
      this.logger.error(
        {},
        "the projector stands by: its folder has no key that the policy lists in ledger.keys",
      );
    this.lacked = true;
  }
}
