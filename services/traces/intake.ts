// One gateway's part in live traces. Any gateway stores the spans that it is sent, and each partition's are logged by one.
import { runOfTrace } from "../importers/formats/otel/index.js";
import type { Span } from "../importers/formats/otel/spans.js";
import { Notifier, pause } from "../io/waiting.js";
import { LedgerError } from "../ledger/errors.js";
import { name } from "../ledger/fields.js";
import { append } from "../ledger/lists.js";
import { isUnderAny } from "../ledger/names.js";
import type { Backend, Membership } from "../storage/backend.js";
import type { Outgoing } from "../storage/log.js";
import { Assembler, type AssemblerSetup } from "./assembler.js";
import { maskedSpan } from "./masking.js";
import { recordsOf } from "./pieces.js";

/** For all partitions together. */
const MOST_WAITING_BYTES = 256 * 1024 * 1024;
/** A partition that is looked after has no record older than one sweep. */
const STALLED_MS = 600_000;
const STALL_CHECK_MS = 5000;
const STOP_MS = 2000;

/** The name that an import gives, under the token's first prefix unless it has one of them. */
function runFor(trace: string, prefixes: string[] | undefined): string {
  const plain = runOfTrace(trace);
  const run = isUnderAny(prefixes, plain) ? plain : `${prefixes?.[0]}${plain}`;
  if (name.safeParse(run).success) return run;
  throw new LedgerError("forbidden", "the token's first prefix leaves no room for the name of a trace's run");
}

export class TraceIntake {
  private readonly backend: Backend;
  private readonly setup: AssemblerSetup;
  private readonly owned = new Map<number, AbortController>();
  private readonly running = new Set<Promise<void>>();
  /** By partition, until when it counts as not stalled. */
  private readonly checked = new Map<number, number>();
  private readonly looking = new Notifier();
  private membership: Membership | undefined;
  private isStopped = false;

  constructor(setup: Omit<AssemblerSetup, "mostBytes">) {
    this.backend = setup.connection.backend;
    this.setup = { ...setup, mostBytes: MOST_WAITING_BYTES / this.backend.log.created.partitions };
    void this.joinOnceInUse();
  }

  /** Resolves once they would outlive a crash. After a rejection some may be stored, and sending all again is safe. */
  async store(spans: Span[], prefixes: string[] | undefined): Promise<void> {
    const { log } = this.backend;
    const [byTrace, byPartition] = [new Map<string, Span[]>(), new Map<number, Outgoing[]>()];
    for (const span of spans) append(byTrace, span.trace, maskedSpan(span));
    for (const [trace, own] of byTrace) {
      const run = runFor(trace, prefixes);
      for (const record of recordsOf(run, own, Date.now())) append(byPartition, log.partitionOf(run), record);
    }
    await Promise.all(
      Array.from(byPartition, async ([partition, records]) => {
        await this.requireMoving(partition);
        await this.backend.spans.append(partition, records);
      }),
    );
    if (spans.length > 0) this.join();
  }

  /** A trace that is cut short is still stored, and its next owner logs the rest. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.looking.notify();
    this.assign([]);
    const impatient = new AbortController();
    await Promise.race([Promise.all(this.running), pause(STOP_MS, impatient.signal)]);
    impatient.abort();
    await this.membership?.leave();
  }

  /** Spans must not pile up where nothing logs them, so their exporters are asked to keep them. */
  private async requireMoving(partition: number): Promise<void> {
    if (Date.now() < (this.checked.get(partition) ?? 0)) return;
    if (Date.now() - ((await this.backend.spans.oldest(partition)) ?? Infinity) > STALLED_MS) {
      this.join();
      throw new LedgerError("unavailable", "earlier spans are not being logged; the gateways' logs say why");
    }
    this.checked.set(partition, Date.now() + STALL_CHECK_MS);
  }

  private async joinOnceInUse(): Promise<void> {
    const { spans } = this.backend;
    while (!this.membership && !this.isStopped) {
      // An account that may not use the store is told so when it is sent spans.
      if (await spans.isInUse().catch(() => false)) this.join();
      else await this.looking.wait(spans.lookAgainMs);
    }
  }

  private join(): void {
    if (this.isStopped) return;
    const { partitions } = this.backend.log.created;
    this.membership ??= this.backend.join("gateway", (given) =>
      this.assign(given.filter((partition) => partition < partitions && !this.isStopped)),
    );
  }

  private assign(partitions: number[]): void {
    for (const [partition, ownership] of this.owned) {
      if (partitions.includes(partition)) continue;
      ownership.abort();
      this.owned.delete(partition);
    }
    for (const partition of partitions.filter((it) => !this.owned.has(it))) {
      const ownership = new AbortController();
      this.owned.set(partition, ownership);
      const run = new Assembler(this.setup, partition).run(ownership.signal);
      this.running.add(run);
      void run.then(() => this.running.delete(run));
    }
  }
}
