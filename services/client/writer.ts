// The producer: checks events, queues them in order, and accounts for each until it is acknowledged.
import { LedgerError } from "../ledger/errors.js";
import type { RunEvent } from "../ledger/events.js";
import { needsSalt } from "../ledger/item-types.js";
import type { Policy } from "../ledger/policy.js";
import { isClosing, RunFullError, type RunSize } from "../ledger/run-size.js";
import { describeKinds, maskSecrets } from "../ledger/secrets.js";
import { checkEvent, reservedPart } from "../ledger/validate.js";
import { Batcher } from "../storage/batcher.js";
import type { Log, Outgoing } from "../storage/log.js";
import type { StateStore } from "../storage/state.js";
import { UnconfirmedError } from "./errors.js";
import { newEventId, newSalt } from "./ids.js";
import { RunRoom, type RunTally } from "./run-room.js";

export type WritableLog = Pick<Log, "created" | "partitionOf" | "encode" | "append"> &
  Partial<Pick<StateStore, "sizes">>;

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
  /** Set if some of the call's events found their run full. */
  refusal?: RunFullError;
}

interface Queued extends Outgoing {
  event: RunEvent;
  /** Where a caller that waits for this event looks. */
  loss: Loss | undefined;
  tally: RunTally;
  /** This writer's share of the run at the end of the event's call. Absent if even a full run takes the event. */
  reach: RunSize | undefined;
  /** A repeat is sent too, but takes no room. */
  fate?: "sent" | "repeat" | "refused";
}

export class Writer {
  readonly timeoutMs: number;
  private readonly batcher: Batcher<Queued>;
  /** By run: what failed, and nobody has been told of yet. */
  private readonly untold = new Map<string, Loss>();
  /** By run: a refusal of events whose calls had already returned, which nobody has been told of yet. */
  private readonly refused = new Map<string, RunFullError>();
  private readonly room: RunRoom;
  private closed = false;
  private warnedOfMasking = false;

  constructor(
    private readonly log: WritableLog,
    private readonly options: WriterOptions,
    private readonly sign?: Sign,
  ) {
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.room = new RunRoom(log.sizes);
    this.batcher = new Batcher<Queued>(
      { append: (partition, batch) => this.append(partition, batch) },
      {
        maxQueuedBytes: options.maxQueuedBytes ?? 32 * 1024 * 1024,
        timeoutMs: this.timeoutMs,
        failed: (records, cause) => this.noteFailure(records, cause),
      },
    );
  }

  /** The event as it will be logged, with an id and a salt if it had none. `draft` must be the caller's to change. */
  prepare(draft: Record<string, unknown>): RunEvent {
    draft.id ??= newEventId();
    if (needsSalt(String(draft.type))) draft.salt ??= newSalt();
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
    return this.add(this.admit([event], undefined));
  }

  /** Learns how large the events' runs are. A `send` that follows then logs all of them or none. */
  async measure(events: RunEvent[]): Promise<void> {
    const partitions = new Map<number, Set<RunTally>>();
    for (const { run } of events) {
      const partition = this.log.partitionOf(run);
      partitions.set(partition, (partitions.get(partition) ?? new Set<RunTally>()).add(this.room.of(run)));
    }
    await Promise.all(Array.from(partitions, ([partition, tallies]) => this.room.learn(partition, tallies)));
  }

  /** Resolves when these events, and all before them in their runs, are acknowledged. With `fit`, the caller has counted. */
  async send(events: RunEvent[], { fit = false } = {}): Promise<void> {
    const loss: Loss = { events: [], cause: undefined };
    // All at once, so that no other call's event of the same run comes between them.
    void this.add(this.admit(events, loss, fit));
    const partitions = new Set(events.map(({ run }) => this.log.partitionOf(run)));
    await Promise.all(Array.from(partitions, (partition) => this.batcher.settled(partition)));
    if (loss.events.length > 0) this.tell(new Set(loss.events.map(({ run }) => run)), loss);
    if (loss.refusal) throw loss.refusal;
  }

  /** For a sign of life. Nobody need know if it is lost, and it leaves other losses for their own callers to be told of. */
  async sendQuietly(event: RunEvent): Promise<void> {
    void this.add(this.measured([event], { events: [], cause: undefined }).records);
    await this.batcher.settled(this.log.partitionOf(event.run));
  }

  async flush(): Promise<void> {
    await this.batcher.settled();
    if (this.untold.size > 0) this.tell([...this.untold.keys()]);
    const refusals = [...this.refused.values()];
    this.refused.clear();
    if (refusals[0])
      throw new RunFullError(
        refusals[0].run,
        refusals.map(({ message }) => message).join("\n"),
        refusals[0].code,
      );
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
  private admit(events: RunEvent[], loss: Loss | undefined, fit = false): Queued[] {
    if (this.closed) throw new LedgerError("closed", "not logged: the ledger is closed");
    if (this.untold.size > 0) {
      const broken = new Set(events.map(({ run }) => run).filter((run) => this.untold.has(run)));
      if (broken.size > 0) this.tell(broken, { events, cause: undefined });
    }
    const { records, reaches } = this.measured(events, loss, fit);
    for (const [tally, reach] of reaches) {
      const refusal = this.refused.get(tally.run) ?? tally.objection(reach);
      this.refused.delete(tally.run);
      if (refusal) throw refusal;
    }
    return records;
  }

  private measured(events: RunEvent[], loss: Loss | undefined, fit = false) {
    const reaches = new Map<RunTally, RunSize>();
    const records = events.map((event): Queued => {
      const [bytes, tally] = [this.log.encode(event), this.room.of(event.run)];
      const record = { key: event.run, bytes, event, loss, tally, reach: undefined };
      if (this.room.isRepeat(event, tally)) return { ...record, fate: "repeat" };
      if (fit || isClosing(event, bytes.length)) return record;
      const reach = reaches.get(tally) ?? { ...tally.own };
      reach.events += 1;
      reach.bytes += bytes.length;
      reaches.set(tally, reach);
      return Object.assign(record, { reach });
    });
    return { records, reaches };
  }

  private add(records: Queued[]): Promise<void> | undefined {
    let room: Promise<void> | undefined;
    for (const record of records) {
      if (!record.fate) record.tally.noteQueued(record.bytes.length);
      room = this.batcher.add(this.log.partitionOf(record.event.run), record);
    }
    return room;
  }

  /** What other writers have logged is known only now. A run that proves full holds up no other in the batch. */
  private async append(partition: number, batch: Queued[]): Promise<void> {
    const unsure = new Set(batch.flatMap(({ reach, tally }) => (reach ? tally : [])));
    const learning = this.room.learn(partition, unsure);
    if (learning) await learning;
    for (const record of batch) if (!record.fate) this.settleFate(record);
    const admitted = batch.filter(({ fate }) => fate !== "refused");
    try {
      if (admitted.length > 0) await this.log.append(partition, admitted);
    } catch (error) {
      // A gateway logs nothing of a batch that it refuses.
      if (!(error instanceof RunFullError)) throw error;
      const own = admitted.filter(
        ({ key, event, bytes }) => key === error.run && !isClosing(event, bytes.length),
      );
      if (own.length === 0) throw error;
      for (const record of own) {
        record.tally.refusal = error;
        this.refuse(record, error);
      }
      await this.append(partition, batch);
    }
  }

  private settleFate(record: Queued): void {
    const { event, tally, bytes, reach, loss } = record;
    const refusal = reach && (loss?.refusal ?? tally.objection(reach));
    if (this.room.isRepeat(event, tally)) {
      this.uncount(record);
      record.fate = "repeat";
    } else if (refusal) this.refuse(record, refusal);
    else {
      record.fate = "sent";
      this.room.noteSent(event, tally, bytes.length);
    }
  }

  private uncount({ event, tally, bytes, fate }: Queued): void {
    if (fate !== "repeat") this.room.noteDropped(event, tally, bytes.length, fate === "sent");
  }

  private refuse(record: Queued, refusal: RunFullError): void {
    this.uncount(record);
    record.fate = "refused";
    if (record.loss) record.loss.refusal = refusal;
    else this.refused.set(record.event.run, refusal);
  }

  private noteFailure(records: Queued[], cause: unknown): void {
    const unawaited: RunEvent[] = [];
    for (const record of records) {
      const { event, loss, fate } = record;
      if (fate === "refused") continue;
      // If it was logged after all, the stored size will show it. Its caller may well send it again.
      this.uncount(record);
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
