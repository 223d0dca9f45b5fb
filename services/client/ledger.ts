import type { CheckOptions, DraftReport } from "../ledger/draft-check.js";
import type { Envelope } from "../ledger/envelope.js";
import type { Outcome, RunEvent } from "../ledger/events.js";
import { Agent, type AgentOptions } from "./agent.js";
import type { Connection } from "./connection.js";
import { Exchange } from "./exchange.js";
import type { Fields, TurnFields } from "./fields.js";
import { newRunId } from "./ids.js";
import { type Offer, type SubscribeOptions, subscribe } from "./subscription.js";
import { Writer, type WriterOptions } from "./writer.js";

type WriterType = Exclude<RunEvent["type"], Outcome["type"]>;

/** An event as a line of a file gives it. */
export type NewEvent = {
  [Type in WriterType]: { type: Type; run: string; actor: string } & (Type extends "turn"
    ? TurnFields
    : Fields<Type>);
}[WriterType];

/** The draft check lies above the client, so whoever opens the ledger hands it in. @internal */
export type Checker = (
  exchange: Exchange,
  run: string,
  draft: string | { id: string },
  options: CheckOptions,
) => Promise<DraftReport>;

export class RunHandle {
  /** @internal */
  constructor(
    private readonly exchange: Exchange,
    readonly id: string,
    private readonly checker: Checker | undefined,
  ) {}

  /** Checks a text, or a logged draft, against the run's findings as they stand now. */
  async check(draft: string | { id: string }, options: CheckOptions = {}): Promise<DraftReport> {
    if (!this.checker) throw new Error("only a ledger from openLedger can check drafts");
    // A finding that the caller has just queued must count.
    await this.exchange.writer.flush();
    return this.checker(this.exchange, this.id, draft, options);
  }

  /** Any actor: an agent, one worker of a pool (`coder#7`), or a person. */
  agent(name: string, options: AgentOptions = {}): Agent {
    return new Agent(this.exchange, this.id, name, options);
  }
}

export class Ledger {
  readonly id: string;
  private readonly exchange: Exchange;

  /** @internal */
  constructor(
    connection: Connection,
    options: WriterOptions,
    private readonly checker?: Checker,
  ) {
    this.id = connection.log.created.ledger;
    this.exchange = new Exchange(connection, new Writer(connection.log, options, connection.sign));
  }

  /** `run` is made up if absent, and `actor` defaults to "user". */
  async startRun(fields: Fields<"run.started"> & { run?: string; actor?: string }): Promise<RunHandle> {
    const { run = newRunId(), actor = "user", ...rest } = fields;
    const { exchange } = this;
    await exchange.writer.queue(
      exchange.prepare({ type: "run.started", run, id: undefined, actor, ...rest }),
    );
    return this.run(run);
  }

  /** A run that was started elsewhere. */
  run(id: string): RunHandle {
    return new RunHandle(this.exchange, id, this.checker);
  }

  /** Checks all, logs all, and resolves with their ids once they are acknowledged. */
  async append(events: readonly (NewEvent | RunEvent)[]): Promise<string[]> {
    const { exchange } = this;
    const prepared = events.map((event) => exchange.prepare({ ...event }));
    await exchange.writer.send(prepared);
    return prepared.map(({ id }) => id);
  }

  /** Undefined unless it is sealed, and either still on offer or in a run that has not gone idle. */
  async envelope(run: string, handoff: string): Promise<Envelope | undefined> {
    const stored = await this.exchange.connection.look({ run, handoff });
    return stored?.envelope === undefined ? undefined : JSON.parse(stored.envelope);
  }

  /** Offers for a receiver, and for its pool if it is a worker. It ends on `signal`, or when the ledger closes. */
  subscribe(receiver: string, options: SubscribeOptions = {}): AsyncGenerator<Offer> {
    const { exchange } = this;
    return exchange.stream(options.signal, (ending) => subscribe(exchange, receiver, options, ending));
  }

  /** Resolves when every event so far is acknowledged, or rejects with an `UnconfirmedError` that lists the rest. */
  flush(): Promise<void> {
    return this.exchange.writer.flush();
  }

  /** Flushes, and lets go of the connections even if that fails. */
  close(): Promise<void> {
    return this.exchange.close();
  }
}
