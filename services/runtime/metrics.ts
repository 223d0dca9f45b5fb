import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Archiver } from "../archiver/service.js";
import type { Runner, RunnerName } from "../engine/runner.js";
import type { Step } from "../engine/service.js";
import type { Sender } from "../indexer/webhooks/sender.js";
import { isOutcome } from "../ledger/events.js";
import { LIMITS } from "../ledger/time-limits.js";
import { FAMILY_OF, type Violation } from "../ledger/violation.js";
import type { Backend, GroupName } from "../storage/backend.js";
import type { TraceOutcome } from "../traces/assembler.js";
import type { RetentionWatch } from "./retention-watch.js";

interface Upkeep {
  archiver?: Archiver | undefined;
  watch?: RetentionWatch | undefined;
  senders?: Sender[];
}

/** A scrape must answer during an outage too, which is when it is wanted most. */
const SCRAPE_MS = 2000;

function orNothing<Value>(value: Promise<Value>): Promise<Value | undefined> {
  const late = new Promise<undefined>((resolve) => setTimeout(() => resolve(undefined), SCRAPE_MS).unref());
  return Promise.race([value.catch(() => undefined), late]);
}

export class Metrics {
  private readonly registry = new Registry();
  /** Counted apart from prom-client, whose labelled increment is too slow for every event. */
  private readonly applied = { projector: 0, auditor: 0, indexer: 0 };
  private readonly events = this.counter("events_total", "Events read, replays included", "service");
  private readonly seals = this.counter("seals_total", "Seals read from the log", "interface");
  private readonly refusals = this.counter("refusals_total", "Refusals read from the log", "code");
  private readonly violations = this.counter("violations_total", "Violations published", "code");
  private readonly traces = this.counter("traces_total", "Traces whose wait has ended", "outcome");
  private readonly ready = this.gauge(
    "ready",
    "1 when the service has caught up on all its partitions",
    "service",
  );
  private readonly lag = this.gauge("lag_records", "Records not yet read", "service", "partition");
  private readonly reloading = this.gauge(
    "reloading_runs",
    "Runs whose history is being read again",
    "service",
  );
  private readonly quarantined = this.gauge("quarantined_runs", "Runs that are set aside", "service");
  private readonly overdue = this.gauge(
    "overdue_runs",
    "Runs with a request that has had no outcome for a minute",
    "partition",
  );
  private readonly overdueRuns = new Map<number, number>();
  private readonly openWork = this.gauge(
    "open_work",
    "Delegates, and handoffs with limits, that are not over",
    "partition",
  );
  private readonly oldestWork = this.gauge(
    "oldest_open_work_seconds",
    "Since the oldest of them was requested",
    "partition",
  );
  private readonly overdueWork = this.gauge(
    "overdue_work",
    "Limits that are up on work that has not expired yet",
    "partition",
  );
  private readonly overdueLimits = new Map<number, number>();
  private readonly expiries = this.counter(
    "expiries_total",
    "Expiries that counted, read from the log",
    "limit",
    "final",
  );
  private readonly archiverFailing = this.gauge(
    "archiver_failing_partitions",
    "Partitions on which the archiver's last step failed",
  );
  private readonly retentionUsed = this.gauge(
    "unarchived_retention_ratio",
    "The share of the topic's retention.ms that the oldest record which is not archived has used",
    "partition",
  );
  private readonly unsent = this.gauge(
    "webhook_backlog",
    "Alerts that an endpoint has yet to take",
    "endpoint",
    "host",
  );
  private readonly inbox = this.gauge("inbox_depth", "Envelopes on offer", "partition");
  private readonly sealSeconds = new Histogram({
    name: "handoff_seal_latency_seconds",
    help: "From a request's append time to its outcome's",
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 15, 60],
    registers: [this.registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 200 });
    // An alert on an increase cannot see the first one unless the series starts at zero.
    for (const code of Object.keys(FAMILY_OF)) this.violations.inc({ code }, 0);
    this.traces.inc({ outcome: "failed" }, 0);
    for (const limit of LIMITS) this.expiries.inc({ limit, final: "true" }, 0);
  }

  get contentType(): string {
    return this.registry.contentType;
  }

  noteTrace(outcome: TraceOutcome): void {
    this.traces.inc({ outcome });
  }

  noteApplied(service: RunnerName, { event, applied, record }: Step): void {
    this.applied[service] += 1;
    if (service !== "projector" || applied.status !== "taken") return;
    const expired = event.type === "handoff.expired" && applied.effect.changed?.[0];
    if (expired) this.expiries.inc({ limit: event.limit, final: `${expired.work.end !== undefined}` });
    if (!isOutcome(event)) return;
    if (event.type === "handoff.sealed") this.seals.inc({ interface: event.interface });
    else this.refusals.inc({ code: event.code });
    this.sealSeconds.observe(
      (record.loggedAt - (applied.effect.handoff?.moment.time ?? record.loggedAt)) / 1000,
    );
  }

  noteViolation({ code }: Violation): void {
    this.violations.inc({ code });
  }

  noteOverdue(partition: number, runs: number): void {
    this.overdueRuns.set(partition, runs);
  }

  noteOverdueWork(partition: number, count: number): void {
    this.overdueLimits.set(partition, count);
  }

  async scrape(
    backend: Backend | undefined,
    runners: Runner[],
    { archiver, watch, senders = [] }: Upkeep = {},
  ): Promise<string> {
    for (const gauge of [
      this.lag,
      this.inbox,
      this.overdue,
      this.openWork,
      this.oldestWork,
      this.overdueWork,
      this.retentionUsed,
    ])
      gauge.reset();
    const readings: Promise<void>[] = [];
    for (const { name: service, ready, reloading, runsSetAside, offsets } of runners) {
      this.events.inc({ service }, this.applied[service]);
      this.applied[service] = 0;
      this.ready.set({ service }, Number(ready));
      this.reloading.set({ service }, reloading);
      this.quarantined.set({ service }, runsSetAside);
      const [gauge, counts] =
        service === "auditor" ? [this.overdue, this.overdueRuns] : [this.overdueWork, this.overdueLimits];
      for (const partition of service === "indexer" ? [] : offsets.keys())
        gauge.set({ partition }, counts.get(partition) ?? 0);
      if (backend) readings.push(...Array.from(offsets, (at) => this.readPartition(backend, service, ...at)));
    }
    this.archiverFailing.set(archiver?.failing ?? 0);
    for (const at of archiver?.offsets ?? [])
      if (backend) readings.push(this.readPartition(backend, "archiver", ...at));
    for (const [partition, share] of watch?.used ?? []) this.retentionUsed.set({ partition }, share);
    for (const sender of senders) {
      const { id: endpoint, host } = sender.endpoint;
      const note = (count: number | undefined): void =>
        void (count !== undefined && this.unsent.set({ endpoint, host }, count));
      readings.push(orNothing(sender.backlog()).then(note));
    }
    await Promise.all(readings);
    return this.registry.metrics();
  }

  private async readPartition(
    backend: Backend,
    service: GroupName | RunnerName,
    partition: number,
    offset: number,
  ): Promise<void> {
    const [end, depth, work] = await Promise.all([
      orNothing(backend.log.end(partition)),
      service === "projector" ? orNothing(backend.state.offerCount(partition)) : undefined,
      service === "projector" ? orNothing(backend.state.openWork(partition)) : undefined,
    ]);
    if (end !== undefined) this.lag.set({ service, partition }, Math.max(0, end - offset));
    if (depth !== undefined) this.inbox.set({ partition }, depth);
    if (!work) return;
    this.openWork.set({ partition }, work.count);
    this.oldestWork.set({ partition }, Math.max(0, Date.now() - (work.oldestAt ?? Infinity)) / 1000);
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `handoff_${name}`, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name: `handoff_${name}`, help, labelNames, registers: [this.registry] });
  }
}
