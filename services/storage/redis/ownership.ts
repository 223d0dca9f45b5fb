import { randomUUID } from "node:crypto";
import { LedgerError } from "../../ledger/errors.js";
import type { HandoffStatus } from "../../ledger/handoffs.js";
import type { RawRecord } from "../log.js";
import {
  type Change,
  Fenced,
  type HandoffChange,
  type Ownership,
  type RunChange,
  type ServiceName,
  type Stub,
} from "../state.js";
import { packChunk, unpackChunks } from "./journal.js";
import { channelOf, type Keys, offerName } from "./keys.js";
import type { RedisLink, Word } from "./link.js";
import type { ScriptName } from "./scripts.js";

const RETIRED_AT_ONCE = 1000;
/** Lua cannot unpack 8,000 words. */
const WORDS_AT_ONCE = 2000;

/** The words of a commit script. */
class Commands {
  readonly words: Word[] = [];

  add(...command: Word[]): void {
    this.words.push(command.length, ...command);
  }

  /** As few commands as can take all of `rest`. */
  addMany(name: string, key: string, rest: Word[]): void {
    for (let start = 0; start < rest.length; start += WORDS_AT_ONCE) {
      this.add(name, key, ...rest.slice(start, start + WORDS_AT_ONCE));
    }
  }
}

/** From pairs of a stub's JSON and its run's last activity, either of which may be empty. */
export function parseStubs(service: ServiceName, pairs: string[]): (Stub | undefined)[] {
  return Array.from({ length: pairs.length / 2 }, (_, index) => {
    const spans = pairs[2 * index];
    return spans
      ? { spans: JSON.parse(spans), retired: service === "projector" && !pairs[2 * index + 1] }
      : undefined;
  });
}

export class RedisOwnership implements Ownership {
  offset = 0;
  snapshot: string | undefined;
  readonly pending = new Map<string, number>();
  private readonly token = randomUUID();
  private version = 0;

  constructor(
    private readonly link: RedisLink,
    private readonly keys: Keys,
    private readonly service: ServiceName,
  ) {}

  async acquire(ledger: string): Promise<this> {
    const { keys, service } = this;
    const reply = await this.link.script<[string, string, string, string[]]>(
      "acquire",
      [keys.progress(service), keys.pending(service)],
      [this.token, ledger],
    );
    const [stored, offset, snapshot, pending = []] = reply ?? [];
    if (stored !== ledger) {
      throw new LedgerError(
        "halted",
        `Redis holds the state of ledger ${stored}, but the topic holds ledger ${ledger}: it was recreated, ` +
          `or two ledgers share this Redis. To go on with the new one, delete the keys ${keys.prefix}:*`,
      );
    }
    this.offset = Number(offset);
    this.snapshot = snapshot || undefined;
    for (let index = 0; index < pending.length; index += 2)
      this.pending.set(`${pending[index]}`, Number(pending[index + 1]));
    return this;
  }

  async stubs(runs: string[]): Promise<(Stub | undefined)[]> {
    const { keys, service } = this;
    return parseStubs(
      service,
      await this.fenced<string[]>("stubs", [keys.stubs(service), keys.active], runs),
    );
  }

  async journal(run: string): Promise<RawRecord[]> {
    // The auditor takes nothing from the projector, and reads history from the log.
    if (this.service !== "projector") return [];
    return unpackChunks(run, await this.link.use((client) => client.hvalsBuffer(this.keys.journal(run))));
  }

  commit({ offset, ready, snapshot, runs, handoffs }: Change): Promise<void> {
    const commands = new Commands();
    const progress = this.keys.progress(this.service);
    this.writeRuns(commands, runs);
    for (const handoff of handoffs) this.writeHandoff(commands, handoff);
    const fields = snapshot === undefined ? [] : ["snapshot", snapshot];
    commands.add("HSET", progress, "offset", offset, "ready", Number(ready), ...fields);
    if (ready) this.wakeReaders(commands, handoffs);
    return this.write(commands);
  }

  async retire(before: number): Promise<string[]> {
    const { keys, service } = this;
    const count = service === "projector" ? RETIRED_AT_ONCE : 0;
    const runs = await this.fenced<string[]>("idle", [keys.active, keys.pending(service)], [before, count]);
    if (runs.length === 0) return runs;
    const statuses = await this.link.use((client) =>
      Promise.all(runs.map((run) => client.hgetall(keys.statuses(run)))),
    );
    const commands = new Commands();
    for (const [index, run] of runs.entries()) {
      const settled = Object.entries(statuses[index] ?? {})
        .filter(([, status]) => (JSON.parse(status) as HandoffStatus).state !== "offered")
        .map(([name]) => name);
      commands.add("UNLINK", keys.journal(run));
      for (const name of settled) commands.add("UNLINK", keys.envelopes + name);
      commands.addMany("HDEL", keys.statuses(run), settled);
    }
    commands.addMany("ZREM", keys.active, runs);
    await this.write(commands);
    return runs;
  }

  private writeRuns(commands: Commands, runs: RunChange[]): void {
    const { keys, service } = this;
    const stubs = runs.flatMap(({ run, spans }) => [run, JSON.stringify(spans)]);
    const pending = runs.flatMap(({ run, pendingFrom }) =>
      pendingFrom === undefined ? [] : [run, pendingFrom],
    );
    const done = runs.flatMap(({ run, pendingFrom }) => (pendingFrom === undefined ? [run] : []));
    commands.addMany("HSET", keys.stubs(service), stubs);
    commands.addMany("HSET", keys.pending(service), pending);
    commands.addMany("HDEL", keys.pending(service), done);
    if (service !== "projector") return;
    const activity = runs.flatMap(({ run, activeAt }) => [activeAt, run]);
    commands.addMany("ZADD", keys.active, activity);
    for (const { run, journal } of runs) {
      if (journal === "drop") commands.add("UNLINK", keys.journal(run));
      else if (journal[0]) commands.add("HSET", keys.journal(run), journal[0].offset, packChunk(journal));
    }
  }

  private writeHandoff(
    commands: Commands,
    { run, handoff, status, envelope, requestedAt }: HandoffChange,
  ): void {
    const { keys } = this;
    const offer = offerName(run, handoff);
    if (envelope !== undefined) commands.add("SET", keys.envelope(run, handoff), envelope);
    commands.add("HSET", keys.statuses(run), offer, JSON.stringify(status));
    if (status.state === "offered") {
      // Backdated, so that a broker whose clock is ahead of Redis's does not make the offer look leased.
      commands.add("ZADD", keys.inbox(status.to), "NX", Math.floor(requestedAt / 2), offer);
      commands.add("HSETNX", keys.offers, offer, 0);
    } else {
      commands.add("ZREM", keys.inbox(status.to), offer);
      commands.add("HDEL", keys.offers, offer);
    }
  }

  private wakeReaders(commands: Commands, handoffs: HandoffChange[]): void {
    const channels = handoffs.flatMap(({ run, status }) => [
      channelOf(this.keys.prefix, { run }),
      ...(status.state === "offered" ? [channelOf(this.keys.prefix, { inbox: status.to })] : []),
    ]);
    for (const channel of new Set(channels)) commands.add("PUBLISH", channel, this.keys.partition);
  }

  private async write({ words }: Commands): Promise<void> {
    await this.fenced("commit", [], [(this.version + 1) as Word].concat(words));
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
