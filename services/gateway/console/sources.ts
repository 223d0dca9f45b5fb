// What the console's routes read from. None of it touches the ledger until someone opens a page.

import { LRUCache } from "lru-cache";
import type { IndexProgress, Integrity } from "../../console/answers.js";
import { listQuarantine } from "../../engine/quarantine-list.js";
import type { LedgerIndex } from "../../indexer/ledger-index.js";
import { Background } from "../../io/background.js";
import { pause } from "../../io/waiting.js";
import { LedgerError } from "../../ledger/errors.js";
import { isUnderAny } from "../../ledger/names.js";
import type { Backend } from "../../storage/backend.js";
import type { SetAside } from "../../storage/quarantine.js";
import { ExperimentReports } from "./experiments.js";
import { Proofs } from "./proofs.js";
import { Published } from "./published.js";
import { Stories } from "./stories.js";

const MOST_SCOPES = 64;

/** The rest of a page needs no Redis, and is wanted most when that is down. */
const STORE_PATIENCE_MS = 1000;

/** Null if the state store does not answer in time. */
export function fromStore<Answer>(answer: Promise<Answer>): Promise<Answer | null> {
  const late = pause(STORE_PATIENCE_MS, undefined, { keepAlive: false }).then(() => null);
  return Promise.race([answer.catch(() => null), late]);
}

export class ConsoleSources {
  readonly stories: Stories;
  readonly published: Published;
  readonly proofs: Proofs;
  /** Made anew after a repair, since they may rest on forged text. */
  experiments: ExperimentReports;
  private readonly watch = new Background(() => this.checkAll());
  private readonly closing = new AbortController();

  /** Apart, so that no experiment tells of another token's runs. */
  private readonly scoped = new LRUCache<string, ConsoleSources>({
    max: MOST_SCOPES,
    dispose: (sources) => sources.close(),
  });

  /** With `runs`, its lists hold only the runs whose names have one of those prefixes. */
  constructor(
    readonly backend: Backend,
    readonly index: LedgerIndex,
    readonly runs?: string[],
  ) {
    const { log } = backend;
    const closed = this.closing.signal;
    this.experiments = new ExperimentReports(this);
    this.published = new Published(log);
    this.proofs = new Proofs({ log, published: this.published, closed }, () => {
      this.experiments = new ExperimentReports(this);
      // A gateway that may only read it leaves that to an operator, whom the repair's notice tells.
      void index.store.drop().catch(() => {});
    });
    this.stories = new Stories(backend, this.proofs);
  }

  /** What `read` finds in the index, and how far the index has got if it is behind. */
  fromIndex<Found>(read: () => Promise<Found>): Promise<[Found, IndexProgress]> {
    return this.index.nearly(async (lag) => [await read(), lag.done < lag.total ? lag : undefined]);
  }

  /** Every page asks, so the log is kept under watch for as long as one is open. */
  async integrity(): Promise<Integrity> {
    // What is already known is told during an outage too, which each view reports for itself.
    await this.watch.advance().catch(() => {});
    return this.proofs.integrity();
  }

  async setAside(): Promise<SetAside[] | null> {
    const all = await fromStore(listQuarantine(this.backend));
    return all?.filter(({ run }) => isUnderAny(this.runs, run)) ?? null;
  }

  of(runs: string[] | undefined): ConsoleSources {
    if (!runs) return this;
    const key = JSON.stringify(runs.toSorted());
    const sources = this.scoped.get(key) ?? new ConsoleSources(this.backend, this.index, runs);
    this.scoped.set(key, sources);
    return sources;
  }

  close(): void {
    this.scoped.clear();
    this.closing.abort(new LedgerError("closed", "the gateway is stopping"));
  }

  private async checkAll(): Promise<void> {
    const { backend, proofs, stories } = this;
    // Someone is waiting for the index, and hashing beside it would halve its speed.
    for (const partition of await backend.log.partitions())
      if (!this.index.isBuilding) await proofs.partition(partition).hashing.finish();
    // A run that cannot be read keeps its alarm.
    for (const run of [...proofs.misread]) await stories.read(run, () => {}).catch(() => {});
  }
}
