import { pause } from "../../io/waiting.js";
import type { RunSize } from "../../ledger/run-size.js";
import type { RawRecord } from "../log.js";
import { quarantinedError, SERVICE_NAMES, type SetAside } from "../quarantine.js";
import type { Snapshots } from "../snapshots.js";
import type {
  Claim,
  HandoffAddress,
  Requested,
  ServiceName,
  StateStore,
  StoredOwnership,
  Topic,
} from "../state.js";
import { readJournal } from "./journal.js";
import { channelOf, encodeName, Keys, offerName, parseOfferName } from "./keys.js";
import type { RedisLink } from "./link.js";
import { parseStubs, RedisOwnership } from "./ownership.js";

/**
 * A service of release 1 needs two seconds to find that it has lost its partitions, and then leaves its group at once.
 * One that first met the new format in the log would hold them for many more.
 */
const LEAVING_MS = 3000;

/** A managed Redis may allow a request fewer than 4,000 arguments. */
const RUNS_AT_ONCE = 2000;

/** At least one, though it be empty. */
function portions(runs: string[]): string[][] {
  const count = Math.max(1, Math.ceil(runs.length / RUNS_AT_ONCE));
  return Array.from({ length: count }, (_, at) => runs.slice(at * RUNS_AT_ONCE, (at + 1) * RUNS_AT_ONCE));
}

interface LedgerIdentity {
  ledger: string;
  /** Asked at every acquisition, since a flush removes the mark that shuts release 1 out. */
  isLockedOut(): Promise<boolean>;
}

export class RedisStore implements StateStore {
  private readonly ledger: string;
  /** By partition, the projector's as last seen. */
  private readonly snapshots = new Map<number, { stamp: string; snapshot: string }>();

  constructor(
    private readonly link: RedisLink,
    private readonly prefix: string,
    private readonly identity: LedgerIdentity,
  ) {
    this.ledger = identity.ledger;
  }

  async acquire(service: ServiceName, partition: number): Promise<StoredOwnership> {
    if (await this.identity.isLockedOut()) await this.mark(service, partition);
    return new RedisOwnership(this.link, this.keys(partition), service).acquire(this.ledger);
  }

  /** Release 1 then takes this state for another ledger's: its services halt, and its readers use none of it. */
  async lockOutRelease1(partitions: number): Promise<void> {
    const marks = Array.from({ length: partitions }, (_, partition) =>
      Promise.all([this.mark("projector", partition), this.mark("auditor", partition)]),
    );
    if ((await Promise.all(marks)).flat().includes(true)) await pause(LEAVING_MS);
  }

  async offsetOf(service: ServiceName, partition: number): Promise<number | undefined> {
    const progress = this.keys(partition).progress(service);
    const [ledger, offset] = await this.link.use((client) => client.hmget(progress, "ledger", "offset"));
    return ledger?.startsWith(this.ledger) ? Number(offset ?? 0) : undefined;
  }

  async locate(partition: number, runs: string[]): ReturnType<StateStore["locate"]> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.stubs("projector"), keys.active];
    const known = this.snapshots.get(partition) ?? { stamp: "", snapshot: "" };
    const ask = (some: string[]) =>
      this.link.script<string[]>("locate", names, [this.ledger, known.stamp, ...some]);
    const replies = await Promise.all(portions(runs).map(ask));
    // Stubs only grow, so each reply holds all before the earliest offset. One from a flushed store holds nothing.
    if (replies.includes(null)) return { offset: 0, snapshot: undefined, stubs: [] };
    const [offset = 0, sent = "", stamp = ""] =
      replies.toSorted((a, b) => Number(a?.[0]) - Number(b?.[0]))[0] ?? [];
    const snapshot = stamp && stamp === known.stamp ? known.snapshot : sent;
    this.snapshots.set(partition, { stamp, snapshot });
    const pairs = replies.flatMap((reply) => reply?.slice(3) ?? []);
    return { offset: Number(offset), snapshot: snapshot || undefined, stubs: parseStubs("projector", pairs) };
  }

  journal(partition: number, run: string, from: number, to: number): Promise<RawRecord[]> {
    return readJournal(this.link, this.keys(partition), run, [from, to]);
  }

  async openRuns(partition: number): ReturnType<Snapshots["openRuns"]> {
    const keys = this.keys(partition);
    const { due, approvals, offers, work } = keys;
    const names = [keys.progress("projector"), keys.pending("projector"), due, approvals, offers, work];
    const reply = await this.link.script<[string, ...string[][]]>("openRuns", names, [this.ledger]);
    const [offset = 0, ...lists] = reply ?? [];
    const withHandoffs = lists.splice(3).flatMap((list) => list.map((name) => parseOfferName(name).run));
    return { offset: Number(offset), runs: new Set([...lists.flat(), ...withHandoffs]) };
  }

  async sizes(partition: number, runs: string[]): Promise<RunSize[]> {
    if (runs.length === 0) return [];
    const { sizes } = this.keys(partition);
    const stored = await this.link.use((client) =>
      Promise.all(portions(runs).map((some) => client.hmget(sizes, ...some))),
    );
    return stored.flat().map((size) => {
      const [events = 0, bytes = 0] = size?.split(" ").map(Number) ?? [];
      return { events, bytes };
    });
  }

  async quarantined(partition: number): Promise<SetAside[]> {
    const keys = this.keys(partition);
    const stored = await this.link.use((client) =>
      Promise.all(SERVICE_NAMES.map((service) => client.hvals(keys.quarantine(service)))),
    );
    return stored.flat().map((it) => JSON.parse(it));
  }

  async release({ service, partition, run }: Parameters<StateStore["release"]>[0]): Promise<void> {
    await this.link.use((client) => client.hdel(this.keys(partition).quarantine(service), run));
  }

  async handoff(
    { partition, run, handoff }: HandoffAddress,
    statusOnly = false,
  ): ReturnType<StateStore["handoff"]> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.statuses(run), keys.quarantine("projector")];
    if (!statusOnly) names.push(keys.envelope(run, handoff));
    const reply = await this.link.script<[string, string, string?]>("handoff", names, [
      this.ledger,
      offerName(run, handoff),
      run,
    ]);
    if (reply?.[2]) throw quarantinedError(JSON.parse(reply[2]));
    return reply ? { status: JSON.parse(reply[0]), envelope: reply[1] || undefined } : undefined;
  }

  async claim(partition: number, inbox: string, leaseMs: number, runs = [""]): Promise<Claim | undefined> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.inbox(inbox), keys.offers];
    const reply = await this.link.script<[string, number, string]>("claim", names, [
      this.ledger,
      leaseMs,
      keys.envelopes,
      ...runs.map(encodeName),
    ]);
    return reply
      ? { partition, inbox, ...parseOfferName(reply[0]), attempt: reply[1], envelope: reply[2] }
      : undefined;
  }

  async renew({ partition, inbox, run, handoff, attempt }: Claim, leaseMs: number): Promise<void> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.inbox(inbox), keys.offers];
    await this.link.script("renew", names, [offerName(run, handoff), attempt, leaseMs]);
  }

  async filled(partition: number, inboxes: string[]): Promise<string[]> {
    const keys = this.keys(partition);
    const words = [this.ledger, keys.inbox(""), inboxes.map(encodeName).join(" ")];
    const places = await this.link.script<number[]>(
      "filled",
      [keys.progress("projector"), keys.offers],
      words,
    );
    return (places ?? []).flatMap((place) => inboxes[place] ?? []);
  }

  async offers(partition: number, inbox: string): Promise<HandoffAddress[]> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.inbox(inbox)];
    const reply = await this.link.script<string[]>("offers", names, [this.ledger]);
    return (reply ?? []).map((offer) => ({ partition, ...parseOfferName(offer) }));
  }

  offerCount(partition: number): Promise<number> {
    return this.link.use((client) => client.hlen(this.keys(partition).offers));
  }

  awaitingApproval(partition: number): Promise<string[]> {
    return this.link.use((client) => client.smembers(this.keys(partition).approvals));
  }

  async openWork(partition: number): ReturnType<StateStore["openWork"]> {
    const { work } = this.keys(partition);
    const [count, [, oldest]] = await this.link.use((client) =>
      Promise.all([client.zcard(work), client.zrange(work, 0, "0", "WITHSCORES")]),
    );
    return { count, oldestAt: oldest === undefined ? undefined : Number(oldest) };
  }

  async oldestWork(partition: number, most?: number): Promise<Requested[]> {
    const last = `${most === undefined ? -1 : most - 1}`;
    const reply = await this.link.use((client) =>
      client.zrange(this.keys(partition).work, 0, last, "WITHSCORES"),
    );
    return reply.flatMap((offer, at) =>
      at % 2 === 0 ? { ...parseOfferName(offer), requestedAt: Number(reply[at + 1]) } : [],
    );
  }

  watch(topic: Topic, wake: (partition?: number) => void): Promise<() => void> {
    return this.link.subscribe(channelOf(this.prefix, topic), (hint) =>
      wake(hint ? Number(hint) : undefined),
    );
  }

  async close(): Promise<void> {
    this.link.close();
  }

  /** Whether it took the partition from an owner. */
  private async mark(service: ServiceName, partition: number): Promise<boolean> {
    return (await this.link.script("lockOut", [this.keys(partition).progress(service)], [this.ledger])) === 1;
  }

  private keys(partition: number): Keys {
    return new Keys(this.prefix, partition);
  }
}
