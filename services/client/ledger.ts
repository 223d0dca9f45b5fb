import type { CheckOptions, DraftReport } from "../ledger/draft-check.js";
import type { Envelope } from "../ledger/envelope.js";
import type { Outcome, RunEvent } from "../ledger/events.js";
import type { WaitingApproval } from "../queries/approvals.js";
import { Agent, type AgentOptions } from "./agent.js";
import type { Background } from "./background.js";
import type { Connection } from "./connection.js";
import { Exchange } from "./exchange.js";
import type { Fields, TurnFields } from "./fields.js";
import { newRunId } from "./ids.js";
import { type Offer, type SubscribeOptions, subscribe } from "./subscription.js";
import { type Acceptance, folderIn, type Won, type WorkspaceOption } from "./workspaces.js";
import { Writer, type WriterOptions } from "./writer.js";

type WriterType = Exclude<RunEvent["type"], Outcome["type"] | "handoff.overdue" | "handoff.expired">;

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

export class RunHandle<Win extends Won = true> {
  /** @internal */
  constructor(
    private readonly exchange: Exchange,
    readonly id: string,
    private readonly checker: Checker | undefined,
    private readonly workspace: string | undefined,
  ) {}

  /** Checks a text, or a logged draft, against the run's findings as they stand now. */
  async check(draft: string | { id: string }, options: CheckOptions = {}): Promise<DraftReport> {
    if (!this.checker) throw new Error("only a ledger from openLedger can check drafts");
    // A finding that the caller has just queued must count.
    await this.exchange.flush();
    return this.checker(this.exchange, this.id, draft, options);
  }

  /** Any actor: an agent, one worker of a pool (`coder#7`), or a person. */
  agent(name: string, options: AgentOptions & { workspace: string }): Agent<Acceptance>;
  agent(name: string, options?: AgentOptions): Agent<Win>;
  agent(name: string, options: AgentOptions = {}): Agent<Won> {
    return new Agent(this.exchange, this.id, name, {
      ...options,
      workspace: folderIn(options) ?? this.workspace,
    });
  }

  /** The same run, with another workspace for its agents. @internal */
  in(workspace: string | undefined): RunHandle<Won> {
    return new RunHandle(this.exchange, this.id, this.checker, workspace ?? this.workspace);
  }
}

/** `Win` is what its agents' `accept` gives when it wins. */
export class Ledger<Win extends Won = true> {
  readonly id: string;
  private readonly exchange: Exchange;
  private readonly workspace: string | undefined;

  /** @internal */
  constructor(
    connection: Connection,
    options: WriterOptions & WorkspaceOption,
    private readonly checker?: Checker,
  ) {
    this.id = connection.log.created.ledger;
    this.workspace = options.workspace;
    this.exchange = new Exchange(connection, new Writer(connection.log, options, connection.sign));
  }

  /** @internal */
  get format(): number {
    return this.exchange.connection.format;
  }

  /** @internal */
  get idKey(): string | undefined {
    return this.exchange.connection.idKey;
  }

  /** @internal */
  get background(): Background {
    return this.exchange.background;
  }

  /** `run` is made up if absent, and `actor` defaults to "user". */
  async startRun(fields: Fields<"run.started"> & { run?: string; actor?: string }): Promise<RunHandle<Win>> {
    const { run = newRunId(), actor = "user", ...rest } = fields;
    const { exchange } = this;
    await exchange.writer.queue(
      exchange.prepare({ type: "run.started", run, id: undefined, actor, ...rest }),
    );
    return this.run(run);
  }

  /** A run that was started elsewhere. */
  run(id: string): RunHandle<Win> {
    return new RunHandle(this.exchange, id, this.checker, this.workspace);
  }

  /** Checks all, logs all, and resolves with their ids once they are acknowledged. */
  async append(events: readonly (NewEvent | RunEvent)[]): Promise<string[]> {
    const { exchange } = this;
    const prepared = events.map((event) => exchange.prepare({ ...event }));
    await exchange.writer.send(prepared);
    return prepared.map(({ id }) => id);
  }

  /** Undefined unless it is sealed. One that the state store has dropped is built from the log. */
  envelope(run: string, handoff: string): Promise<Envelope | undefined> {
    return this.exchange.envelope(run, handoff);
  }

  /** The requests for a person's approval that wait, oldest first: in one run, or in all. */
  async approvals({ run }: { run?: string } = {}): Promise<WaitingApproval[]> {
    await this.exchange.writer.flush();
    return this.exchange.connection.approvals({ run });
  }

  /** Offers for a receiver, and for its pool if it is a worker. It ends on `signal`, or when the ledger closes. */
  subscribe(
    receiver: string,
    options: SubscribeOptions & { workspace: string },
  ): AsyncGenerator<Offer<Acceptance>>;
  subscribe(receiver: string, options?: SubscribeOptions): AsyncGenerator<Offer<Win>>;
  subscribe(receiver: string, options: SubscribeOptions = {}): AsyncGenerator<Offer<Won>> {
    const { exchange } = this;
    const terms = { ...options, workspace: folderIn(options) ?? this.workspace };
    return exchange.stream(options.signal, (ending) => subscribe(exchange, receiver, terms, ending));
  }

  /** Resolves when every event so far is acknowledged, or rejects with an `UnconfirmedError` that lists the rest. */
  flush(): Promise<void> {
    return this.exchange.flush();
  }

  /** Flushes, and lets go of the connections even if that fails. */
  close(): Promise<void> {
    return this.exchange.close();
  }
}
