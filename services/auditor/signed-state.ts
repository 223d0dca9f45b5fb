// The auditor's stored state, under its signature.
//
// Whoever can write to the state store could move the offset, swap a policy, drop a pending run, or cut a ban out of
// a run's stub. The auditor would then sign records that it never judged, or judged wrongly. So each commit is signed
// over all four, and anything else is dropped for a fresh reading of the log.
import { createHmac } from "node:crypto";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { sha256Hex } from "../ledger/format/canonical.js";
import type { Signer } from "../ledger/format/signature.js";
import type { Change, Ownership, StoredOwnership, Stub } from "../storage/state.js";

/** It is the snapshot's last field, so that release 1 can still read that. */
const TAG = /,"tag":"([0-9a-f]{64})"}$/;
const PRINT_DIGITS = 12;
const PRINTS = 16 ** PRINT_DIGITS;

/** One keyed fingerprint for each run, and their sum. Nobody without the key can aim at either. */
class Fingerprints {
  sum = 0;
  /** Numbers, since there is an entry for every run of the partition. */
  private readonly byRun = new Map<number, number>();

  constructor(private readonly secret: string) {}

  holds(run: string, value: string | undefined): boolean {
    const name = this.printOf(run);
    return this.byRun.get(name) === (value === undefined ? undefined : this.printOf(`${name} ${value}`));
  }

  set(run: string, value: string | undefined): void {
    if (value === undefined && this.byRun.size === 0) return;
    const name = this.printOf(run);
    const print = value === undefined ? 0 : this.printOf(`${name} ${value}`);
    this.sum = (this.sum + PRINTS - (this.byRun.get(name) ?? 0) + print) % PRINTS;
    if (value === undefined) this.byRun.delete(name);
    else this.byRun.set(name, print);
  }

  private printOf(text: string): number {
    return Number.parseInt(sha256Hex(this.secret + text).slice(0, PRINT_DIGITS), 16);
  }
}

class SignedState implements Ownership {
  private readonly stubPrints: Fingerprints;
  private readonly pendingPrints: Fingerprints;
  offset = 0;
  snapshot: string | undefined;

  constructor(
    private readonly stored: StoredOwnership,
    private readonly secret: string,
  ) {
    this.stubPrints = new Fingerprints(sha256Hex(`${secret} stubs`));
    this.pendingPrints = new Fingerprints(sha256Hex(`${secret} pending`));
  }

  /** Whether what is stored is what this key last left there, or once did. */
  async load(): Promise<boolean> {
    const { offset, snapshot = "", pending } = this.stored;
    for await (const stubs of this.stored.allStubs()) {
      for (const { run, spansJson } of stubs) this.stubPrints.set(run, spansJson);
      await yieldToOthers();
    }
    for (const [run, from] of pending) this.pendingPrints.set(run, `${from}`);
    if (snapshot === "") return offset === 0 && this.stubPrints.sum === 0 && pending.size === 0;
    this.offset = offset;
    this.snapshot = snapshot.replace(TAG, "}");
    return TAG.exec(snapshot)?.[1] === this.tag(offset, this.snapshot);
  }

  async due(): Promise<[]> {
    return [];
  }

  get pending(): Map<string, number> {
    return this.stored.pending;
  }

  /** A run that is set aside is reported, and is judged from its signed offset once it is released. */
  get setAside(): string[] {
    return this.stored.setAside;
  }

  get trouble(): string | undefined {
    return this.stored.trouble;
  }

  noteTrouble(trouble: string | undefined): Promise<void> {
    return this.stored.noteTrouble(trouble);
  }

  stillSetAside(): Promise<string[]> {
    return this.stored.stillSetAside();
  }

  retire(before: number): Promise<string[]> {
    return this.stored.retire(before);
  }

  /** History comes from the log alone. */
  async journal(): Promise<[]> {
    return [];
  }

  async stubs(runs: string[]): Promise<(Stub | undefined)[]> {
    const stubs = await this.stored.stubs(runs);
    if (runs.every((run, at) => this.stubPrints.holds(run, JSON.stringify(stubs[at]?.spans)))) return stubs;
    throw new Error("a run's stored stub is not the one that the auditor signed");
  }

  commit(change: Change): Promise<void> {
    for (const run of change.erased ?? []) {
      this.stubPrints.set(run, undefined);
      this.pendingPrints.set(run, undefined);
    }
    for (const { run, spans, pendingFrom } of change.runs) {
      this.stubPrints.set(run, JSON.stringify(spans));
      this.pendingPrints.set(run, pendingFrom?.toString());
    }
    this.snapshot = change.snapshot ?? this.snapshot;
    const snapshot =
      this.snapshot && `${this.snapshot.slice(0, -1)},"tag":"${this.tag(change.offset, this.snapshot)}"}`;
    return this.stored.commit({ ...change, snapshot });
  }

  private tag(offset: number, snapshot: string): string {
    const sums = `${this.stubPrints.sum} ${this.pendingPrints.sum}`;
    return createHmac("sha256", this.secret).update(`${offset} ${sums} ${snapshot}`).digest("hex");
  }
}

/** Only its holder checks the signature, so that is an HMAC under a secret derived from the key. */
export async function resumeSigned(
  stored: StoredOwnership,
  { signer, origin }: { signer: Signer; origin: string },
  onDistrust: () => void,
): Promise<Ownership> {
  const key = signer.privateKey.export({ type: "pkcs8", format: "der" });
  const secret = createHmac("sha256", key).update(`auditor state ${origin}`).digest("hex");
  const state = new SignedState(stored, secret);
  if (await state.load()) return state;
  onDistrust();
  await stored.startOver();
  return new SignedState(stored, secret);
}
