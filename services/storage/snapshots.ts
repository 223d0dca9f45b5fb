import type { Outgoing, RawRecord } from "./log.js";

/** A compacted stream beside each partition of the log, which outlives the state store. */
export interface Snapshots {
  /** Creates the stream if it is absent. */
  append(partition: number, records: Outgoing[]): Promise<void>;
  /** Zero if it is absent. */
  end(partition: number): Promise<number>;
  read(partition: number): AsyncIterable<RawRecord[]>;
  /** The runs on which the projector has or will have work, or an open offer, as of an offset. */
  openRuns(partition: number): Promise<{ offset: number; runs: Set<string> }>;
}
