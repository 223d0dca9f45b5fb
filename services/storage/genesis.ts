import { defaultPolicy } from "../io/bundled.js";
import { adoptionOf } from "../ledger/control.js";
import type { ControlRecord } from "../ledger/events.js";
import { LEDGER_ACTOR } from "../ledger/names.js";
import type { Log } from "./log.js";

/** The first records of a partition. */
export function genesis(created: Log["created"], partition: number): ControlRecord[] {
  return [{ ...created, partition }, adoptionOf(defaultPolicy(created.format), 1, LEDGER_ACTOR)];
}
