import { randomUUID } from "node:crypto";
import { LedgerError } from "../../ledger/errors.js";
import type { HandoffStatus } from "../../ledger/handoffs.js";
import type { RawRecord } from "../log.js";
import type { SetAside } from "../quarantine.js";
import {
  type Change,
  Fenced,
  type HandoffChange,
  MOST_DUE,
  type RunChange,
  type ServiceName,
  type StoredOwnership,
  type Stub,
} from "../state.js";
import { Commands, discard } from "./commands.js";
import { packChunk, readJournal } from "./journal.js";
import { channelOf, type Keys, offerName, parseOfferName } from "./keys.js";
import type { RedisLink, Word } from "./link.js";
import type { ScriptName } from "./scripts.js";

const RETIRED_AT_ONCE = 1000;
/** So that retiring many runs of many handoffs does not hold up Redis in one script. */
const RETIRING_WORDS = 10_000;
const STUBS_AT_ONCE = 1000;
const STATUSES_AT_ONCE = 100;

/** From pairs of a stub's JSON and its run's last activity, either of which may be empty. */
export function parseStubs(service: ServiceName, pairs: string[]): (Stub | undefined)[] {
  return Array.from({ length: pairs.length / 2 }, (_, index) => {
    const spans = pairs[2 * index];
    return spans
      ? { spans: JSON.parse(spans), retired: service === "projector" && !pairs[2 * index + 1] }
      : undefined;
  });
}

export class RedisOwnership implements StoredOwnership {
  offset = 0;
  snapshot: string | undefined;
  readonly pending = new Map<string, number>();
  setAside: string[] = [];
  trouble: string | undefined;
  private readonly token = randomUUID();
  private version = 0;

  constructor(
    private readonly link: RedisLink,
    private readonly keys: Keys,
    private readonly service: ServiceName,
  ) {}

  async acquire(ledger: string): Promise<this> {
    const { keys, service } = this;
    const reply = await this.link.script<[string, string, string, string[], string[], string]>(
      "acquire",
      [keys.progress(service), keys.pending(service), keys.quarantine(service)],
      [this.token, ledger],
    );
    const [stored, offset, snapshot, pending = [], setAside = [], trouble] = reply ?? [];
    if (stored !== ledger) {
      throw new LedgerError(
        "halted",
        `Redis holds the state of ledger ${stored}, but the topic holds ledger ${ledger}: it was recreated, ` +
          `or two ledgers share this Redis. To go on with the new one, delete the keys ${keys.prefix}:*`,
      );
    }
    this.offset = Number(offset);
    this.snapshot = snapshot || undefined;
    this.setAside = setAside;
    this.trouble = trouble || undefined;
    for (let index = 0; index < pending.length; index += 2)
      this.pending.set(`${pending[index]}`, Number(pending[index + 1]));
    return this;
  }

  async noteTrouble(trouble = ""): Promise<void> {
    await this.fenced("trouble", [], [trouble]);
  }

  stillSetAside(): Promise<string[]> {
    return this.fenced("setAside", [this.keys.quarantine(this.service)], []);
  }

  async stubs(runs: string[]): Promise<(Stub | undefined)[]> {
    const { keys, service } = this;
    return parseStubs(
      service,
      await this.fenced<string[]>("stubs", [keys.stubs(service), keys.active], runs),
    );
  }

  async *allStubs(): AsyncGenerator<{ run: string; spansJson: string }[]> {
    const key = this.keys.stubs(this.service);
    let cursor = "0";
    do {
      const [next, pairs] = await this.link.use((client) =>
        client.hscan(key, cursor, "COUNT", STUBS_AT_ONCE),
      );
      // Only for its fence.
      await this.stubs([]);
      yield pairs.flatMap((run, index) => (index % 2 ? [] : { run, spansJson: pairs[index + 1] ?? "" }));
      cursor = next;
    } while (cursor !== "0");
  }

  async startOver(): Promise<void> {
    const { keys, service } = this;
    const commands = new Commands();
    commands.add("UNLINK", keys.stubs(service), keys.pending(service));
    commands.add("HDEL", keys.progress(service), "offset", "snapshot");
    commands.add("HSET", keys.progress(service), "stamp", this.nextStamp());
    await this.write(commands);
    Object.assign(this, { offset: 0, snapshot: undefined }).pending.clear();
  }

  async journal(run: string): Promise<RawRecord[]> {
    // The auditor takes nothing from the projector, and reads history from the log.
    return this.service === "projector" ? readJournal(this.link, this.keys, run) : [];
  }

  async commit({ offset, ready, snapshot, erased = [], runs, handoffs }: Change): Promise<void> {
    const commands = new Commands();
    const progress = this.keys.progress(this.service);
    if (erased.length > 0) await this.erase(commands, erased);
    this.writeRuns(commands, runs);
    for (const handoff of handoffs) this.writeHandoff(commands, handoff);
    for (const { run, fault } of runs) {
      if (!fault) continue;
      const { service, keys } = this;
      const since = new Date().toISOString();
      await this.quarantine(commands, { service, partition: keys.partition, run, since, ...fault });
    }
    const fields = snapshot === undefined ? [] : ["snapshot", snapshot, "stamp", this.nextStamp()];
    commands.add("HSET", progress, "offset", offset, "ready", Number(ready), ...fields);
    if (ready) this.wakeReaders(commands, handoffs);
    await this.write(commands);
  }

  /** A stale answer only costs a look at a run, so it needs no fence. */
  async due(before: number): Promise<[string, number][]> {
    const pairs = await this.link.use((client) =>
      client.zrangebyscore(this.keys.due, "-inf", before, "WITHSCORES", "LIMIT", 0, MOST_DUE),
    );
    return pairs.flatMap((run, index) => (index % 2 ? [] : [[run, Number(pairs[index + 1])]]));
  }

  async retire(before: number): Promise<string[]> {
    const { keys, service } = this;
    const count = service === "projector" ? RETIRED_AT_ONCE : 0;
    const runs = await this.fenced<string[]>("idle", [keys.active, keys.pending(service)], [before, count]);
    let commands = new Commands();
    for (let start = 0; start < runs.length; start += STATUSES_AT_ONCE) {
      const some = runs.slice(start, start + STATUSES_AT_ONCE);
      const statuses = await Promise.all(some.map((run) => this.statuses(run)));
      for (const [index, run] of some.entries()) {
        const settled = statuses[index]?.filter(([, { state }]) => state !== "offered") ?? [];
        commands.add("UNLINK", keys.journal(run));
        this.removeHandoffs(commands, run, settled);
        commands.add("ZREM", keys.active, run);
        if (commands.words < RETIRING_WORDS) continue;
        await this.write(commands);
        commands = new Commands();
      }
    }
    if (commands.words > 0) await this.write(commands);
    return runs;
  }

  /** Names what the next write leaves as the snapshot, so that a reader which has it is not sent it again. */
  private nextStamp(): string {
    return `${this.token}:${this.version + 1}`;
  }

  private async statuses(run: string): Promise<[offer: string, HandoffStatus][]> {
    const stored = await this.link.use((client) => client.hgetall(this.keys.statuses(run)));
    return Object.entries(stored).map(([offer, status]) => [offer, JSON.parse(status)]);
  }

  private removeHandoffs(commands: Commands, run: string, handoffs: [offer: string, HandoffStatus][]): void {
    const offers = handoffs.map(([offer]) => offer);
    const envelopes = offers.map((offer) => this.keys.envelopes + offer);
    commands.addMany(["UNLINK"], envelopes);
    commands.addMany(["HDEL", this.keys.statuses(run)], offers);
  }

  private withdraw(commands: Commands, offer: string, { to }: HandoffStatus): void {
    commands.add("ZREM", this.keys.inbox(to), offer);
    commands.add("HDEL", this.keys.offers, offer);
  }

  private async quarantine(commands: Commands, setAside: SetAside): Promise<void> {
    const { keys, service } = this;
    const { run } = setAside;
    if (service === "projector") {
      const handoffs = await this.statuses(run);
      for (const [offer, status] of handoffs)
        if (status.state === "offered") this.withdraw(commands, offer, status);
      this.removeHandoffs(commands, run, handoffs);
      commands.add("PUBLISH", channelOf(keys.prefix, { run }), keys.partition);
    }
    commands.add("HSET", keys.quarantine(service), run, JSON.stringify(setAside));
  }

  private async erase(commands: Commands, runs: string[]): Promise<void> {
    const { keys, service } = this;
    for (const key of [keys.stubs(service), keys.pending(service), keys.quarantine(service)])
      commands.addMany(["HDEL", key], runs);
    if (service !== "projector") return;
    commands.addMany(["HDEL", keys.sizes], runs);
    commands.addMany(["SREM", keys.approvals], runs);
    for (const key of [keys.active, keys.due]) commands.addMany(["ZREM", key], runs);
    const names = new Set(runs);
    // Work stays listed after its run has gone idle, when no status names it.
    const work = await this.link.use((client) => client.zrange(keys.work, 0, "-1"));
    commands.addMany(
      ["ZREM", keys.work],
      work.filter((offer) => names.has(parseOfferName(offer).run)),
    );
    const statuses = await Promise.all(runs.map((run) => this.statuses(run)));
    for (const [index, run] of runs.entries()) {
      const handoffs = statuses[index] ?? [];
      for (const [offer, status] of handoffs)
        if (status.state === "offered") this.withdraw(commands, offer, status);
      this.removeHandoffs(commands, run, handoffs);
      commands.add("UNLINK", keys.journal(run));
    }
  }

  private writeRuns(commands: Commands, runs: RunChange[]): void {
    const { keys, service } = this;
    const stubs = runs.flatMap(({ run, spans }) => [run, JSON.stringify(spans)]);
    const pending = runs.flatMap(({ run, pendingFrom }) =>
      pendingFrom === undefined ? [] : [run, pendingFrom],
    );
    const done = runs.flatMap(({ run, pendingFrom }) => (pendingFrom === undefined ? [run] : []));
    commands.addMany(["HSET", keys.stubs(service)], stubs);
    commands.addMany(["HSET", keys.pending(service)], pending);
    commands.addMany(["HDEL", keys.pending(service)], done);
    if (service !== "projector") return;
    const active = runs.flatMap(({ run, activeAt }) => (activeAt === undefined ? [] : [activeAt, run]));
    const retired = runs.flatMap(({ run, activeAt }) => (activeAt === undefined ? [run] : []));
    const sizes = runs.flatMap(({ run, size }) => (size ? [run, `${size.events} ${size.bytes}`] : []));
    commands.addMany(["ZADD", keys.active], active);
    commands.addMany(["ZREM", keys.active], retired);
    commands.addMany(["HSET", keys.sizes], sizes);
    const due = runs.flatMap(({ run, dueAt }) => (dueAt === undefined ? [] : [dueAt, run]));
    const untimed = runs.flatMap(({ run, dueAt }) => (dueAt === undefined ? [run] : []));
    commands.addMany(["ZADD", keys.due], due);
    commands.addMany(["ZREM", keys.due], untimed);
    const asking = (is: boolean): string[] => runs.flatMap((it) => (it.awaitsApproval === is ? it.run : []));
    commands.addMany(["SADD", keys.approvals], asking(true));
    commands.addMany(["SREM", keys.approvals], asking(false));
    for (const { run, journal } of runs) {
      if (journal === "drop") commands.add("UNLINK", keys.journal(run));
      else if (journal[0]) commands.add("HSET", keys.journal(run), journal[0].offset, packChunk(journal));
    }
  }

  private writeHandoff(
    commands: Commands,
    { run, handoff, status, envelope, requestedAt, isOpen, remove }: HandoffChange,
  ): void {
    const { keys } = this;
    const offer = offerName(run, handoff);
    if (envelope === "drop") commands.add("UNLINK", keys.envelope(run, handoff));
    else if (envelope) commands.add("SET", keys.envelope(run, handoff), envelope);
    if (isOpen) commands.add("ZADD", keys.work, requestedAt, offer);
    else commands.add("ZREM", keys.work, offer);
    if (remove) this.removeHandoffs(commands, run, [[offer, status]]);
    else commands.add("HSET", keys.statuses(run), offer, JSON.stringify(status));
    if (status.state === "offered") {
      // Backdated, so that a broker whose clock is ahead of Redis's does not make the offer look leased.
      commands.add("ZADD", keys.inbox(status.to), "NX", Math.floor(requestedAt / 2), offer);
      commands.add("HSETNX", keys.offers, offer, 0);
    } else {
      this.withdraw(commands, offer, status);
    }
  }

  private wakeReaders(commands: Commands, handoffs: HandoffChange[]): void {
    const channels = handoffs.flatMap(({ run, handoff, status }) => [
      channelOf(this.keys.prefix, { run }),
      channelOf(this.keys.prefix, { run, handoff }),
      ...(status.state === "offered" ? [channelOf(this.keys.prefix, { inbox: status.to })] : []),
    ]);
    for (const channel of new Set(channels)) commands.add("PUBLISH", channel, this.keys.partition);
  }

  private async write(commands: Commands): Promise<void> {
    const packed = commands.pack();
    await this.fenced("commit", [], [this.version + 1, ...packed]);
    discard(packed);
    this.version += 1;
  }

  private async fenced<Reply>(script: ScriptName, keys: string[], words: Word[]): Promise<Reply> {
    const fence: Word[] = [this.token, this.version];
    const reply = await this.link.script<Reply>(
      script,
      [this.keys.progress(this.service), ...keys],
      fence.concat(words),
    );
    if (reply === null) throw new Fenced();
    return reply;
  }
}
