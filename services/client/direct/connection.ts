// A connection to the log and the state store themselves.

import type { DueQuery } from "../../deriving/due.js";
import { controlIn } from "../../engine/progress.js";
import { RunViews } from "../../engine/run-view.js";
import { Notifier, onAbort } from "../../io/waiting.js";
import type { DraftContext } from "../../ledger/draft-check.js";
import type { Envelope } from "../../ledger/envelope.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf, RunEvent } from "../../ledger/events.js";
import { type Keyring, NO_KEYS } from "../../ledger/format/signature.js";
import { keyedId } from "../../ledger/keyed-ids.js";
import { type Forecast, forecast } from "../../projector/forecast.js";
import type { Authorisation, Item, Notice, Redaction } from "../../queries/answers.js";
import type { ApprovalQuery, WaitingApproval } from "../../queries/approvals.js";
import type { DraftContextQuery } from "../../queries/draft-context.js";
import { draftContextIn } from "../../queries/draft-context.js";
import { asStored, readableItem } from "../../queries/lookups.js";
import { noticesFor } from "../../queries/notices.js";
import { type Trail, type TrailQuery, trailOf } from "../../queries/trail.js";
import type { Backend } from "../../storage/backend.js";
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
import { Appends } from "./appends.js";
import { listApprovals, requestApproval } from "./approvals.js";
import { cancel } from "./cancel.js";
import { isSealed } from "./confirm.js";
import { authorise, requireFreeId } from "./gate.js";
import { logGuarded } from "./guard.js";
import { takeLeases } from "./inboxes.js";
import { publishEvents } from "./publish.js";
import { redact } from "./redact.js";
import { watchInbox } from "./watch-inbox.js";

const [FIRST_POLL_MS, LONGEST_POLL_MS] = [250, 2000];
const LONGEST_REREAD_MS = 600_000;
const NOTICE_POLL_MS = 2000;

type Formatted = Pick<Connection, "format">;

export class DirectConnection implements Connection {
  readonly log: Connection["log"];
  readonly sign: Connection["sign"];
  readonly admit: Connection["admit"];
  readonly folder: Connection["folder"];
  readonly idKey: Connection["idKey"];
  readonly views: RunViews;
  /** For what must be the log's word, and not the state store's. */
  readonly checkedViews: RunViews;
  private readonly keys: Keyring;
  private readonly watch: Formatted;
  private readonly appends: Appends;

  constructor(
    readonly backend: Backend,
    readonly close: () => Promise<void>,
    {
      sign,
      admit,
      folder,
      watch,
      idKey,
      keys = NO_KEYS,
    }: Pick<Connection, "sign" | "admit" | "folder" | "idKey"> & { watch?: Formatted; keys?: Keyring } = {},
  ) {
    this.keys = keys;
    this.idKey = idKey;
    this.sign = sign;
    this.admit = admit;
    this.folder = folder;
    this.watch = watch ?? backend.log.created;
    const { log, state } = backend;
    this.log = {
      created: log.created,
      partitionOf: (run) => log.partitionOf(run),
      encode: (event) => log.encode(event),
      append: (partition, records) => log.append(partition, records),
      async sizes(partition, runs) {
        const [sizes, { snapshot }] = await Promise.all([
          state.sizes(partition, runs),
          state.locate(partition, []),
        ]);
        const { custody } = controlIn(snapshot);
        return sizes.map((size, at) =>
          custody.isErased(runs[at] ?? "") ? { ...size, isErased: true } : size,
        );
      },
    };
    this.views = new RunViews(backend, "journal");
    this.checkedViews = backend.kind === "kafka" ? new RunViews(backend, "log") : this.views;
    this.appends = new Appends(backend.log);
  }

  get format(): number {
    return this.watch.format;
  }

  async look(name: HandoffName): Promise<Stored | undefined> {
    const stored = await this.stored(name, false);
    return stored ?? ((await this.isRetired(name.run)) ? this.fromLog(name, false) : undefined);
  }

  isSealed(name: HandoffName, envelope: Envelope): Promise<boolean> {
    return isSealed(this.backend, this.checkedViews, name, envelope);
  }

  async waitFor(name: HandoffName, stage: Stage, waiting: Waiting): Promise<Stored> {
    const { act, timeoutMs, statusOnly = false, signal } = waiting;
    const notifier = new Notifier();
    const acted = act?.();
    let watched = false;
    const stopListening = onAbort(signal, notifier.notify);
    // A projector of release 1 wakes only all of a run's waiters at once.
    const topic = { run: name.run, ...(this.format >= 2 && { handoff: name.handoff }) };
    const watching = this.backend.state.watch(topic, notifier.notify).finally(() => {
      watched = true;
    });
    watching.catch(() => {});
    try {
      // With no append to wait for, the first look would come before the watch is in place.
      await (acted ?? watching.catch(() => {}));
      // A wake-up may have been missed if the watch was not yet in place.
      if (!watched || !act) notifier.notify();
      const deadline = Date.now() + timeoutMs;
      let cause: unknown;
      let pollMs = FIRST_POLL_MS;
      const fromLog = this.seldomFromLog(name, waiting);
      do {
        await notifier.wait(Math.min(pollMs, deadline - Date.now()));
        // Polls only cover a lost wake-up. A thousand waiters must not swamp a projector that is behind.
        pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS);
        try {
          const stored = await fromLog(await this.stored(name, statusOnly));
          if (stored && hasReached(stored.status, stage)) return stored;
        } catch (error) {
          if (!(error instanceof LedgerError && error.retryable)) throw error;
          cause = error;
        }
      } while (Date.now() < deadline && !signal?.aborted);
      throw handoffTimeout(name, timeoutMs, cause);
    } finally {
      stopListening();
      watching.then((stop) => stop()).catch(() => {});
    }
  }

  /** With its envelope built from the log, if the store has dropped that. */
  private async stored(name: HandoffName, statusOnly: boolean): Promise<Stored | undefined> {
    const { run, handoff } = name;
    const address = { partition: this.log.partitionOf(run), run, handoff };
    const stored = await this.backend.state.handoff(address, statusOnly);
    const isDropped = stored && !statusOnly && !stored.envelope && stored.status.state !== "refused";
    return isDropped ? this.fromLog(name, false) : stored;
  }

  private fromLog(name: HandoffName, statusOnly: boolean): Promise<Stored | undefined> {
    return this.views.read(name.run, ({ run }) => asStored(run, run.handoffs.get(name.handoff), statusOnly));
  }

  /** The store holds only the open offers of a run that has lain idle, or had no new record since a rebuild. */
  private async isRetired(run: string): Promise<boolean> {
    const { stubs } = await this.backend.state.locate(this.log.partitionOf(run), [run]);
    return stubs[0]?.retired ?? false;
  }

  /** A record in an idle run brings it back to the store, so the longer it is missing, the less often it is read. */
  private seldomFromLog(name: HandoffName, { statusOnly = false, mayBeIdle }: Waiting) {
    let missing: { since: number; readAt: number } | undefined;
    return async (stored: Stored | undefined): Promise<Stored | undefined> => {
      const now = Date.now();
      missing = stored ? undefined : (missing ?? { since: now, readAt: now + LONGEST_POLL_MS });
      if (!missing || now < missing.readAt) return stored;
      const isGone = mayBeIdle || (await this.isRetired(name.run));
      const found = isGone ? await this.fromLog(name, statusOnly) : undefined;
      missing.readAt = now + Math.min(now - missing.since, LONGEST_REREAD_MS);
      return found;
    };
  }

  leases(receiver: string, terms: LeaseTerms, ending: Ending): AsyncIterable<Lease> {
    return takeLeases(this.backend, receiver, terms, ending);
  }

  async *watchInbox(receiver: string, signal: AbortSignal): AsyncGenerator<string> {
    for await (const page of watchInbox(this.backend, receiver, { signal }))
      yield* page.map((it) => it.envelope);
  }

  async *notices(query: NoticeQuery, ending: Ending): AsyncGenerator<Notice> {
    for await (const page of this.noticePages(query, ending)) yield* page;
  }

  async *noticePages(query: NoticeQuery, { signal, deadline = Infinity }: Ending): AsyncGenerator<Notice[]> {
    const { run, actor } = query;
    let { after } = query;
    let unwatch: (() => void) | undefined;
    const notifier = new Notifier();
    signal.addEventListener("abort", notifier.notify);
    try {
      while (!signal.aborted) {
        const found = await this.views
          .read(run, (state) => ({
            page: noticesFor(state, actor, after),
            seq: state.run.seq,
            end: state.end,
          }))
          .catch(nothingOnOutage);
        after = Math.max(after, found?.seq ?? 0);
        if (found?.page.length) yield found.page;
        if (Date.now() >= deadline) return;
        if (found && !unwatch) unwatch = this.appends.watch(run, found.end, notifier.notify);
        else await notifier.wait(Math.min(NOTICE_POLL_MS, deadline - Date.now()));
      }
    } finally {
      signal.removeEventListener("abort", notifier.notify);
      unwatch?.();
    }
  }

  authorise(action: EventOf<"action">, writer: Writer, companions?: Companions): Promise<Authorisation> {
    return this.views.use(action.run, (readOn) => authorise(readOn, action, writer, companions));
  }

  cancel(event: EventOf<"handoff.cancelled">, writer: Writer): Promise<boolean> {
    return this.views.use(event.run, (readOn) => cancel(readOn, event, writer));
  }

  requestApproval(request: EventOf<"approval.requested">, writer: Writer): Promise<void> {
    return this.views.use(request.run, async (readOn) => requestApproval(await readOn(), request, writer));
  }

  approvals(query: ApprovalQuery): Promise<WaitingApproval[]> {
    return listApprovals(this.backend, this.views, query);
  }

  async dueRecords(query: DueQuery): Promise<RunEvent[]> {
    const { dueRecords } = await import("../../deriving/due.js");
    const secret = query.cwds && this.format >= 2 ? await this.backend.log.secret() : undefined;
    const keyed = Object.entries(query.cwds ?? {}).flatMap(([turn, cwd]) =>
      secret ? [[keyedId(secret, query.run, turn), cwd]] : [],
    );
    const cwds = { ...query.cwds, ...Object.fromEntries(keyed) };
    return this.views.use(query.run, async (readOn) => dueRecords(await readOn(), { ...query, cwds }));
  }

  forecast(request: EventOf<"handoff.requested">, forSummary: boolean): Promise<Forecast> {
    return this.views.read(request.run, ({ run, control: { inForce } }) => {
      if (!inForce) throw new LedgerError("unavailable", "the ledger has no policy yet");
      return structuredClone(forecast(run, request, { inForce, time: Date.now(), forSummary }));
    });
  }

  /** The item is handed over only once the log holds the fetch. */
  fetchItem(fetch: EventOf<"item.fetched">, writer: Writer): Promise<Item> {
    return this.checkedViews.use(fetch.run, async (readOn) => {
      const state = await readOn();
      const item = readableItem(state.run, fetch);
      requireFreeId(state, fetch);
      await writer.send([fetch]);
      return structuredClone(item);
    });
  }

  async redact(redaction: EventOf<"redaction">, writer: Writer, timeoutMs: number): Promise<Redaction> {
    const done = await redact(this, redaction, { writer, timeoutMs });
    const { removeTextAtOnce } = await import("../../archiver/at-once.js");
    return { ...done, removed: await removeTextAtOnce(this.backend, this.keys, redaction.run) };
  }

  trail(query: TrailQuery): Promise<Trail> {
    return this.views.read(query.run, (state) => trailOf(state, query, Date.now()));
  }

  draftContext(query: DraftContextQuery): Promise<DraftContext> {
    return this.checkedViews.read(query.run, ({ run, control }) =>
      draftContextIn(run, control.inForce?.policy, query),
    );
  }

  logGuarded(event: Guarded, writer: Writer): Promise<void> {
    return this.checkedViews.use(event.run, (readOn) => logGuarded(readOn, event, writer));
  }

  publish(events: Located[], writer: Writer, timeoutMs: number): Promise<PublishCounts> {
    return publishEvents({ connection: this, writer, timeoutMs }, this.backend, events);
  }
}
