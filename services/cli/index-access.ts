// How a command reaches the index: itself, after bringing it up to date, or through a gateway.
import { type GatewaySettings, Transport } from "../client/http/transport.js";
import { type LedgerIndex, STALL_MS } from "../indexer/ledger-index.js";
import { type Filter, filterFields, filterOf, type Given } from "../indexer/query/filter.js";
import { pause } from "../io/waiting.js";
import { quote } from "../ledger/names.js";
import { describeFault } from "../storage/quarantine.js";
import { warn } from "./output.js";
import { withProgress } from "./progress.js";

const ASK_AGAIN_MS = 250;

const asFlag = (field: string): string => `--${field.replace(/[A-Z]/g, "-$&").toLowerCase()}`;

export function filterIn(options: Given): { given: Given; filter: Filter } {
  const fields = Object.keys(filterFields) as (keyof Given)[];
  const given: Given = Object.fromEntries(
    fields.flatMap((it) => (options[it] === undefined ? [] : [[it, options[it]]])),
  );
  return { given, filter: filterOf(given, asFlag) };
}

/** Resolves with whether it lacks no run. */
export async function bringUpToDate(index: LedgerIndex): Promise<boolean> {
  await withProgress("Indexing", (progress) => index.catchUp({ onProgress: progress.show }));
  const setAside = await index.store.setAside();
  for (const it of setAside)
    warn(`the index lacks some or all of run ${quote(it.run)}: ${describeFault(it)}`);
  return setAside.length === 0;
}

/** Asks a gateway again for as long as its index gains on the log. The last answer may still be behind. */
export async function onceCaughtUp<Answer extends { behind: number }>(
  ask: () => Promise<Answer>,
  stallMs = STALL_MS,
): Promise<Answer> {
  return withProgress("Records left to index", async (progress) => {
    for (let [least, gainedAt] = [Infinity, 0]; ; await pause(ASK_AGAIN_MS)) {
      const answer = await ask();
      if (answer.behind < least) [least, gainedAt] = [answer.behind, Date.now()];
      if (answer.behind === 0 || Date.now() - gainedAt >= stallMs) return answer;
      progress.show(answer.behind, Infinity);
    }
  });
}

export async function withGateway<Result>(
  gateway: GatewaySettings,
  work: (transport: Transport) => Promise<Result>,
): Promise<Result> {
  const transport = new Transport(gateway);
  try {
    return await work(transport);
  } finally {
    transport.close();
  }
}
