// A connection to a gateway. Events travel in the writer's batches, so they keep their order and their retries.

import type { DueQuery } from "../../deriving/due.js";
import { backoff, pause, retrying } from "../../io/waiting.js";
import type { DraftContext } from "../../ledger/draft-check.js";
import type { Envelope } from "../../ledger/envelope.js";
import { HandoffRefusedError, hasCode, LedgerError } from "../../ledger/errors.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { NEWEST_FORMAT } from "../../ledger/format/versions.js";
import { matchesLog } from "../../ledger/genuine.js";
import type { HandoffStatus } from "../../ledger/handoffs.js";
import { requireFormat } from "../../ledger/later-fields.js";
import type { Persons, Policy } from "../../ledger/policy.js";
import type { Forecast } from "../../projector/forecast.js";
import type { Authorisation, Item, Notice, Redaction } from "../../queries/answers.js";
import type { ApprovalQuery, WaitingApproval } from "../../queries/approvals.js";
import type { DraftContextQuery } from "../../queries/draft-context.js";
import type { Trail, TrailQuery } from "../../queries/trail.js";
import type { Located, PublishCounts } from "../connection.js";
import {
  type Companions,
  type Connection,
  type Ending,
  type Guarded,
  type HandoffName,
  hasReached,
  type Lease,
  type LeaseTerms,
  type NoticeQuery,
  type Stage,
  type Stored,
  type Waiting,
} from "../connection.js";
import { handoffTimeout, nothingOnOutage } from "../errors.js";
import type { Writer } from "../writer.js";
import { type Access, requireMayLog } from "./access.js";
import { publishThrough } from "./publish.js";
import { type GatewaySettings, path, type Sending, Transport } from "./transport.js";

/** Shorter than the minute after which proxies tend to cut a silent request. */
const POLL_MS = 25_000;
const PATIENCE_MS = 6000;
const UPGRADE_POLL_MS = 30_000;
const NEWLINE = Buffer.from("\n");

interface Greeting extends Access, Persons {
  ledger: string;
  format: number;
  partitions: number;
  tools?: Policy["tools"];
  idKey?: string;
}

const waitUntil = (deadline: number): number =>
  Math.ceil(Math.max(0, Math.min(POLL_MS, deadline - Date.now())));

export class HttpConnection implements Connection {
  readonly log: Connection["log"];
  sign: Connection["sign"];
  private greetedAt = Date.now();
  /** The token may have been widened since the greeting, so a refusal is a reason to ask again. */
  private wasRefused = false;
  private readonly closing = new AbortController();

  private constructor(
    private readonly transport: Transport,
    private greeting: Greeting,
  ) {
    const { ledger, format, partitions } = greeting;
    this.log = {
      created: { type: "ledger.created", ledger, format, partitions },
      // The gateway routes, so one queue serves all runs.
      partitionOf: () => 0,
      encode: (event) => Buffer.from(JSON.stringify(event)),
      async append(_partition, records) {
        await transport.send("/events", {
          body: Buffer.concat(records.flatMap(({ bytes }) => [bytes, NEWLINE])),
        });
      },
    };
  }

  static async open(settings: GatewaySettings): Promise<HttpConnection> {
    const transport = new Transport(settings);
    try {
      const greeting = await retrying(Date.now() + PATIENCE_MS, () => transport.send<Greeting>("/ledger"));
      if (typeof greeting?.ledger === "string") return new HttpConnection(transport, greeting);
      throw new LedgerError("invalid-setting", `${settings.url.origin} does not answer as a gateway does`);
    } catch (error) {
      transport.close();
      throw error;
    }
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** As much of it as says who must sign. */
  get policy(): Persons {
    return this.greeting;
  }

  get tools(): Policy["tools"] {
    return this.greeting.tools;
  }

  get idKey(): string | undefined {
    return this.greeting.idKey;
  }

  get format(): number {
    return this.greeting.format;
  }

  /** A writer that holds no key has no rotation to follow. It asks only now and then, and only until an upgrade. */
  async refresh(holdsKeys: boolean): Promise<void> {
    const mayBeUpgraded = this.format < NEWEST_FORMAT && Date.now() > this.greetedAt + UPGRADE_POLL_MS;
    if (!holdsKeys && !mayBeUpgraded && !this.wasRefused) return;
    this.wasRefused = false;
    this.greetedAt = Date.now();
    this.greeting = await this.transport.send("/ledger");
  }

  admit(event: RunEvent): void {
    try {
      requireMayLog({ ...this.greeting, persons: this.greeting }, event);
    } catch (error) {
      this.wasRefused = true;
      throw error;
    }
    requireFormat(this.format, event);
  }

  look(name: HandoffName): Promise<Stored | undefined> {
    return retrying(Date.now() + PATIENCE_MS, () => this.status(name, { include: "envelope" }));
  }

  /** The gateway holds what it gives here against the log. */
  async isSealed({ run, handoff }: HandoffName, envelope: Envelope): Promise<boolean | undefined> {
    try {
      return matchesLog(envelope, await this.envelope(run, handoff));
    } catch (error) {
      if (hasCode(error, "forbidden")) return undefined;
      if (hasCode(error, "not-found") || error instanceof HandoffRefusedError) return false;
      throw error;
    }
  }

  async waitFor(name: HandoffName, until: Stage, { act, timeoutMs, signal }: Waiting): Promise<Stored> {
    await act?.();
    const deadline = Date.now() + timeoutMs;
    const include = until === "decided" ? "envelope" : undefined;
    let cause: unknown;
    for (let tries = 0; ; tries += 1) {
      try {
        const stored = await this.status(name, { until, include, waitMs: waitUntil(deadline) }, signal);
        if (stored && hasReached(stored.status, until)) return stored;
        if (stored) tries = 0;
      } catch (error) {
        if (!(error instanceof LedgerError && error.retryable)) throw error;
        cause = error;
      }
      if (Date.now() >= deadline || signal?.aborted) throw handoffTimeout(name, timeoutMs, cause);
      await pause(backoff(tries), signal);
    }
  }

  async *leases(actor: string, { leaseMs, maxAttempts }: LeaseTerms, ending: Ending): AsyncGenerator<Lease> {
    const body = {
      leaseMs: Math.ceil(leaseMs),
      maxAttempts: Math.min(Math.ceil(maxAttempts), Number.MAX_SAFE_INTEGER),
    };
    const route = path`/inboxes/${actor}/leases`;
    for await (const { envelope, attempt } of this.poll<{ envelope: Envelope; attempt: number }>(
      route,
      () => ({ body }),
      ending,
    )) {
      const lease = path`/runs/${envelope.run}/handoffs/${envelope.handoff}/lease`;
      yield {
        envelope: JSON.stringify(envelope),
        attempt,
        renew: (ms) => this.transport.send(lease, { body: { actor, attempt, leaseMs: Math.ceil(ms) } }),
      };
    }
  }

  async *watchInbox(receiver: string, signal: AbortSignal): AsyncGenerator<string> {
    let after: string | undefined;
    const route = path`/inboxes/${receiver}`;
    for await (const page of this.poll<{ envelopes: Envelope[]; after?: string }>(
      route,
      () => ({ query: { after } }),
      { signal },
    )) {
      after = page.after;
      yield* page.envelopes.map((envelope) => JSON.stringify(envelope));
    }
  }

  async *notices({ run, actor, after: from }: NoticeQuery, ending: Ending): AsyncGenerator<Notice> {
    let after = from;
    const route = path`/runs/${run}/notices`;
    for await (const page of this.poll<{ notices: Notice[]; after: number }>(
      route,
      () => ({ query: { actor, after } }),
      ending,
    )) {
      after = page.after;
      yield* page.notices;
    }
  }

  /** A retry after a lost answer finds its id taken and rejects, so one use is never allowed twice. */
  authorise(
    action: EventOf<"action">,
    { timeoutMs }: Writer,
    { beside = [], otherwise }: Companions = {},
  ): Promise<Authorisation> {
    const draft = ({ type: _type, run: _run, ...fields }: EventOf<"action">): object => fields;
    const body = {
      ...draft(action),
      ...(beside.length > 0 && { beside: beside.map(draft) }),
      ...(otherwise && { otherwise: draft(otherwise) }),
    };
    return retrying(Date.now() + timeoutMs, () =>
      this.transport.send(path`/runs/${action.run}/authorise`, { body }),
    );
  }

  async cancel(
    { type: _, run, handoff, ...body }: EventOf<"handoff.cancelled">,
    { timeoutMs }: Writer,
  ): Promise<boolean> {
    const route = path`/runs/${run}/handoffs/${handoff}/cancel`;
    const send = () => this.transport.send<{ cancelled: boolean }>(route, { body });
    return (await retrying(Date.now() + timeoutMs, send)).cancelled;
  }

  async requestApproval({ type: _, run, ...body }: EventOf<"approval.requested">): Promise<void> {
    await this.transport.send(path`/runs/${run}/approvals`, { body });
  }

  async approvals({ run, actor }: ApprovalQuery): Promise<WaitingApproval[]> {
    const send = () =>
      this.transport.send<{ approvals: WaitingApproval[] }>("/approvals", { query: { run, actor } });
    return (await retrying(Date.now() + PATIENCE_MS, send)).approvals;
  }

  async dueRecords({ run, ...body }: DueQuery): Promise<RunEvent[]> {
    const { events } = await retrying(Date.now() + PATIENCE_MS, () =>
      this.transport.send<{ events: RunEvent[] }>(path`/runs/${run}/due-records`, { body }),
    );
    return events;
  }

  forecast({ type: _, run, ...body }: EventOf<"handoff.requested">, forSummary: boolean): Promise<Forecast> {
    const query = { include: forSummary ? "toSummarise" : undefined };
    return retrying(Date.now() + PATIENCE_MS, () =>
      this.transport.send(path`/runs/${run}/advice`, { query, body }),
    );
  }

  fetchItem(
    { type: _, run, handoff, ...body }: EventOf<"item.fetched">,
    { timeoutMs }: Writer,
  ): Promise<Item> {
    const route = path`/runs/${run}/handoffs/${handoff}/fetch`;
    return retrying(Date.now() + timeoutMs, () => this.transport.send(route, { body }));
  }

  redact(
    { type: _, run, ...body }: EventOf<"redaction">,
    _writer: Writer,
    timeoutMs: number,
  ): Promise<Redaction> {
    const deadline = Date.now() + timeoutMs;
    // A repeated call logs nothing, so a long wait is a series of short ones.
    return retrying(deadline, () =>
      this.transport.send(path`/runs/${run}/redactions`, { query: { waitMs: waitUntil(deadline) }, body }),
    );
  }

  trail({ run, ...query }: TrailQuery): Promise<Trail> {
    return retrying(Date.now() + PATIENCE_MS, () => this.transport.send(path`/runs/${run}/trail`, { query }));
  }

  draftContext({ run, reader, withDrafts }: DraftContextQuery): Promise<DraftContext> {
    const query = { actor: reader, include: withDrafts ? "drafts" : undefined };
    return retrying(Date.now() + PATIENCE_MS, () =>
      this.transport.send(path`/runs/${run}/findings`, { query }),
    );
  }

  async logGuarded({ type, run, ...body }: Guarded, { timeoutMs }: Writer): Promise<void> {
    const route = type === "publication" ? path`/runs/${run}/publications` : path`/runs/${run}/waivers`;
    await retrying(Date.now() + timeoutMs, () => this.transport.send(route, { body }));
  }

  publish(events: Located[], _writer: Writer, timeoutMs: number): Promise<PublishCounts> {
    return publishThrough(this.transport, this, events, timeoutMs);
  }

  /** By default the run's last that the token may read. */
  envelope(run: string, handoff: string | undefined): Promise<Envelope> {
    return retrying(Date.now() + PATIENCE_MS, () =>
      this.transport.send(path`/runs/${run}/envelope`, { query: { handoff } }),
    );
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.transport.close();
  }

  private async status(
    { run, handoff }: HandoffName,
    query: Sending["query"],
    signal?: AbortSignal,
  ): Promise<Stored | undefined> {
    type Answer = (HandoffStatus | { state: "requested" }) & { envelope?: Envelope };
    try {
      const { envelope, ...status } = await this.transport.send<Answer>(
        path`/runs/${run}/handoffs/${handoff}`,
        { query, signal },
      );
      return status.state === "requested"
        ? undefined
        : { status, envelope: envelope && JSON.stringify(envelope) };
    } catch (error) {
      if (hasCode(error, "not-found")) return undefined;
      throw error;
    }
  }

  /** One long poll after another, through outages. */
  private async *poll<Page>(route: string, next: () => Sending, ending: Ending): AsyncGenerator<Page> {
    const { signal, deadline = Infinity } = ending;
    let failures = 0;
    do {
      const { query, body } = next();
      try {
        const page = await this.transport.send<Page | undefined>(route, {
          query: { ...query, waitMs: waitUntil(deadline) },
          body,
          signal,
        });
        failures = 0;
        if (page) yield page;
      } catch (error) {
        nothingOnOutage(error);
        await pause(backoff(failures++), signal);
      }
    } while (!signal.aborted && Date.now() < deadline);
  }
}
