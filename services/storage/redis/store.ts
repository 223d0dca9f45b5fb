import { pause } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
import type { Access, Logger } from "../backend.js";
import type { Claim, HandoffAddress, Ownership, ServiceName, StateStore, Topic } from "../state.js";
import { channelOf, Keys, offerName, parseOfferName } from "./keys.js";
import type { RedisLink } from "./link.js";
import { parseStubs, RedisOwnership } from "./ownership.js";

/** Eviction could drop an envelope and keep the offset that says it is there. */
export async function checkRedis(link: RedisLink, access: Access, logger: Logger): Promise<void> {
  await link.use((client) => client.ping());
  if (access !== "serve") return;
  const reports = await link.use((client) =>
    Promise.all(("nodes" in client ? client.nodes("master") : [client]).map((node) => node.info("memory"))),
  );
  for (const report of reports) {
    const policy = /maxmemory_policy:(\S+)/.exec(report)?.[1];
    if (policy === undefined)
      logger.warn({}, "Redis does not show its maxmemory-policy; it must be noeviction");
    else if (policy !== "noeviction") {
      throw new LedgerError(
        "invalid-setting",
        `Redis at ${link.address} has maxmemory-policy ${policy} and needs noeviction`,
      );
    }
  }
}

/**
 * A service of release 1 needs two seconds to find that it has lost its partitions, and then leaves its group at once.
 * One that first met the new format in the log would hold them for many more.
 */
const LEAVING_MS = 3000;

interface LedgerIdentity {
  ledger: string;
  /** Asked at every acquisition, since a flush removes the mark that shuts release 1 out. */
  isLockedOut(): Promise<boolean>;
}

export class RedisStore implements StateStore {
  private readonly ledger: string;

  constructor(
    private readonly link: RedisLink,
    private readonly prefix: string,
    private readonly identity: LedgerIdentity,
  ) {
    this.ledger = identity.ledger;
  }

  async acquire(service: ServiceName, partition: number): Promise<Ownership> {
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

  async locate(partition: number, runs: string[]): ReturnType<StateStore["locate"]> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.stubs("projector"), keys.active];
    const reply = await this.link.script<string[]>("locate", names, [this.ledger, ...runs]);
    const [offset = 0, snapshot, ...pairs] = reply ?? [];
    return { offset: Number(offset), snapshot: snapshot || undefined, stubs: parseStubs("projector", pairs) };
  }

  async handoff(
    { partition, run, handoff }: HandoffAddress,
    statusOnly = false,
  ): ReturnType<StateStore["handoff"]> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.statuses(run)];
    if (!statusOnly) names.push(keys.envelope(run, handoff));
    const reply = await this.link.script<[string, string]>("handoff", names, [
      this.ledger,
      offerName(run, handoff),
    ]);
    return reply ? { status: JSON.parse(reply[0]), envelope: reply[1] || undefined } : undefined;
  }

  async claim(partition: number, inbox: string, leaseMs: number): Promise<Claim | undefined> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.inbox(inbox), keys.offers];
    const reply = await this.link.script<[string, number, string]>("claim", names, [
      this.ledger,
      leaseMs,
      keys.envelopes,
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

  async offers(partition: number, inbox: string): Promise<HandoffAddress[]> {
    const keys = this.keys(partition);
    const names = [keys.progress("projector"), keys.inbox(inbox)];
    const reply = await this.link.script<string[]>("offers", names, [this.ledger]);
    return (reply ?? []).map((offer) => ({ partition, ...parseOfferName(offer) }));
  }

  offerCount(partition: number): Promise<number> {
    return this.link.use((client) => client.hlen(this.keys(partition).offers));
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
