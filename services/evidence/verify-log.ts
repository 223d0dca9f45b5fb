// Replays a log against signed checkpoints. It reads the log alone, and stores nothing.
import { Control, LaterFormat } from "../ledger/control.js";
import { hasCode } from "../ledger/errors.js";
import { foldRecord } from "../ledger/fold.js";
import { type Identity, IdentityTally, jointIdentity } from "../ledger/identity.js";
import type { Violation } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import type { Authenticated } from "./checkpoint-store.js";
import { PartitionTree, replacedLedgers, rewritten } from "./partition-tree.js";
import { unwarranted } from "./unwarranted.js";

export interface Coverage {
  partition: number;
  records: number;
  /** How many of its first records a checkpoint proves unaltered. */
  proven: number;
  /** How many were erased, and how many have lost their text. Each is absent if none has. */
  erased?: number;
  outlines?: number;
}

export interface LogVerdict {
  /** Null if the log has lost the record that names it. */
  ledger: string | null;
  checkpoints: number;
  /** The verifier keys of those checkpoints. */
  signers: string[];
  identity: Identity;
  partitions: Coverage[];
  violations: Violation[];
}

export type Progress = (done: number, total: number) => void;

function verdictOn({ checkpoints, faults }: Authenticated, found: Violation[]) {
  const signers = [...new Set(checkpoints.map(({ signer }) => signer))];
  const unsigned = faults.map((fault) => rewritten(`It ${fault.why}.`, { file: fault.where, line: 1 }));
  return { checkpoints: checkpoints.length, signers, violations: [...found, ...unsigned] };
}

/** For a log that cannot be opened, since its first record is gone or all of it is. */
export function verifyLostLog(cause: string, signed: Authenticated): LogVerdict {
  const lost = rewritten(`The log, or its first record, is gone: ${cause}.`, { partition: 0, offset: 0 });
  return { ledger: null, identity: "asserted", partitions: [], ...verdictOn(signed, [lost]) };
}

/** Read the checkpoints first: one that is signed after the log's end was read would look like a truncation. */
export async function verifyLog(log: Log, signed: Authenticated, progress?: Progress): Promise<LogVerdict> {
  const { ledger } = log.created;
  const { checkpoints } = signed;
  const ends = new Map<number, number>();
  for (const partition of await log.partitions()) ends.set(partition, await log.end(partition));
  const total = [...ends.values()].reduce((sum, end) => sum + end, 0);
  const signedFor = checkpoints.filter((it) => it.ledger === ledger).map((it) => it.partition);
  const violations = replacedLedgers(ledger, checkpoints);
  const partitions: Coverage[] = [];
  const tally = new IdentityTally();
  let done = 0;
  for (const partition of new Set([...ends.keys(), ...signedFor])) {
    const tree = new PartitionTree({ ledger, partition }, checkpoints);
    const control = new Control();
    let loss: Violation | undefined;
    try {
      for await (const records of tree.readOn(log, ends.get(partition) ?? 0)) {
        for (const record of records) {
          if (!foldRecord(control, record) && control.inForce) tally.note(control.inForce.policy);
        }
        done += records.length;
        progress?.(done, total);
      }
      if (!tree.shortfall && !tree.contradiction) loss = await unwarranted(log, tree);
    } catch (error) {
      if (!hasCode(error, "halted") || error instanceof LaterFormat) throw error;
      loss = rewritten(`The log cannot be read whole: ${error.message}.`, {
        partition,
        offset: tree.progress.next,
      });
    }
    const fault = loss ?? tree.shortfall ?? tree.contradiction;
    if (fault) violations.push(fault);
    const { erasedCount: erased, outlineCount: outlines } = tree.shrunk;
    const shrunk = { ...(erased > 0 && { erased }), ...(outlines > 0 && { outlines }) };
    partitions.push({ partition, records: tree.size, proven: tree.proven, ...shrunk });
  }
  return { ledger, identity: jointIdentity([tally.identity]), partitions, ...verdictOn(signed, violations) };
}
