// The traces that wait in one partition, and when each is due. It is a fold over the stored records, with no clock.
import type { Span } from "../importers/formats/otel/spans.js";
import type { RawRecord } from "../storage/log.js";
import { type Header, partIn, spansIn } from "./pieces.js";

export interface Waits {
  /** After its latest spans, for a trace that has its root or is logged already. */
  quietMs: number;
  /** After a root's end. Other processes' exporters hold their spans for five seconds by default. */
  afterRootMs: number;
  /** After its latest spans, for a trace with no root. */
  rootlessMs: number;
  /** After its first spans, for any trace. */
  longestMs: number;
  /** How often the stored records are read. */
  pollMs: number;
  /** How long logged spans may stay in the store behind those of a trace that still waits. */
  sweepMs: number;
}

export const DEFAULT_WAITS: Waits = {
  quietMs: 3000,
  afterRootMs: 6000,
  rootlessMs: 600_000,
  longestMs: 12 * 3_600_000,
  pollMs: 400,
  sweepMs: 60_000,
};

/** Of a trace's JSON. A larger one is logged as far as it has come. */
export const MOST_TRACE_BYTES = 64 * 1024 * 1024;
/** A request that failed may have stored some records of a piece. Its exporter was told, and sends it anew. */
const INCOMPLETE_MS = 120_000;
/** What a piece takes in memory beside its bytes. */
const PIECE_BYTES = 1024;

interface Piece {
  header: Header;
  run: string;
  /** By their number, and where each lies now. */
  parts: Map<number, { share: Buffer; offset: number; storedAt: number }>;
}

export class WaitingTrace {
  readonly pieces: Piece[] = [];
  size = 0;
  firstAt = Infinity;
  lastAt = 0;
  /** Whether the ledger has its run. Undefined until that is looked up, and again after each new piece. */
  isLogged: boolean | undefined;
  private root: { endedAt: number; receivedAt: number } | undefined;

  constructor(readonly run: string) {}

  get hasRoot(): boolean {
    return this.root !== undefined;
  }

  add(piece: Piece): void {
    const { size, receivedAt, rootEndedAt } = piece.header;
    this.pieces.push(piece);
    this.size += size;
    this.firstAt = Math.min(this.firstAt, receivedAt);
    this.lastAt = Math.max(this.lastAt, receivedAt);
    this.isLogged ||= undefined;
    if (rootEndedAt !== undefined) this.root ??= { endedAt: rootEndedAt, receivedAt };
  }

  dueAt({ quietMs, afterRootMs, rootlessMs, longestMs }: Waits): number {
    const { root, firstAt, lastAt } = this;
    if (this.size > MOST_TRACE_BYTES) return 0;
    // The root's end is by the app's clock, so it can only shorten the wait.
    if (root)
      return Math.min(root.receivedAt + afterRootMs, Math.max(root.endedAt + afterRootMs, lastAt + quietMs));
    if (this.isLogged) return Math.min(firstAt + afterRootMs, lastAt + quietMs);
    return Math.min(firstAt + longestMs, lastAt + rootlessMs);
  }

  spans(): Span[] {
    return this.pieces.flatMap(({ header, parts }) =>
      spansIn(
        header,
        [...parts].sort(([a], [b]) => a - b).map(([, { share }]) => share),
      ),
    );
  }
}

export class Waiting {
  readonly traces = new Map<string, WaitingTrace>();
  /** Roughly, in memory. */
  bytes = 0;
  private readonly pieces = new Map<string, Piece>();

  /** A record comes again whenever a sweep has copied it. */
  take(record: RawRecord): void {
    const read = partIn(record);
    if (!read) return;
    const { run, header } = read;
    const piece: Piece = this.pieces.get(header.piece) ?? { header, run, parts: new Map() };
    this.pieces.set(header.piece, piece);
    const known = piece.parts.get(header.part);
    // A copy, since the record is a view of all that was fetched with it.
    const share = known?.share ?? Buffer.from(read.share);
    piece.parts.set(header.part, { share, offset: record.offset, storedAt: record.loggedAt });
    if (known) return;
    this.bytes += share.length + PIECE_BYTES;
    if (piece.parts.size < header.parts) return;
    const trace = this.traces.get(run) ?? new WaitingTrace(run);
    this.traces.set(run, trace);
    trace.add(piece);
  }

  holds(record: RawRecord): boolean {
    return this.pieces.has(partIn(record)?.header.piece ?? "");
  }

  /** The first record that is still needed. */
  first(): { offset: number; storedAt: number } {
    let first = { offset: Infinity, storedAt: Infinity };
    for (const { parts } of this.pieces.values())
      for (const part of parts.values()) if (part.offset < first.offset) first = part;
    return first;
  }

  remove(trace: WaitingTrace): void {
    this.traces.delete(trace.run);
    for (const piece of trace.pieces) this.forget(piece);
  }

  /** Call it only when all that is stored has been read. */
  dropIncomplete(now: number): void {
    for (const piece of this.pieces.values())
      if (piece.parts.size < piece.header.parts && now > piece.header.receivedAt + INCOMPLETE_MS)
        this.forget(piece);
  }

  private forget({ header, parts }: Piece): void {
    this.pieces.delete(header.piece);
    for (const { share } of parts.values()) this.bytes -= share.length + PIECE_BYTES;
  }
}
