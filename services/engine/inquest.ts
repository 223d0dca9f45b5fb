// Finds the run that keeps killing a partition's worker, and blames no other.
//
// A thrown error shows whose it is. A process that dies shows nothing, so each start is counted in the store until the
// worker is ready. After one that never got so far, the next worker is wary: it notes each piece of work in the store
// before it does it, and takes the note back afterwards. The process does one such piece at a time, and nothing else
// meanwhile. So a note that is left behind says where it died. A `kill -9` leaves one too, but at a place of chance:
// it takes three deaths at the same place, with no success between them, to set a run aside.
import { randomUUID } from "node:crypto";
import { LedgerError } from "../ledger/errors.js";
import { quote } from "../ledger/names.js";
import type { Fault, Stage } from "../storage/quarantine.js";
import type { Ownership } from "../storage/state.js";
import { type Gauge, HEAP } from "./memory.js";
import type { OpenRun } from "./open-run.js";

const STRIKES = 3;

/** Work on one run that does not yield, and the offsets that it covers. */
export interface Piece {
  run: string;
  stage: Stage;
  first: number;
  last: number;
  /** Memory is short and this run took the most. It then runs out at another place each time. */
  swollen?: boolean;
}

interface Charge extends Piece {
  strikes: number;
  /** Absent if the process died. */
  error?: string | undefined;
}

interface Trouble {
  starts: number;
  charges: Charge[];
  doing?: Piece & { host: string };
}

/** What all the workers of a process share, whatever their service or partition. */
export class Host {
  readonly id = randomUUID();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(readonly gauge: Gauge = HEAP) {}

  alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }
}

export const THIS_PROCESS = new Host();

/** An error that work on one run threw. Unlike its cause, it quotes no event and may be logged. */
export class RunFailure extends Error {
  constructor(
    readonly piece: Piece,
    override readonly cause: unknown,
  ) {
    super(`work on run ${quote(piece.run)} failed: ${placeOfError(cause)}`);
  }
}

/** Whether the error says something of the servers, the settings or the whole ledger, and nothing of a run. */
export function isNoRunsFault(error: unknown): boolean {
  if (!(error instanceof LedgerError)) return false;
  return error.retryable || ["halted", "closed", "invalid-setting"].includes(error.code);
}

/** Nothing for work that setting a run aside would not spare. */
export function pieceOf(
  open: OpenRun | undefined,
  stage: Stage,
  first: number,
  last = first,
): Piece | undefined {
  return open && !open.isAside ? { run: open.id, stage, first, last } : undefined;
}

export function failureOf(piece: Piece | undefined, error: unknown): unknown {
  return piece && !isNoRunsFault(error) ? new RunFailure(piece, error) : error;
}

/** Does the work, and lays what it throws to the piece's run. */
export function blamed<Result>(piece: Piece | undefined, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw failureOf(piece, error);
  }
}

/** Its kind and place. The message is left out, since it may quote an event. */
export function placeOfError(error: unknown): string {
  if (!(error instanceof Error)) return "an error";
  const frames =
    error.stack
      ?.split(error.message || "\n")
      .slice(1)
      .join("") ?? "";
  const place = /^ +at .*?([\w.-]+:\d+):\d+\)?$/m.exec(frames)?.[1];
  return place ? `${error.name} at ${place}` : error.name;
}

const overlap = (a: Piece, b: Piece): boolean =>
  a.stage === b.stage && a.first <= b.last && b.first <= a.last;

export class Inquest {
  private trouble: Trouble;
  private isOpen = false;
  /** By run, how much memory its pieces have left in use. */
  private readonly growth = new Map<string, number>();
  private largest: string | undefined;

  constructor(
    private readonly store: Pick<Ownership, "trouble" | "noteTrouble">,
    private readonly host: Host,
  ) {
    const { starts, charges, doing }: Trouble = JSON.parse(store.trouble ?? '{"starts":0,"charges":[]}');
    this.trouble = { starts: starts + 1, charges };
    // A process that finds its own note has not died: it only failed to take the note back.
    if (doing && doing.host !== host.id) this.strike(doing);
  }

  get wary(): boolean {
    return this.trouble.starts > 1;
  }

  /** The runs that are to be set aside. */
  get verdicts(): Map<string, Fault> {
    const proven = this.trouble.charges.filter(({ strikes }) => strikes >= STRIKES);
    return new Map(
      proven.map(({ run, stage, last, error }) => [
        run,
        { cause: error ? "error" : "crash", stage, offset: last, error },
      ]),
    );
  }

  /** Before any work. */
  async begin(): Promise<void> {
    this.isOpen = true;
    await this.save();
  }

  /** Does the work, and if it is wary leaves a note for as long as that takes. */
  async attempt<Result>(piece: Piece | undefined, work: () => Result): Promise<Result> {
    if (!this.wary || !piece) return work();
    return this.host.alone(async () => {
      await this.save({ ...this.suspect(piece), host: this.host.id });
      try {
        const before = this.host.gauge.used();
        const result = work();
        this.passed(piece, this.host.gauge.used() - before);
        return result;
      } finally {
        await this.save();
      }
    });
  }

  /** If the store cannot be told, the next worker meets the error again. */
  async charge({ piece, cause }: RunFailure): Promise<void> {
    this.strike(piece, placeOfError(cause));
    await this.host.alone(() => this.save()).catch(() => {});
  }

  /** Once they are set aside, so that a run which is tried again starts afresh. */
  async dropVerdicts(): Promise<void> {
    this.trouble.charges = this.trouble.charges.filter(({ strikes }) => strikes < STRIKES);
    await this.host.alone(() => this.save());
  }

  /** The worker is ready, so it has got past whatever stopped the others. */
  async close(): Promise<void> {
    if (!this.isOpen) return;
    const { wary } = this;
    this.isOpen = false;
    this.trouble = { starts: 0, charges: [] };
    this.growth.clear();
    await (wary ? this.host.alone(() => this.save()) : this.save());
  }

  /** The worker was stopped before it was ready, which is no cause to be wary. */
  async adjourn(): Promise<void> {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.trouble.starts -= 1;
    await this.host.alone(() => this.save());
  }

  private save(doing?: Trouble["doing"]): Promise<void> {
    const { starts, charges } = this.trouble;
    const isCalm = starts === 0 && charges.length === 0 && !doing;
    return this.store.noteTrouble(isCalm ? undefined : JSON.stringify({ starts, charges, doing }));
  }

  /** When memory is short, the run that fills it is to blame, and not the one that asks for the last byte. */
  private suspect(piece: Piece): Piece {
    const { largest, host } = this;
    if (largest === undefined || !host.gauge.isShortFor(this.growth.get(largest) ?? 0)) return piece;
    return largest === piece.run
      ? { ...piece, swollen: true }
      : { ...piece, run: largest, stage: "fold", swollen: true };
  }

  private passed({ run, stage, first, last }: Piece, grown: number): void {
    const growth = (this.growth.get(run) ?? 0) + grown;
    this.growth.set(run, growth);
    if (this.largest === undefined || growth > (this.growth.get(this.largest) ?? 0)) this.largest = run;
    const isDisproved = (it: Charge): boolean =>
      it.run === run && it.stage === stage && !it.swollen && first <= it.last && it.last <= last;
    this.trouble.charges = this.trouble.charges.filter((it) => !isDisproved(it));
  }

  private strike({ run, stage, first, last, swollen = false }: Piece, error?: string): void {
    const { charges } = this.trouble;
    const charge: Charge = { run, stage, first, last, swollen, strikes: 1, error };
    const earlier = charges.find((it) => it.run === run);
    if (earlier && (swollen || earlier.swollen || overlap(earlier, charge)))
      charge.strikes += earlier.strikes;
    this.trouble.charges = [...charges.filter((it) => it !== earlier), charge];
  }
}
