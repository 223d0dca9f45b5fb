// A session whose agents each write a log of their own.
import { timeOf } from "../message-formats/facts.js";
import type { JsonObject } from "../message-formats/json.js";

/** The threads' records by `timestamp`. Each thread keeps its own order, whatever its clock says. */
export function interleave<Thread extends { records: JsonObject[] }>(
  threads: Iterable<Thread>,
): { thread: Thread; record: JsonObject }[] {
  const entries = [...threads].flatMap((thread) => {
    let clock = "";
    return thread.records.map((record) => {
      const time = timeOf(record.timestamp) ?? "";
      if (time > clock) clock = time;
      return { thread, record, clock };
    });
  });
  return entries.sort((a, b) => (a.clock < b.clock ? -1 : Number(a.clock > b.clock)));
}
