// Drives real workers with the real projector, over a real log and store, in an order that a seed decides.
//
// Every call that a worker makes to the log or the store is held in a queue. At each step the simulator does one
// thing: it completes or fails a held call, delivers a batch or a tick, appends to the log, or injects a fault.
import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Host } from "../../../services/engine/inquest.js";
import { RunMemory } from "../../../services/engine/memory.js";
import { PartitionWorker } from "../../../services/engine/worker.js";
import { Fenced } from "../../../services/storage/state.js";
import { diceFrom } from "./dice.js";
import { checkOffers, offersIn } from "./offers.js";
import { POISONS, Poison, Poisoned } from "./poison.js";
import { nameOf, Producer } from "./producer.js";
import { withGaps } from "./stores.js";
import { workloadFrom } from "./workload.js";

/** The chance of each fault, at each step or call that it could strike. */
export const FAULTS = {
  crash: 0.012,
  "clean stop": 0.004,
  takeover: 0.008,
  flush: 0.003,
  "commit not applied": 0.02,
  "commit reply lost": 0.03,
  "read failed": 0.005,
  "outcome appended twice": 0.2,
  "everything idle": 0.15,
  "tiny cache": 0.7,
  "tiny commits": 0.6,
  "history long idle": 0.3,
  "cache filled by another partition": 0.05,
};

/** Faults end this many steps after the workload, and at the latest after `LAST_FAULT`. All must then settle. */
const AFTERMATH = 100;
const LAST_FAULT = 2500;
const LAST_STEP = 12_000;
const DAY_MS = 86_400_000;

class Injected extends Error {}

export class Simulator {
  /** How often each fault, state and rare event was reached. */
  reached = new Map();
  /** What was done at each step. */
  trace = [];
  /** The processes that are alive. The last to start is `owner`, until it ends or the store is flushed. */
  processes = [];
  owner = undefined;
  heldCalls = [];
  /** The latest call that no fault strikes. It is waited for, or the server's speed would decide the order. */
  unheld = undefined;
  /** Outcomes that a projector has sent, and the log does not hold yet. */
  outbox = [];
  storedOffset = 0;
  /** What the store holds in quarantine. */
  setAside = [];
  started = 0;

  /** `faults` names those of `FAULTS` that may happen, and at most one of `POISONS`. */
  constructor({ stores, seed, faults }) {
    this.poison = new Poison(
      POISONS.find((it) => faults.includes(it)),
      diceFrom(`poison ${seed}`),
    );
    this.dice = diceFrom(`schedule ${seed}`);
    this.faults = new Set(faults);
    this.stores = stores;
    this.stride = this.dice.pick([1, 900, 2500]);
    this.log = withGaps(stores.log, this.stride);
    this.producer = new Producer(this.log, workloadFrom(seed));
  }

  async run() {
    let lastFault = LAST_FAULT;
    for (let step = 0; step <= lastFault || !(await this.isSettled()); step += 1) {
      assert(step < LAST_STEP, "the work never finished, though the faults had ended");
      if (this.producer.groups.length === 0) lastFault = Math.min(lastFault, step + AFTERMATH);
      if (step >= lastFault) this.faults.clear();
      if (!(await this.injectFault())) await this.dice.pick(await this.possibleSteps())?.();
      // A reload yields to the event loop at most twice between two calls, so every worker now waits for us.
      for (let turn = 0; turn < 3; turn += 1) await Promise.all([nextTurn(), this.unheld]);
      this.observeWorkers();
    }
  }

  note(what) {
    this.reached.set(what, (this.reached.get(what) ?? 0) + 1);
    this.trace.push(what);
  }

  strikes(fault) {
    const struck = this.faults.has(fault) && this.dice.chance(FAULTS[fault]);
    if (struck) this.note(fault);
    return struck;
  }

  async isSettled() {
    const { producer, owner } = this;
    const waiting = [producer.groups, producer.undecided, this.outbox, this.heldCalls, this.setAside];
    if (waiting.some((list) => list.length > 0) || owner?.worker.state !== "ready") return false;
    if (owner.worker.runsSetAside > 0 || owner.worker.reloading > 0) return false;
    return this.storedOffset === (await this.log.end(0));
  }

  async injectFault() {
    const victim = this.dice.pick(this.processes);
    if (victim && this.strikes("crash")) this.crash(victim);
    else if (victim && this.strikes("clean stop")) void victim.worker.stop();
    else if (victim && this.strikes("cache filled by another partition")) this.fillCache(victim);
    // The old owner is not told, and goes on until the store fences it.
    else if (this.owner && this.strikes("takeover")) await this.start();
    else if (this.strikes("flush")) await this.flush();
    else return false;
    return true;
  }

  /** A step that is listed more than once is that much likelier. */
  async possibleSteps() {
    const end = await this.log.end(0);
    const steps = this.processes.flatMap((process) => [
      ...(process.batches < 2 && process.cursor < end ? Array(3).fill(() => this.deliver(process, end)) : []),
      ...(process.ticking ? [] : [() => this.tick(process)]),
    ]);
    if (this.processes.length === 0) steps.push(() => this.start());
    if (this.heldCalls.length > 0) steps.push(...Array(10).fill(() => this.completeCall()));
    if (this.outbox.length > 0) steps.push(...Array(2).fill(() => this.appendOutcome()));
    if (this.producer.mayGoOn) steps.push(...Array(2).fill(() => this.producer.appendNextGroup()));
    if (this.setAside.length > 0 && this.dice.chance(0.1)) steps.push(() => this.retry());
    return steps;
  }

  /** Mostly the operator has mended the fault first. */
  async retry() {
    if (this.dice.chance(0.8)) this.poison.isActive = false;
    for (const { memory } of this.processes) memory.mostRunBytes = this.poison.mostRunBytes;
    this.note("retried");
    await this.stores.state.release(this.setAside.pop());
  }

  /** Takes the partition as `Runner` does. */
  async start() {
    const ownership = await this.stores.state.acquire("projector", 0);
    const readyAt = await this.log.end(0);
    assert.equal(ownership.offset, this.storedOffset, "a new owner resumes from the last commit");
    const process = { id: ++this.started, readyAt, cursor: ownership.offset, batches: 0, opened: new Set() };
    process.memory = new RunMemory(
      this.strikes("tiny cache") ? this.dice.pick([1, 45_000]) : 2 ** 30,
      this.poison.mostRunBytes,
    );
    const tiny = { records: 7, handoffs: 2, envelopeBytes: 1, bufferedBytes: 300 };
    const isLongIdle = this.strikes("history long idle");
    process.sawIdleRuns = isLongIdle;
    process.worker = new PartitionWorker({
      log: this.heldLog(process),
      partition: 0,
      ownership: this.heldOwnership(process, ownership),
      readyAt,
      memory: process.memory,
      host: new Host(),
      idleMs: isLongIdle ? -DAY_MS : DAY_MS,
      bounds: this.strikes("tiny commits") ? tiny : undefined,
      service: () =>
        this.poison.projector({ send: (outcome) => this.send(process, outcome) }, () => this.crash(process)),
    });
    this.processes.push(process);
    this.owner = process;
    this.observeWorkers();
  }

  /** What it had sent may still arrive, even after its successor has started. It hears no more replies. */
  crash(process) {
    const survives = (sent) => sent.process !== process || this.dice.chance(0.5);
    process.crashed = true;
    this.heldCalls = this.heldCalls.filter(survives);
    this.outbox = this.outbox.filter(survives);
    this.processes = this.processes.filter((other) => other !== process);
  }

  /** Workers share their process's cache, so one can lose its unpinned runs in the middle of a batch. */
  fillCache({ memory }) {
    for (const cache of [memory.active, memory.finished]) cache.release({ bytes: Infinity, evict() {} });
  }

  async flush() {
    await this.stores.flush();
    this.owner = undefined;
    this.setAside = [];
    this.storedOffset = 0;
  }

  async deliver(process, end) {
    const size = 1 + this.dice.below(this.dice.pick([2, 20, 300]) * this.stride);
    const next = Math.min(end, process.cursor + size);
    const records = [];
    for await (const batch of this.log.read(0, process.cursor, next)) records.push(...batch.records);
    this.trace.push(`${process.id} gets ${process.cursor} to ${next}`);
    process.cursor = next;
    process.batches += 1;
    void process.worker.process({ records, next }).then(() => process.batches--);
  }

  tick(process) {
    const idleMs = this.strikes("everything idle") ? -DAY_MS : DAY_MS;
    process.sawIdleRuns ||= idleMs < 0;
    process.ticking = true;
    void process.worker.tick(idleMs).then(() => {
      process.ticking = false;
    });
  }

  send(process, outcome) {
    const logged = this.producer.outcomes.get(nameOf(outcome));
    assert(!(logged?.offset < process.readyAt), `${nameOf(outcome)} was decided again after a takeover`);
    this.outbox.push({ process, outcome });
  }

  async appendOutcome() {
    const index = this.dice.below(this.outbox.length);
    const { outcome } = this.outbox[index];
    if (!this.strikes("outcome appended twice")) this.outbox.splice(index, 1);
    const first = this.producer.outcomes.get(nameOf(outcome));
    if (first) assert.deepEqual(outcome, first.event, `${nameOf(outcome)} has two different outcomes`);
    this.note(outcome.type);
    await this.producer.append(outcome);
  }

  hold(process, name, perform) {
    return new Promise((resolve, reject) => {
      if (!process.crashed) this.heldCalls.push({ process, name, perform, resolve, reject });
    });
  }

  heldLog(process) {
    const { log } = this;
    const hold = (name, perform) => this.hold(process, name, perform);
    return Object.assign(Object.create(log), {
      decode: (...given) => hold("decode", () => log.decode(...given)),
      async *read(...given) {
        yield* await hold("reload from the log", async () => {
          const batches = [];
          for await (const batch of log.read(...given)) batches.push(batch);
          return batches;
        });
      },
    });
  }

  heldOwnership(process, ownership) {
    const held = (name, onReply) => (argument) =>
      this.hold(process, name, async () => {
        const reply = await ownership[name](argument);
        await onReply(reply, argument);
        return reply;
      });
    const { offset, snapshot, pending, setAside, trouble } = ownership;
    return {
      offset,
      snapshot,
      pending,
      setAside,
      trouble,
      noteTrouble: held("noteTrouble", (_, noted) => noted?.includes('"doing"') && this.note("wary")),
      stillSetAside: held("stillSetAside", () => {}),
      stubs: held("stubs", (stubs, runs) => {
        if (stubs.some((stub) => stub?.retired)) this.note("retired run reloaded");
        if (!process.sawIdleRuns && runs.some((run) => process.opened.has(run)))
          this.note("evicted run reloaded");
        for (const run of runs) process.opened.add(run);
      }),
      journal: held("journal", (records) => records.length > 0 && this.note("reload from the journal")),
      due: (before) => {
        this.unheld = ownership.due(before);
        return this.unheld;
      },
      retire: held("retire", () => {}),
      commit: held("commit", (_, change) => this.checkCommit(process, change)),
    };
  }

  async completeCall() {
    const [call] = this.heldCalls.splice(this.dice.below(this.heldCalls.length), 1);
    const { process, name } = call;
    const writes = ["commit", "retire", "noteTrouble"].includes(name);
    this.trace.push(`${process.id} calls`);
    this.note(name);
    try {
      if (this.strikes(writes ? "commit not applied" : "read failed")) throw new Injected();
      const reply = await call.perform();
      if (writes && this.strikes("commit reply lost")) throw new Injected();
      if (!process.crashed) call.resolve(reply);
    } catch (error) {
      if (error instanceof Fenced && process !== this.owner) this.note("fenced");
      else if (!(error instanceof Injected)) throw error;
      if (!process.crashed) call.reject(error);
    }
  }

  /** After every commit that the store applied. */
  async checkCommit(process, { ready, runs, handoffs }) {
    const { state } = this.stores;
    assert(process === this.owner, "a worker that had lost the partition committed");
    const { offset } = await state.locate(0, []);
    assert(offset >= this.storedOffset, `the offset went back from ${this.storedOffset} to ${offset}`);
    this.storedOffset = offset;
    assert(ready || !process.wasReady, "a worker that was ready hid its envelopes again");
    process.wasReady = ready;
    this.setAside = await state.quarantined(0);
    for (const it of this.setAside) this.poison.check(it);
    if (runs.some(({ fault }) => fault)) this.note(this.poison.kind);
    if (runs.length === 0 && handoffs.length > 0) this.note("envelopes written ahead");
    if (handoffs.some(({ remove }) => remove)) this.note("settled handoff left out");
    const offers = await offersIn(state);
    for (const { run } of this.setAside)
      assert(!offers.some((name) => name.startsWith(run)), `${run} is set aside, and still on offer`);
    const { readyAt, worker } = process;
    if (ready)
      checkOffers(offers, this.producer, { offset: worker.offset, readyAt, excused: this.poison.everAside });
  }

  /** Lets go of workers that have ended. One may fail only for a fault that was injected. */
  observeWorkers() {
    for (const process of this.processes) {
      const { state, stopped } = process.worker;
      if (state !== process.state) this.note(state);
      process.state = state;
      const isExpected = [Injected, Fenced, Poisoned].some((kind) => stopped.reason instanceof kind);
      if (state === "failed" && stopped.aborted && !isExpected) throw stopped.reason;
    }
    this.processes = this.processes.filter(({ worker }) => !worker.stopped.aborted);
  }
}
