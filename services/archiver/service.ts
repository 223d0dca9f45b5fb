// The archiver: a custodian on each partition that this process is assigned.
import { backoff, Notifier } from "../io/waiting.js";
import { LaterFormat } from "../ledger/control.js";
import { hasCode, type LedgerError, messageOf } from "../ledger/errors.js";
import type { Keyring } from "../ledger/format/signature.js";
import { Overtaken } from "../storage/archive/catalog.js";
import type { Backend, Membership } from "../storage/backend.js";
import type { Logger } from "../storage/logger.js";
import { Custodian } from "./custodian.js";
import type { Vault } from "./vault.js";

const TICK_MS = 1000;
const MEND_MS = 60_000;

interface Duty {
  custodian: Custodian;
  failures: number;
  retryAt: number;
}

export class Archiver {
  /** Resolves only at a format that this release does not know. Any other fault is reported, and tried again. */
  readonly halted: Promise<LedgerError>;
  private readonly duties = new Map<number, Duty>();
  private readonly membership: Membership;
  private readonly notifier = new Notifier();
  private readonly done: Promise<LedgerError | undefined>;
  private isStopped = false;
  private mendedAt = 0;

  constructor(
    private readonly backend: Backend,
    private readonly vaultOf: (partition: number) => Vault,
    private readonly settings: { keys: Keyring; logger: Logger },
  ) {
    this.membership = backend.join("archiver", (partitions) => this.assign(partitions));
    this.done = this.run();
    this.halted = this.done.then((reason) => reason ?? new Promise<never>(() => {}));
  }

  /** For each partition in hand, the offset before which all is done. */
  get offsets(): Map<number, number> {
    return new Map(Array.from(this.duties, ([partition, { custodian }]) => [partition, custodian.offset]));
  }

  /** The partitions whose last step failed. */
  get failing(): number {
    return [...this.duties.values()].filter(({ failures }) => failures > 0).length;
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.notifier.notify();
    await Promise.all([this.done, this.membership.leave()]);
  }

  private assign(partitions: number[]): void {
    const { backend, settings } = this;
    for (const partition of this.duties.keys())
      if (!partitions.includes(partition)) this.duties.delete(partition);
    for (const partition of partitions.filter(
      (it) => it < backend.log.created.partitions && !this.duties.has(it),
    )) {
      const charge = {
        backend,
        partition,
        vault: this.vaultOf(partition),
        keys: settings.keys,
        expires: true,
      };
      this.duties.set(partition, { custodian: new Custodian(charge), failures: 0, retryAt: 0 });
    }
    this.notifier.notify();
  }

  /** One partition at a time, since each step may hold a segment in memory. */
  private async run(): Promise<LedgerError | undefined> {
    while (!this.isStopped) {
      let isBusy = false;
      await this.mend();
      for (const [partition, duty] of this.duties) {
        if (this.isStopped || Date.now() < duty.retryAt) continue;
        try {
          isBusy = (await duty.custodian.step()) === "busy" || isBusy;
          duty.failures = 0;
        } catch (error) {
          if (error instanceof LaterFormat) return error;
          this.fail(partition, duty, error);
        }
      }
      await this.notifier.wait(isBusy ? 0 : TICK_MS);
    }
    return undefined;
  }

  private fail(partition: number, duty: Duty, error: unknown): void {
    if (this.isStopped || error instanceof Overtaken) return;
    const isOutage = hasCode(error, "unavailable");
    duty.retryAt = Date.now() + backoff(duty.failures++) * (isOutage ? 1 : 15);
    this.settings.logger[isOutage ? "warn" : "error"](
      { service: "archiver", partition, cause: messageOf(error) },
      "cannot archive or erase; retrying",
    );
  }

  private async mend(): Promise<void> {
    const { upkeep } = this.backend;
    if (upkeep.kind !== "kafka" || !this.duties.has(0) || Date.now() - this.mendedAt < MEND_MS) return;
    this.mendedAt = Date.now();
    // The services warn of the setting at their start.
    await upkeep.mendRolling().catch(() => {});
  }
}
