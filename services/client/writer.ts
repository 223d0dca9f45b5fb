// The producer: checks events, queues them in order, and accounts for each until it is acknowledged.
import { LedgerError } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";
import { isRedactable } from "../ledger/item-types.js";
import type { Policy } from "../ledger/policy.js";
import { describeKinds, maskSecrets } from "../ledger/secrets.js";
import { checkEvent, reservedPart } from "../ledger/validate.js";
import { Batcher } from "../storage/batcher.js";
import type { Log, Outgoing } from "../storage/log.js";
import { UnconfirmedError } from "./errors.js";
import { newEventId, newSalt } from "./ids.js";

export type WritableLog = Pick<Log, "created" | "partitionOf" | "encode" | "append">;

/** Signs the event in place if the policy asks for that, or says why it cannot. */
export type Sign = (event: RunEvent, policy?: Policy) => string | undefined;

export interface WriterOptions {
  /** Calls wait while more than this many bytes are unacknowledged. Default 32 MiB. */
  maxQueuedBytes?: number;
  /** How long a send is retried, and how long an outcome or an acceptance is awaited. Default 30 seconds. */
  timeoutMs?: number;
  /** Told at once of events that may not have been logged. They are then not reported a second time. */
  onUnconfirmed?(error: UnconfirmedError): void;
  /** Whether secrets of well-known formats are masked before they are logged. Default true. */
  maskSecrets?: boolean;
  /** Told of each event in which secrets were masked. Without it, the first gives a process warning. */
  onMasked?(masked: { run: string; event: string; kinds: string[] }): void;
}

export const DEFAULT_TIMEOUT_MS = 30_000;

interface Loss {
  events: RunEvent[];
  cause: unknown;
}

interface Queued extends Outgoing {
  event: RunEvent;
  /** Where a caller that waits for this event looks. */
  loss: Loss | undefined;
}

export class Writer {
  readonly timeoutMs: number;
  private readonly batcher: Batcher<Queued>;
  /** By run: what failed, and nobody has been told of yet. */
  private readonly untold = new Map<string, Loss>();
  private closed = false;
  private warnedOfMasking = false;

  constructor(
    private readonly log: WritableLog,
    private readonly options: WriterOptions,
    private readonly sign?: Sign,
  ) {
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.batcher = new Batcher(log, {
      maxQueuedBytes: options.maxQueuedBytes ?? 32 * 1024 * 1024,
      timeoutMs: this.timeoutMs,
      failed: (records, cause) => this.noteFailure(records, cause),
    });
  }

  /** The event as it will be logged, with an id and a salt if it had none. `draft` must be the caller's to change. */
  prepare(draft: Record<string, unknown>): RunEvent {
    draft.id ??= newEventId();
    if (isRedactable(String(draft.type))) draft.salt ??= newSalt();
    const { event, problem } = checkEvent(draft, "writer");
    if (!event) throw new LedgerError("invalid-event", `not logged: ${problem}`);
    const reserved = reservedPart(event);
    if (reserved)
      throw new LedgerError(
        "invalid-event",
        `not logged: the event takes ${reserved}, which is the ledger's`,
      );
    const final = this.options.maskSecrets === false ? (event as RunEvent) : this.mask(event as RunEvent);
    const unsigned = this.sign?.(final);
    if (unsigned) throw new LedgerError("invalid-event", `not logged: the event ${unsigned}`);
    return final;
  }

  /** Returns a promise only if the caller must wait for room. */
  queue(event: RunEvent): Promise<void> | undefined {
    this.admit([event]);
    return this.add(event, undefined);
  }

  /** Resolves when these events, and all before them in their runs, are acknowledged. */
  async send(events: RunEvent[]): Promise<void> {
    this.admit(events);
    const loss: Loss = { events: [], cause: undefined };
    // All at once, so that no other call's event of the same run comes between them.
    for (const event of events) void this.add(event, loss);
    const partitions = new Set(events.map(({ run }) => this.log.partitionOf(run)));
    await Promise.all(Array.from(partitions, (partition) => this.batcher.settled(partition)));
    if (loss.events.length > 0) this.tell(new Set(loss.events.map(({ run }) => run)), loss);
  }

  async flush(): Promise<void> {
    await this.batcher.settled();
    if (this.untold.size > 0) this.tell([...this.untold.keys()]);
  }

  close(): Promise<void> {
    this.closed = true;
    return this.flush();
  }

  private mask(written: RunEvent): RunEvent {
    const { event, kinds } = maskSecrets(written);
    if (kinds.length === 0) return event;
    if (this.options.onMasked) {
      this.options.onMasked({ run: event.run, event: event.id, kinds });
    } else if (!this.warnedOfMasking) {
      this.warnedOfMasking = true;
      const message = `secrets were masked before logging (${describeKinds(kinds)}); onMasked reports every one`;
      process.emitWarning(message, { code: "HANDOFF_SECRET_MASKED" });
    }
    return event;
  }

  /** A run that lost events takes no more until its caller knows, so no hole is made unawares. */
  private admit(events: RunEvent[]): void {
    if (this.closed) throw new LedgerError("closed", "not logged: the ledger is closed");
    if (this.untold.size === 0) return;
    const broken = new Set(events.map(({ run }) => run).filter((run) => this.untold.has(run)));
    if (broken.size > 0) this.tell(broken, { events, cause: undefined });
  }

  private add(event: RunEvent, loss: Loss | undefined): Promise<void> | undefined {
    const record = { key: event.run, bytes: this.log.encode(event), event, loss };
    return this.batcher.add(this.log.partitionOf(event.run), record);
  }

  private noteFailure(records: Queued[], cause: unknown): void {
    const unawaited: RunEvent[] = [];
    for (const { event, loss } of records) {
      (loss?.events ?? unawaited).push(event);
      if (loss) loss.cause = cause;
    }
    const { onUnconfirmed } = this.options;
    if (onUnconfirmed && unawaited.length > 0) {
      queueMicrotask(() => onUnconfirmed(new UnconfirmedError(unawaited, cause)));
      return;
    }
    for (const event of unawaited) {
      const loss = this.untold.get(event.run) ?? { events: [], cause };
      loss.events.push(event);
      this.untold.set(event.run, loss);
    }
  }

  private tell(runs: Iterable<string>, own?: Loss): never {
    const losses = [...runs].flatMap((run) => this.untold.get(run) ?? []).concat(own ?? []);
    for (const run of runs) this.untold.delete(run);
    throw new UnconfirmedError(
      losses.flatMap(({ events }) => events),
      losses[0]?.cause,
    );
  }
}
