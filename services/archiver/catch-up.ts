// Does the archiver's work in a command's own process, whether or not an archiver runs too.
import { backoff, pause } from "../io/waiting.js";
import { LedgerError } from "../ledger/errors.js";
import { Overtaken } from "../storage/archive/catalog.js";
import { type Charge, Custodian } from "./custodian.js";

const POLL_MS = 100;
/** An order may bring a supplement, and that another. A busy partition's other records are not waited for. */
const MOST_ROUNDS = 3;

export interface CaughtUp {
  /** Why the records may still be whole, if they may. */
  obstacle: string | undefined;
  isHolding: boolean;
}

async function whoIsBehind({ backend, partition }: Charge, end: number): Promise<string> {
  for (const service of ["projector", "auditor"] as const) {
    const offset = await backend.state.offsetOf(service, partition);
    if ((offset ?? (backend.kind === "kafka" ? 0 : end)) < end)
      return `no ${service} has read partition ${partition} to its end`;
  }
  return backend.kind === "kafka"
    ? `no auditor has signed partition ${partition} to its end`
    : "another process is using the folder";
}

/** Until all that is in the log now is dealt with. It gives up after `patienceMs` with no progress. */
export async function catchUp(charge: Charge, patienceMs: number): Promise<CaughtUp> {
  const { backend, partition } = charge;
  const custodian = new Custodian(charge);
  let [end, rounds, failures] = [await backend.log.end(partition), 0, 0];
  let deadline = Date.now() + patienceMs;
  for (;;) {
    const { offset } = custodian;
    let obstacle: string | undefined;
    const state = await custodian.step().catch((error) => {
      if (!(error instanceof LedgerError && error.retryable)) throw error;
      obstacle = error.message;
      failures += error instanceof Overtaken ? 0 : 1;
    });
    if (state === "done" && custodian.offset >= end) {
      const later = await backend.log.end(partition);
      if (later <= custodian.offset || ++rounds >= MOST_ROUNDS)
        return { obstacle: undefined, isHolding: custodian.isHolding };
      end = later;
    }
    if (state === "busy" || (custodian.offset > offset && offset < end)) deadline = Date.now() + patienceMs;
    if (Date.now() > deadline)
      return { obstacle: obstacle ?? (await whoIsBehind(charge, end)), isHolding: custodian.isHolding };
    if (state !== "busy") await pause(obstacle ? backoff(failures) : POLL_MS);
  }
}
