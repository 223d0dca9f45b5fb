// Has another thread hash and count the turns of a backlog while the fold is busy with those before them.
// Its answers only save work: whatever it does not measure, the fold does.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { bundledPath } from "../io/bundled.js";
import type { TextMode, TurnMeasures } from "../ledger/turn-measures.js";
import type { Log, RawRecord } from "../storage/log.js";
import { measuresAt, type Order, type Reply } from "./measure-messages.js";

/** A smaller batch is no backlog, and its handoffs should not wait for another thread. */
const LEAST_RECORDS = 128;
/** Starting the thread costs about as much as it saves on this many. */
const WARM_UP_RECORDS = 5000;
/** A larger record is left to the fold, which can tell which run is to blame if it exhausts the memory. */
const MOST_RECORD_BYTES = 64 * 1024;
const IDLE_MS = 30_000;

export type Measured = (record: RawRecord) => TurnMeasures | undefined;

/** The records of the batch must be asked for in their order, though some may be left out. */
function measuredIn(reply: Reply, records: RawRecord[], text: TextMode): Measured {
  let index = 0;
  return (record) => {
    index = records.indexOf(record, index);
    return measuresAt(reply, index, text);
  };
}

function orderFor(log: Log, records: RawRecord[], text: TextMode): Order {
  const schemas: string[] = [];
  const layout = new Int32Array(2 * records.length);
  const wanted = records.map((it) =>
    it.bytes.length > MOST_RECORD_BYTES ? undefined : log.turnSchema?.(it),
  );
  const size = records.reduce((sum, { bytes }, index) => sum + (wanted[index] ? bytes.length : 0), 0);
  const bytes = Buffer.allocUnsafeSlow(size);
  let end = 0;
  for (const [index, record] of records.entries()) {
    const schema = wanted[index];
    if (schema && !schemas.includes(schema)) schemas.push(schema);
    if (schema) bytes.set(record.bytes, end);
    if (schema) end += record.bytes.length;
    layout[2 * index] = schema ? schemas.indexOf(schema) : -1;
    layout[2 * index + 1] = end;
  }
  return { text, schemas, layout, bytes: bytes.buffer };
}

class MeasuringThread {
  isOnline = false;
  private readonly worker = new Worker(bundledPath("dist", "services", "engine", "measure-thread.js"), {
    execArgv: [],
  });
  private readonly waiting: ((reply: Reply | undefined) => void)[] = [];
  private readonly idle = setTimeout(() => void this.worker.terminate(), IDLE_MS).unref();

  constructor(ended: () => void) {
    this.worker.on("message", (reply: Reply) => {
      this.isOnline = true;
      this.waiting.shift()?.(reply);
      this.idle.refresh();
      if (this.waiting.length === 0) this.worker.unref();
    });
    // An error ends it, and the fold then meets the same one itself.
    this.worker.on("error", () => {});
    this.worker.on("exit", () => {
      ended();
      for (const resolve of this.waiting.splice(0)) resolve(undefined);
    });
    // It answers this once it has loaded its code.
    void this.ask({ text: "drop-text", schemas: [], layout: new Int32Array(), bytes: new ArrayBuffer(0) });
    this.worker.unref();
  }

  ask(order: Order): Promise<Reply | undefined> {
    this.worker.ref();
    this.worker.postMessage(order, [order.bytes]);
    return new Promise((resolve) => this.waiting.push(resolve));
  }
}

export class Measurer {
  private thread: MeasuringThread | undefined;
  private unaided = 0;

  constructor(
    private readonly warmUpRecords = availableParallelism() > 1 ? WARM_UP_RECORDS : Number.POSITIVE_INFINITY,
  ) {}

  measure(log: Log, records: RawRecord[], text: TextMode): Promise<Measured | undefined> | undefined {
    if (!log.turnSchema || records.length < LEAST_RECORDS) return undefined;
    this.unaided += this.thread ? 0 : records.length;
    if (this.unaided > this.warmUpRecords) {
      this.unaided = 0;
      this.thread = new MeasuringThread(() => {
        this.thread = undefined;
      });
    }
    if (!this.thread?.isOnline) return undefined;
    const replied = this.thread.ask(orderFor(log, records, text));
    return replied.then((reply) => reply && measuredIn(reply, records, text));
  }
}

/** A process needs only one, since the thread is twice as fast as the fold. */
export const MEASURER = new Measurer();
