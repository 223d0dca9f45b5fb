// The calls that wait for the ledger: for an outcome, for who won, for a verdict or for an answer.

import { setMaxListeners } from "node:events";
import { LRUCache } from "lru-cache";
import type { Asked, Asks } from "../deriving/asks.js";
import type { DueQuery } from "../deriving/due.js";
import { backoff, onAbort, pause, retrying } from "../io/waiting.js";
import type { Envelope } from "../ledger/envelope.js";
import { HandoffRefusedError, LedgerError, type RefusalCode } from "../ledger/errors.js";
import type { EventOf, RunEvent } from "../ledger/events.js";
import { storedEnvelope } from "../ledger/genuine.js";
import { ENVELOPE_LISTS } from "../ledger/item-types.js";
import { names, quote } from "../ledger/names.js";
import type { Authorisation, Notice, Reply } from "../queries/answers.js";
import { Background } from "./background.js";
import type { Companions, Connection, Ending, Guarded, NoticeQuery, Stage, Stored } from "./connection.js";
import { nothingOnOutage, UnconfirmedError } from "./errors.js";
import type { HandoffRef } from "./fields.js";
import { Workspaces } from "./workspaces.js";
import type { Writer } from "./writer.js";

/** What a gateway concealed from its sender is not whole, and neither is a name. */
function isWhole(given: HandoffRef & Partial<Envelope>): given is Envelope {
  return ENVELOPE_LISTS.some((list) => given[list]?.length) || (!given.concealed && "version" in given);
}

/** The stored envelope, but with whatever words its receiver holds. */
function completed(given: Partial<Envelope>, stored: string): Envelope {
  const envelope: Envelope = JSON.parse(stored);
  const { objective, done, nextAction, note } = { ...envelope, ...given };
  return { ...envelope, objective, done, nextAction, note };
}

export class Exchange {
  private readonly streams = new Set<AbortController>();
  private readonly deriving = new Map<string, Promise<unknown>>();
  private closing: Promise<void> | undefined;
  readonly workspaces: Workspaces;
  readonly background = new Background();
  /** By run and actor: when a sign of life was last sent. One stands for all the work that the actor holds there. */
  readonly lastBeats = new LRUCache<string, number>({ maxSize: 100_000, sizeCalculation: () => 1 });
  private readonly closer = new AbortController();

  constructor(
    readonly connection: Connection,
    readonly writer: Writer,
    private readonly timeoutMs = writer.timeoutMs,
  ) {
    this.workspaces = new Workspaces(connection.folder);
    // Each long poll for a delegate's end listens to it.
    setMaxListeners(0, this.closed);
  }

  /** Aborts when the ledger starts to close. */
  get closed(): AbortSignal {
    return this.closer.signal;
  }

  /** Repeats a call that is safe to repeat, through any outage, until the ledger closes or `signal` aborts. */
  async patiently<Result>(attempt: () => Promise<Result>, signal = this.closed): Promise<Result> {
    let unconfirmed: RunEvent[] = [];
    for (let failures = 0; ; failures += 1) {
      try {
        // The writer reports a run's earlier losses to whoever comes next, and here that is nobody who could act on them.
        if (unconfirmed.length > 0) await this.writer.send(unconfirmed);
        unconfirmed = [];
        return await attempt();
      } catch (error) {
        nothingOnOutage(error);
        if (error instanceof UnconfirmedError) unconfirmed = error.events;
      }
      await pause(backoff(failures), signal);
      if (signal.aborted)
        throw new LedgerError("closed", "the ledger was closed before the work came to an end");
    }
  }

  prepare(draft: Record<string, unknown>): RunEvent {
    const event = this.writer.prepare(draft);
    this.connection.admit?.(event);
    return event;
  }

  async request(request: EventOf<"handoff.requested">): Promise<Envelope> {
    const { run, id, to, shape, actor, from = actor } = request;
    const { status, envelope } = await this.sendAndWait(request, id, "decided");
    if (status.to !== to || status.from !== from || status.shape !== shape) {
      throw new LedgerError("conflicting-event", `the id ${quote(id)} is already that of another handoff`);
    }
    if (envelope !== undefined) return storedEnvelope(envelope);
    throw new HandoffRefusedError(status.code as RefusalCode, status.message ?? "", run, id);
  }

  async envelope(run: string, handoff: string): Promise<Envelope | undefined> {
    const stored = await this.connection.look({ run, handoff });
    return stored?.envelope === undefined ? undefined : storedEnvelope(stored.envelope);
  }

  /**
   * Rejects unless the envelope, and the digest that is stated for it, are the sealed ones.
   * Where only its name is given, its receiver read the stored one, so that is what is checked.
   */
  async requireSealed(run: string, given: HandoffRef, stated = given.digest): Promise<void> {
    const name = { run, handoff: given.handoff };
    const isGenuine = async (): Promise<boolean> => {
      const stored = isWhole(given) ? undefined : (await this.connection.look(name))?.envelope;
      const envelope = isWhole(given) ? given : stored && completed(given, stored);
      if (!envelope) return true;
      return (
        (stated ?? envelope.digest) === envelope.digest &&
        (await this.connection.isSealed(name, envelope)) !== false
      );
    };
    if (await retrying(Date.now() + this.timeoutMs, isGenuine)) return;
    throw new LedgerError(
      "envelope-mismatch",
      `the envelope of ${quote(name.handoff)} in run ${quote(run)} is not the one that was sealed, so it was not accepted`,
    );
  }

  /** Whether this event is the one that settled the handoff. */
  async settle(event: EventOf<"handoff.accepted" | "handoff.declined">, to: string): Promise<boolean> {
    if (event.type === "handoff.accepted" && !names(to, event.actor)) {
      throw new LedgerError("not-receiver", `${quote(event.actor)} cannot accept a handoff to ${quote(to)}`);
    }
    const { status } = await this.sendAndWait(event, event.handoff, "settled");
    return status.event === event.id && status.by === event.actor;
  }

  /** A grant or a revocation that the caller has just queued must count. */
  async authorise(action: EventOf<"action">, companions?: Companions): Promise<Authorisation> {
    await this.writer.flush();
    return this.connection.authorise(action, this.writer, companions);
  }

  /** A check that the caller has just queued must count. Later events of the run, and `close`, wait for it. */
  logGuarded(event: Guarded): Promise<string> {
    const log = async (): Promise<string> => {
      await this.writer.flush();
      await this.connection.logGuarded(event, this.writer);
      return event.id;
    };
    if (this.closing) return Promise.reject(new LedgerError("closed", "not logged: the ledger is closed"));
    return new Promise((resolve, reject) =>
      this.background.add(event.run, () => log().then(resolve, reject)),
    );
  }

  /** All that a tool call asks for, at once. Without an `id`, each attempt gets its own. */
  async authoriseCall(
    { action, beside, otherwise }: Asks,
    { id, ...call }: Pick<EventOf<"action">, "run" | "actor" | "callId"> & { id?: string },
  ): Promise<Authorisation> {
    const prepared = (asked: Asked, suffix: string): EventOf<"action"> =>
      this.prepare({ type: "action", ...call, id: id && id + suffix, ...asked }) as EventOf<"action">;
    const answer = await this.authorise(prepared(action, ""), {
      beside: beside.map((asked, index) => prepared(asked, `-${index + 1}`)),
      otherwise: otherwise && prepared(otherwise, "-whole"),
    });
    // The caller did not name the action, and the gate does so only where there are several.
    if (answer.allowed || beside.length > 0) return answer;
    return { ...answer, reason: `${answer.reason} (${action.action} ${quote(action.resource)})` };
  }

  /** Logs the records that an actor's tool calls still lack, and gives their ids. */
  async logRecords(query: DueQuery): Promise<string[]> {
    const log = async (): Promise<string[]> => {
      const records = (await this.connection.dueRecords(query)).map((record) => this.prepare({ ...record }));
      if (records.length > 0) await this.writer.send(records);
      return records.map(({ id }) => id);
    };
    // Tools that end together would each be told of the same records.
    const turn = (this.deriving.get(query.run) ?? Promise.resolve()).then(log, log);
    this.deriving.set(query.run, turn);
    return turn.finally(() => {
      if (this.deriving.get(query.run) === turn) this.deriving.delete(query.run);
    });
  }

  async ask(question: EventOf<"question">, timeoutMs = this.timeoutMs, signal?: AbortSignal): Promise<Reply> {
    const { run, actor, id } = question;
    await this.writer.send([question]);
    for await (const notice of this.notices({ run, actor, after: 0 }, signal, Date.now() + timeoutMs)) {
      if (notice.type === "answer" && notice.question === id)
        return { question: id, timedOut: false, text: notice.text, by: notice.actor };
    }
    if (this.closing) throw new LedgerError("closed", "the ledger was closed before an answer came");
    return { question: id, timedOut: true };
  }

  notices(query: NoticeQuery, signal?: AbortSignal, deadline?: number): AsyncGenerator<Notice> {
    return this.stream(signal, (ending) => this.connection.notices(query, { ...ending, deadline }));
  }

  /** Ends on `signal`, or when the ledger closes. */
  async *stream<Value>(
    signal: AbortSignal | undefined,
    open: (ending: Ending) => AsyncIterable<Value>,
  ): AsyncGenerator<Value> {
    if (this.closing || signal?.aborted) return;
    const ending = new AbortController();
    const stopListening = onAbort(signal, () => ending.abort());
    // A caller may never resume this generator, and its signal may outlive the ledger.
    onAbort(ending.signal, stopListening);
    this.streams.add(ending);
    try {
      yield* open({ signal: ending.signal });
    } finally {
      stopListening();
      this.streams.delete(ending);
    }
  }

  async flush(): Promise<void> {
    await this.background.settled();
    return this.writer.flush();
  }

  close(): Promise<void> {
    if (this.background.isBusy && !this.closing)
      return this.background.settled().finally(() => this.closeNow());
    return this.closeNow();
  }

  private closeNow(): Promise<void> {
    this.closer.abort();
    for (const stream of this.streams) stream.abort();
    this.closing ??= this.writer.close().finally(() => this.connection.close());
    return this.closing;
  }

  private sendAndWait(event: RunEvent, handoff: string, stage: Stage): Promise<Stored> {
    const act = (): Promise<void> => this.writer.send([event]);
    return this.connection.waitFor({ run: event.run, handoff }, stage, {
      act,
      timeoutMs: this.timeoutMs,
      statusOnly: stage === "settled",
    });
  }
}
