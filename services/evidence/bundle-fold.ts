// Reads a bundle's lines as the ledger read its records, to get back each leaf and to check what no leaf holds.

import { signatureOf } from "../engine/leaves.js";
import { WarrantIndex } from "../engine/warrant-index.js";
import { Control } from "../ledger/control.js";
import { ERASED_TYPE, UNREADABLE_TYPE } from "../ledger/file-fold.js";
import { foldRecord, warrantIn } from "../ledger/fold.js";
import { isObject, type JsonObject } from "../ledger/format/canonical.js";
import { isOutline } from "../ledger/format/hash.js";
import { eventLeaf, type Position, unreadableLeaf } from "../ledger/format/leaf.js";
import type { IdentityTally } from "../ledger/identity.js";
import { quote } from "../ledger/names.js";
import { type Readable, readEvent, readingUnder, readOutline } from "../ledger/reading.js";
import { Run } from "../ledger/run.js";

/** What is wrong with a line of `events.jsonl`. */
export class BadLine extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Line {
  number: number;
  value: unknown;
  offset: number;
}

/** One partition's lines, in order. */
export class BundleFold {
  readonly control = new Control();
  private readonly runs = new Map<string, Run>();
  private readonly outlines: { line: number; run: string; id: string }[] = [];
  readonly gaps: { line: number; offset: number; warrant: unknown }[] = [];
  private readonly warrants = new WarrantIndex();

  constructor(
    private readonly partition: number,
    private readonly onlyRun: string | undefined,
    private readonly identities: IdentityTally,
  ) {}

  /** `prove` gets the leaf before the line has any effect, and throws if it is not the signed one. */
  apply({ number, value, offset }: Line, prove: (leaf: string) => void): void {
    const bad = (message: string): BadLine => new BadLine(number, message);
    if (!isObject(value)) throw bad("The line is not a JSON object.");
    if (value.type === ERASED_TYPE && value.run === undefined) {
      if (value.partition !== this.partition || value.offset !== offset)
        throw bad("The gap is not at the place that it states.");
      prove(Buffer.from(String(value.leaf), "base64").toString("hex"));
      this.gaps.push({ line: number, offset, warrant: value.warrant });
      return;
    }
    const loggedAt = Date.parse(String(value.loggedAt));
    if (Number.isNaN(loggedAt)) throw bad('The field "loggedAt" is not a time.');
    const position = { offset, loggedAt };
    let seq: number | undefined;
    // A producer can log an event of that type too, but only with a run.
    if (value.type === UNREADABLE_TYPE && value.run === undefined) {
      prove(this.leafOfUnreadable(value, position));
    } else {
      const read = value.redacted === undefined ? readEvent(value, "log") : readOutline(value);
      const reading = readingUnder(this.control.format, read);
      if (!reading.event) throw bad(`The line is not an event: ${reading.problem}`);
      prove(eventLeaf(this.partition, position, reading.hash, signatureOf(reading.event)));
      seq = this.fold(reading, position, number);
    }
    if (value.seq !== seq) {
      throw bad(`The field "seq" was changed: the log gives ${seq ?? "this record none"}.`);
    }
  }

  /** A redaction or a warrant follows its target, so this is known only at the end. */
  finish(): void {
    for (const { line, offset, warrant } of this.gaps) {
      if (warrant === undefined || this.warrants.warrantFor(offset) !== warrant)
        throw new BadLine(line, "The record was erased, but the warrant that it names does not list it.");
    }
    for (const { line, run, id } of this.outlines) {
      if (!this.runs.get(run)?.entries.get(id)?.isRedacted()) {
        throw new BadLine(line, `The text of ${quote(id)} was removed, but no valid redaction names it.`);
      }
    }
  }

  private leafOfUnreadable({ key, digest, hash, signature }: JsonObject, position: Position): string {
    // Only an event that came before any policy is shown by its hash alone. Any later one could be hidden so.
    return hash !== undefined && !this.control.inForce
      ? eventLeaf(this.partition, position, String(hash), signature)
      : unreadableLeaf(this.partition, position, typeof key === "string" ? key : null, String(digest));
  }

  private fold(reading: Readable, position: Position, line: number): number | undefined {
    const step = foldRecord(this.control, { reading, ...position }, (id) => {
      if (id !== (this.onlyRun ?? id)) throw new BadLine(line, "The event is of another run.");
      const run = this.runs.get(id) ?? new Run(id, "drop-text");
      this.runs.set(id, run);
      return run;
    });
    if (step?.kind === "unreadable") throw new BadLine(line, "The event comes before any policy.");
    const warrant = warrantIn(step);
    if (warrant) this.warrants.note(warrant, position.offset);
    if (step?.kind !== "event") return undefined;
    const { event, applied, inForce } = step;
    this.identities.note(inForce.policy);
    if (isOutline(reading)) this.outlines.push({ line, run: event.run, id: event.id });
    return applied.status === "taken" ? applied.entry.seq : undefined;
  }
}
