import { afterAll } from "vitest";
import { openLedger } from "../../../services/index.js";
import { scratch } from "../cli.js";
import { runIn } from "./index.js";

/** One embedded ledger for a file of tests. The function that it gives makes a fresh run. */
export async function embeddedRuns() {
  const store = { ledger: scratch() };
  const ledger = await openLedger(store);
  afterAll(() => ledger.close());
  return () => runIn(ledger, store);
}
