import type { Asks } from "../deriving/asks.js";
import type { Envelope } from "../ledger/envelope.js";
import { hasCode, LedgerError } from "../ledger/errors.js";
import type { Advice, EventOf, RunEvent } from "../ledger/events.js";
import { renderedAsOf, UPGRADE_HINT } from "../ledger/later-fields.js";
import { quote } from "../ledger/names.js";
import { digestOfDraft } from "../ledger/publication.js";
import type { Forecast } from "../projector/forecast.js";
import type { Authorisation, Item, Notice, Redaction, Reply } from "../queries/answers.js";
import type { Trail } from "../queries/trail.js";
import {
  type Ask,
  type AuthoriseOptions,
  answerApproval,
  askPerson,
  authoriseAsking,
  isApprovable,
} from "./approvals.js";
import { type Delegated, delegated } from "./awaiting.js";
import type { Exchange } from "./exchange.js";
import type { Fields, HandoffRef, TurnFields } from "./fields.js";
import { type Hold, Holding } from "./holding.js";
import { type ReceiveOptions, receive, type Summarise, summariseBefore } from "./summaries.js";
import type { Acceptance, Won, WorkspaceOption } from "./workspaces.js";

export interface AgentOptions extends WorkspaceOption {
  /** `provider/name`. Goes on its assistant turns and its requests, where they name none. */
  model?: string;
}

/**
 * One actor in one run. Each call that records resolves with the event's id as soon as the event is queued,
 * and waits only while the queue is full. The other calls wait for the log.
 */
export class Agent<Win extends Won = true> {
  /** @internal */
  constructor(
    private readonly exchange: Exchange,
    readonly run: string,
    readonly name: string,
    private readonly options: AgentOptions,
    /** The handoff under which it asks the gate and makes requests, so that those are fenced once that is lost. */
    private readonly under?: Pick<Envelope, "handoff" | "retry">,
  ) {}

  turn(fields: TurnFields): Promise<string> {
    const model = fields.model ?? (fields.role === "assistant" ? this.options.model : undefined);
    return this.record("turn", fields, { model });
  }

  summary(fields: Fields<"summary">): Promise<string> {
    return this.record("summary", fields);
  }

  finding(fields: Fields<"finding">): Promise<string> {
    return this.record("finding", fields);
  }

  decision(fields: Fields<"decision">): Promise<string> {
    return this.record("decision", fields);
  }

  artifact(fields: Fields<"artifact">): Promise<string> {
    return this.record("artifact", fields);
  }

  receipt(fields: Fields<"receipt">): Promise<string> {
    return this.record("receipt", fields);
  }

  question(fields: Fields<"question">): Promise<string> {
    return this.record("question", fields);
  }

  answer(fields: Fields<"answer">): Promise<string> {
    return this.record("answer", fields);
  }

  constraint(fields: Fields<"constraint">): Promise<string> {
    return this.record("constraint", fields);
  }

  grant(fields: Fields<"grant">): Promise<string> {
    return this.record("grant", fields);
  }

  revocation(fields: Fields<"revocation">): Promise<string> {
    return this.record("revocation", fields);
  }

  action(fields: Fields<"action">): Promise<string> {
    return this.record("action", fields);
  }

  redaction(fields: Fields<"redaction">): Promise<string> {
    return this.record("redaction", fields);
  }

  /** Takes back turns and summaries: its own, or as a principal anyone's. Later envelopes withhold them. */
  retraction(fields: Fields<"retraction">): Promise<string> {
    return this.record("retraction", fields);
  }

  draft(fields: Fields<"draft">): Promise<string> {
    return this.record("draft", fields);
  }

  review(fields: Fields<"review">): Promise<string> {
    return this.record("review", fields);
  }

  /**
   * Rejects with `unchecked-publication` if the policy asks for a check that the draft has not passed, so call it
   * before the text goes out. `text` is what will go out, and only its digest is logged.
   */
  async publication({
    text,
    ...fields
  }: Fields<"publication"> & { text?: string | undefined }): Promise<string> {
    const digest = text === undefined ? undefined : { digest: digestOfDraft(text) };
    if (this.exchange.connection.format < 2) return this.record("publication", fields, digest);
    return this.exchange.logGuarded(this.prepare("publication", fields, digest));
  }

  /** As a person: lets a flag of a logged check stand, until its sentence or its finding changes. */
  async waive(fields: Fields<"flag.waived">): Promise<string> {
    return this.exchange.logGuarded(this.prepare("flag.waived", fields));
  }

  finish(fields: Fields<"run.finished">): Promise<string> {
    return this.record("run.finished", fields);
  }

  /**
   * Resolves with the receiver's envelope, or rejects with a `HandoffRefusedError`.
   * Where the policy picks `compact-pre`, what `summarise` writes is logged first.
   */
  async handoff(
    fields: Fields<"handoff.requested">,
    { summarise }: { summarise?: Summarise } = {},
  ): Promise<Envelope> {
    // Without a workspace nothing is awaited, so the request keeps its place among the caller's calls.
    const request = this.options.workspace ? await this.withWorkspace(fields, fields.id) : fields;
    if (summarise) await summariseBefore(this, await this.forecast(request, true), summarise);
    return this.exchange.request(this.request(request));
  }

  /**
   * Hands off a subtask, and resolves when it has ended, through any outage. A refusal rejects, and `signal` cancels.
   * With an `id`, the same call after a restart finds the same delegate.
   */
  async delegate(
    fields: Omit<Fields<"handoff.requested">, "shape">,
    { signal }: { signal?: AbortSignal | undefined } = {},
  ): Promise<Delegated> {
    const { exchange, options } = this;
    if (exchange.connection.format < 2)
      throw new LedgerError(
        "needs-upgrade",
        `not logged: waiting for a delegate needs format 2; ${UPGRADE_HINT}`,
      );
    const given = { ...fields, id: this.inAttempt(fields.id), shape: "delegate" as const };
    const request = this.request(options.workspace ? await this.withWorkspace(given, given.id) : given);
    const cancellation = (why: string) => this.prepare("handoff.cancelled", { handoff: request.id, why });
    return delegated(exchange, request, { cancellation, accept: (it) => this.accept(it) }, signal);
  }

  /** Keeps accepted work alive until the hold is released, and returns it. An offer of `subscribe` has one already. */
  hold(envelope: Envelope): Hold {
    return this.holding(envelope).start();
  }

  /** @internal */
  holding(envelope: Envelope): Holding {
    return new Holding(this.exchange, envelope, {
      name: this.name,
      renewal: () => this.prepare("handoff.renewed", { handoff: envelope.handoff }),
      request: async (fields) => this.request(await this.withWorkspace(fields, fields.id)),
    });
  }

  /** Ends a handoff and the delegates below it: as its requester, a delegator above it or a principal. False if it was over. */
  async cancel({ handoff }: Pick<Envelope, "handoff">, why: string): Promise<boolean> {
    const { connection, writer } = this.exchange;
    const event = this.prepare("handoff.cancelled", { handoff, why });
    await writer.flush();
    return connection.cancel(event, writer);
  }

  /** A request for approval by itself, for a host whose tools pass the gate elsewhere. @internal */
  askApproval(fields: Fields<"approval.requested">, timeoutMs: number): Promise<Notice | undefined> {
    return askPerson(this.exchange, this.prepare("approval.requested", fields), { timeoutMs });
  }

  /** As a principal: answers a request with a one-use grant for exactly its arguments, and gives the grant's id. */
  approve(request: string): Promise<string> {
    return answerApproval(this.exchange, { run: this.run, actor: this.name, id: request });
  }

  /** As a principal: answers a request with a denial, and gives its id. */
  deny(request: string, why: string): Promise<string> {
    return answerApproval(this.exchange, { run: this.run, actor: this.name, id: request }, { why });
  }

  /** A handoff that a framework made. A ledger of format 1 gets it without the mark and the note. @internal */
  async transfer(
    { note, ...fields }: Fields<"handoff.requested">,
    options?: { summarise?: Summarise },
  ): Promise<Envelope> {
    return this.handoff(this.takesImplicit() ? { ...fields, implicit: true, note } : fields, options);
  }

  /** The advice that this handoff would get now, by default a continuation. Nothing is logged. */
  async advise(
    fields: Fields<"handoff.requested"> = { to: this.name, shape: "continuation" },
  ): Promise<Advice[]> {
    return (await this.forecast(await this.withWorkspace(fields))).advice;
  }

  /**
   * Accepts, and resolves with the envelope to work from, or with nothing if another won. It has the workspace's `drift`.
   * Where the policy picked `compact-suf` and there is a `summarise`, it is a further one, with a summary in place of the turns.
   */
  receive(envelope: Envelope, options: ReceiveOptions = {}): Promise<Envelope | undefined> {
    return receive(this, envelope, options, (fields) => this.forecast(fields));
  }

  /**
   * True if the log shows that this call won the handoff. On false, leave the work alone.
   * It rejects with `envelope-mismatch`, and logs nothing, if the envelope's content is not what was sealed.
   * An agent with a workspace looks at it first, and gets an `Acceptance` in place of true.
   */
  async accept(
    envelope: HandoffRef,
    fields: Omit<Fields<"handoff.accepted">, "handoff"> = {},
  ): Promise<Win | false> {
    const { handoff, to, digest } = envelope;
    await this.exchange.requireSealed(this.run, envelope, fields.digest);
    const found = this.options.workspace ? await this.acceptanceOf(envelope, fields) : undefined;
    const drift = found?.drift ?? fields.drift;
    const rendered = fields.rendered && renderedAsOf(this.exchange.connection.format, fields.rendered);
    const event = this.prepare("handoff.accepted", { digest, ...fields }, { handoff, rendered, drift });
    return (await this.exchange.settle(event, to)) && ((found ?? true) as Win);
  }

  /** For an envelope that a model is to read without an acceptance just before. @internal */
  requireSealed(envelope: Envelope): Promise<void> {
    return this.exchange.requireSealed(this.run, envelope);
  }

  /** The envelope with the drift of this agent's workspace as it is now. @internal */
  async withDrift(envelope: Envelope, id?: string): Promise<Envelope> {
    const { workspace } = this.options;
    const drift = workspace && (await this.exchange.workspaces.drift(workspace, envelope, id));
    return drift ? { ...envelope, drift } : envelope;
  }

  /** As the receiver, or as the requester to withdraw it. False if it was already settled. */
  async decline(envelope: HandoffRef, why: string): Promise<boolean> {
    const { handoff, to } = envelope;
    return this.exchange.settle(this.prepare("handoff.declined", { handoff, why }), to);
  }

  /**
   * Asks before a tool runs, and logs the action or the blocked attempt. Run the tool only if `allowed` is true.
   * If the log cannot give its verdict, the call rejects.
   */
  async authorise(
    fields: Omit<Fields<"action">, "id" | "blocked" | "derived" | "gated">,
    options: AuthoriseOptions = {},
  ): Promise<Authorisation> {
    const gate = (isApproved: boolean): Promise<Authorisation> => {
      const own = { id: undefined, blocked: undefined, ...(isApproved && { under: undefined }) };
      return this.exchange.authorise(
        this.prepare("action", { handoff: this.under?.handoff, ...fields }, own),
      );
    };
    if (!options.ask || !isApprovable(fields)) return gate(false);
    const { action, resource, arguments: given, audience } = fields;
    const requestFor = (ask: Ask) =>
      this.prepare(
        "approval.requested",
        { action, resource, arguments: given, audience, ...ask },
        { id: this.inAttempt(ask.id) },
      );
    return authoriseAsking(this.exchange, gate, requestFor, options);
  }

  /** @internal */
  authoriseCall(asks: Asks, callId: string): Promise<Authorisation> {
    return this.exchange.authoriseCall(asks, { run: this.run, actor: this.name, callId });
  }

  /** Logs the actions, artifacts and receipts of its tool calls that have a result and no records yet. Gives their ids. */
  async derive(): Promise<string[]> {
    await this.exchange.writer.flush();
    return this.exchange.logRecords({ run: this.run, actor: this.name });
  }

  /** Puts a question to an envelope's sender, and waits for the answer. */
  async ask(
    { handoff, from }: Pick<Envelope, "handoff" | "from">,
    text: string,
    { timeoutMs }: { timeoutMs?: number } = {},
  ): Promise<Reply> {
    return this.exchange.ask(this.prepare("question", { text, to: from, handoff }), timeoutMs);
  }

  /**
   * What concerns this actor in the run, from its start or from `after`, a `seq`: open questions to it, answers to
   * its own, declines, expiries and cancellations of its handoffs, revocations of its grants, and approvals.
   * It ends on `signal`, or when the ledger closes.
   */
  notices({ after = 0, signal }: { after?: number; signal?: AbortSignal } = {}): AsyncGenerator<Notice> {
    return this.exchange.notices({ run: this.run, actor: this.name, after }, signal);
  }

  /** An item that this receiver's envelope withheld, if it may read it. The fetch is logged. */
  async fetchItem({ handoff }: Pick<Envelope, "handoff">, item: string): Promise<Item> {
    const { connection, writer } = this.exchange;
    const fetch = this.prepare("item.fetched", { handoff, item });
    await writer.flush();
    return connection.fetchItem(fetch, writer);
  }

  /** As a principal: logs a redaction, and resolves once no stored envelope holds the item's text. */
  async redact(fields: Fields<"redaction">, { timeoutMs }: { timeoutMs?: number } = {}): Promise<Redaction> {
    const { connection, writer } = this.exchange;
    const redaction = this.prepare("redaction", fields);
    await writer.flush();
    return connection.redact(redaction, writer, timeoutMs ?? writer.timeoutMs);
  }

  /** @internal */
  async trail(): Promise<Trail> {
    await this.exchange.writer.flush();
    return this.exchange.connection.trail({ run: this.run, actor: this.name, model: this.options.model });
  }

  private async withWorkspace(
    fields: Fields<"handoff.requested">,
    id?: string,
  ): Promise<Fields<"handoff.requested">> {
    const { exchange, run, options } = this;
    if (!options.workspace || fields.workspace) return fields;
    // Another process may have made the first attempt.
    const sealed = id === undefined ? undefined : await exchange.envelope(run, id);
    const workspace = sealed
      ? sealed.workspace
      : await exchange.workspaces.record(options.workspace, run, id);
    return { ...fields, workspace };
  }

  private async acceptanceOf(
    named: HandoffRef | Envelope,
    { id, drift }: Pick<Fields<"handoff.accepted">, "id" | "drift">,
  ): Promise<Acceptance> {
    const whole = "objective" in named ? named : await this.exchange.envelope(this.run, named.handoff);
    if (!whole)
      throw new LedgerError("not-found", `the handoff ${quote(named.handoff)} has no stored envelope`);
    const envelope = drift ? { ...whole, drift } : await this.withDrift(whole, id);
    return { drift: envelope.drift, envelope };
  }

  /** A worker that takes over runs the same code as the last, and what that one started is gone with it. */
  private inAttempt(id: string | undefined): string | undefined {
    const { retry } = this.under ?? {};
    return id !== undefined && retry ? `${id}@${retry.attempt}` : id;
  }

  private request(fields: Fields<"handoff.requested">): EventOf<"handoff.requested"> {
    const isSender = (fields.from ?? this.name) === this.name;
    const fromModel = fields.fromModel ?? (isSender ? this.options.model : undefined);
    const toModel = fields.toModel ?? (fields.to === this.name ? this.options.model : undefined);
    return this.prepare(
      "handoff.requested",
      { handoff: this.under?.handoff, ...fields },
      { fromModel, toModel },
    );
  }

  private takesImplicit(): boolean {
    try {
      this.request({ to: this.name, shape: "continuation", implicit: true });
      return true;
    } catch (error) {
      if (hasCode(error, "needs-upgrade")) return false;
      throw error;
    }
  }

  private async forecast(fields: Fields<"handoff.requested">, forSummary = false): Promise<Forecast> {
    const request = this.request(fields);
    await this.exchange.writer.flush();
    return this.exchange.connection.forecast(request, forSummary);
  }

  private prepare<Type extends RunEvent["type"]>(type: Type, fields: object, more?: object): EventOf<Type> {
    const { run, name: actor } = this;
    // The same three come first for readers of the JSON, and last so that `fields` cannot replace them.
    const draft = Object.assign({ type, run, id: undefined, actor }, fields, more, { type, run, actor });
    return this.exchange.prepare(draft) as EventOf<Type>;
  }

  private async record(type: RunEvent["type"], fields: object, more?: object): Promise<string> {
    const event = this.prepare(type, fields, more);
    const { writer, background } = this.exchange;
    // An observer may still be logging what came before this, such as the turns before the run's end.
    const room = background.after(this.run)
      ? background.add(this.run, async () => writer.queue(event))
      : writer.queue(event);
    if (room) await room;
    return event.id;
  }
}
