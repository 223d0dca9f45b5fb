// Follows one partition's waiting spans: logs each trace when it is due, and then deletes its records. Nothing is
// committed, since what is still stored is what is still to do, and to log a trace again adds nothing.
import { readHistory } from "../engine/history.js";
import { backoff, pause } from "../io/waiting.js";
import type { Control } from "../ledger/control.js";
import { type ErrorCode, LedgerError } from "../ledger/errors.js";
import type { Logger } from "../storage/logger.js";
import { sweep } from "../storage/spans.js";
import { type Destination, type Logged, logTrace } from "./log-trace.js";
import { Waiting, type WaitingTrace, type Waits } from "./waiting.js";

const TRACES_AT_ONCE = 16;
/** The trace is not at fault, so it is kept until an operator has mended the cause. */
const LEDGERS_FAULTS: ErrorCode[] = ["invalid-setting", "halted", "closed"];

export type TraceOutcome = Logged | "failed";

export interface AssemblerSetup extends Destination {
  waits: Waits;
  /** For one partition's waiting spans, as they are stored. */
  mostBytes: number;
  logger: Logger;
  onTrace?: ((outcome: TraceOutcome) => void) | undefined;
}

export class Assembler {
  private readonly waiting = new Waiting();
  private next = 0;
  private trimmed = 0;

  constructor(
    private readonly setup: AssemblerSetup,
    private readonly partition: number,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const { partition, setup } = this;
    for (let failures = 0; !signal.aborted; ) {
      try {
        if (await this.step(Date.now(), signal)) await pause(setup.waits.pollMs, signal);
        failures = 0;
      } catch (error) {
        const cause = error instanceof LedgerError ? error.message : (error as Error).name;
        if (!signal.aborted) setup.logger.warn({ partition, cause }, "cannot log waiting traces; retrying");
        await pause(setup.waits.pollMs + backoff(failures++), signal);
      }
    }
  }

  /** Resolves with whether it has read all that was stored at `now`. */
  async step(now: number, signal?: AbortSignal): Promise<boolean> {
    const isAtEnd = await this.readOn();
    if (isAtEnd) this.waiting.dropIncomplete(now);
    await this.lookUpRootless(now);
    const due = isAtEnd ? this.due(now) : this.toMakeRoom(now);
    await this.log(due, signal);
    if (!signal?.aborted) await this.deleteLogged(now);
    return isAtEnd;
  }

  private async readOn(): Promise<boolean> {
    const { connection, mostBytes } = this.setup;
    for await (const { records, next } of connection.backend.spans.read(this.partition, this.next)) {
      for (const record of records) this.waiting.take(record);
      this.next = next;
      if (this.waiting.bytes > mostBytes && this.waiting.traces.size > 0) return false;
    }
    return true;
  }

  private due(now: number): WaitingTrace[] {
    return [...this.waiting.traces.values()].filter((trace) => trace.dueAt(this.setup.waits) <= now);
  }

  /** With more to read, a trace that seems to have waited long enough for its root may not have. The largest goes last. */
  private toMakeRoom(now: number): WaitingTrace[] {
    const traces = [...this.waiting.traces.values()];
    const rooted = traces.filter(({ hasRoot }) => hasRoot);
    const due = this.due(now).filter(({ hasRoot, isLogged }) => hasRoot || isLogged);
    if (due.length + rooted.length > 0) return due.length > 0 ? due : rooted;
    this.setup.logger.warn(
      { partition: this.partition },
      "too many spans wait; logging a trace before its root",
    );
    return traces.sort((a, b) => b.size - a.size).slice(0, TRACES_AT_ONCE);
  }

  private async control(): Promise<Control> {
    return (await readHistory(this.setup.connection.backend, this.partition, [])).control;
  }

  /** Spans that come after their trace was logged, or erased, have no root to wait for. */
  private async lookUpRootless(now: number): Promise<void> {
    const { connection, waits } = this.setup;
    const unknown = [...this.waiting.traces.values()].filter(
      (it) => !it.hasRoot && it.isLogged === undefined && now >= it.lastAt + waits.quietMs,
    );
    if (unknown.length === 0) return;
    const runs = unknown.map(({ run }) => run);
    const [{ custody }, { stubs }] = await Promise.all([
      this.control(),
      connection.backend.state.locate(this.partition, runs),
    ]);
    for (const [index, trace] of unknown.entries())
      trace.isLogged = stubs[index] !== undefined || custody.isErased(trace.run);
  }

  private async log(traces: WaitingTrace[], signal: AbortSignal | undefined): Promise<void> {
    if (traces.length === 0) return;
    const { setup } = this;
    const policy = (await this.control()).inForce?.policy;
    if (!policy) throw new LedgerError("unavailable", "the ledger has no policy yet");
    const queue = traces.values();
    const work = async (): Promise<void> => {
      for (const trace of queue) {
        if (signal?.aborted) return;
        const attempt = async () => logTrace(setup, policy, { run: trace.run, spans: trace.spans() });
        const outcome = await attempt().catch((error) => this.giveUp(trace, error));
        if (outcome === "erased") setup.logger.info({}, "dropped the spans of an erased run");
        setup.onTrace?.(outcome);
        this.waiting.remove(trace);
      }
    };
    for (const result of await Promise.allSettled(Array.from({ length: TRACES_AT_ONCE }, work)))
      if (result.status === "rejected") throw result.reason;
  }

  /** A trace that can never be logged must not hold up the others. */
  private giveUp({ run }: WaitingTrace, error: unknown): TraceOutcome {
    if (error instanceof LedgerError && (error.retryable || LEDGERS_FAULTS.includes(error.code))) throw error;
    // An error's message may quote an event.
    const code = error instanceof LedgerError ? error.code : (error as Error).name;
    this.setup.logger.error({ run, code }, "dropped a trace that cannot be logged");
    return "failed";
  }

  /** Only the front of a queue can be deleted, so traces that wait long are moved to its back. */
  private async deleteLogged(now: number): Promise<void> {
    const { partition, waiting } = this;
    const { spans } = this.setup.connection.backend;
    const first = waiting.first();
    const isBlocked = now >= first.storedAt + this.setup.waits.sweepMs;
    const before = isBlocked ? this.next : Math.min(first.offset, this.next);
    if (before === this.trimmed) return;
    if (isBlocked) await sweep(spans, partition, (record) => waiting.holds(record), before);
    else await spans.trim(partition, before);
    this.trimmed = before;
  }
}
