import type { Transport } from "../../client/http/transport.js";
import type { LedgerIndex } from "../../indexer/ledger-index.js";
import { query as ask, type Kind } from "../../indexer/query/answers.js";
import { costsOf, DEFAULT_GROUPING, groupingOf, withQualification } from "../../indexer/query/costs.js";
import { experimentsIn } from "../../indexer/query/experiments.js";
import type { Filter, Given } from "../../indexer/query/filter.js";
import { type Page, pagesOf } from "../../indexer/query/scan.js";
import { violationTotals } from "../../indexer/query/totals.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { gatewayOf } from "../../runtime/gateway-settings.js";
import { type IndexSettings, withIndex } from "../../runtime/open-index.js";
import { bringUpToDate, filterIn, onceCaughtUp, withGateway } from "../index-access.js";
import { EXIT, plural, print, warn } from "../output.js";
import { type Progress, withProgress } from "../progress.js";
import { type Format, type Listed, RowPrinter } from "../reports/rows.js";

interface Options extends IndexSettings, Given {
  by?: string;
  limit?: number;
  format: Format;
}

const ROWS_AT_ONCE = 1000;

type Source = (after: string | undefined, limit: number) => Promise<Page<object>>;

function fromIndex(
  index: LedgerIndex,
  what: Listed,
  filter: Filter,
  { by = DEFAULT_GROUPING }: Options,
): Source {
  const { store } = index;
  if (what === "groups")
    return async () => ({ rows: (await violationTotals(index, filter, Number.MAX_SAFE_INTEGER, {})).groups });
  if (what !== "costs") return (after, limit) => ask(index, what satisfies Kind, filter, { after, limit });
  return async () => {
    await index.settle();
    const grouping = groupingOf(by);
    const { rows } = await costsOf(store, filter, grouping, {});
    return {
      rows: grouping.fields.includes("fromModel")
        ? withQualification(rows, await experimentsIn(store))
        : rows,
    };
  };
}

type GatewayPage = Page<object> & { behind: number; complete?: boolean; more?: boolean };

/** A script sees only the rows and the status, so an answer that may lack rows must not pass. */
function fallShort(why: string): void {
  warn(why);
  process.exitCode = EXIT.found;
}

function fromGateway(transport: Transport, what: Listed, given: Given, options: Options): Source {
  let isBehind = false;
  return async (after, limit) => {
    const request = { query: { ...given, by: options.by, after, limit }, busyMs: 60_000 };
    const send = () => transport.send<GatewayPage>(`/query/${what}`, request);
    // Any page may be the first to lag, since the index can be rebuilt between two.
    const page = await (isBehind ? send() : onceCaughtUp(send));
    if (page.behind > 0 && !isBehind) {
      isBehind = true;
      fallShort(
        `the gateway's index stays ${plural(page.behind, "record")} behind the log, so rows may be missing`,
      );
    }
    if (page.complete === false || (page.more && limit < (options.limit ?? Infinity)))
      fallShort("the gateway counted only part; narrow the filter, or query the log itself");
    return page;
  };
}

async function printAll(
  source: Source,
  what: Listed,
  { format, limit = Infinity, text, model }: Options,
  progress: Progress,
): Promise<void> {
  const printer = new RowPrinter(what, format);
  // A search for a text meets a run again on later pages.
  const seen = what === "runs" && text !== undefined ? new Set<unknown>() : undefined;
  let left = Math.ceil(limit);
  for await (const { rows, searched } of pagesOf((after) => source(after, Math.min(left, ROWS_AT_ONCE)))) {
    const fresh = rows
      .filter((row) => !seen || ("run" in row && !seen.has(row.run) && seen.add(row.run)))
      .slice(0, left);
    const lines = printer.lines(fresh);
    if (lines.length > 0 && process.stdout.isTTY) progress.clear();
    if (lines.length > 0) await print(lines.join("\n"));
    if (searched !== undefined) progress.show(searched, 1);
    left -= fresh.length;
    if (left === 0) break;
  }
  progress.clear();
  for (const line of printer.end()) await print(line);
  if (printer.count === 0 && model !== undefined && !/[/*]/.test(model))
    warn(`a model's name usually starts with its provider; try --model ${quote(`*/${model}`)}`);
}

export async function query(options: Options, what: Listed): Promise<void> {
  const { given, filter } = filterIn(options);
  if (options.by !== undefined && what !== "costs")
    throw new LedgerError("invalid-input", "--by is for costs");
  groupingOf(options.by ?? DEFAULT_GROUPING, "--by");
  const show = (source: Source) =>
    withProgress("Searching", (progress) => printAll(source, what, options, progress));
  const gateway = gatewayOf(options);
  if (gateway) return withGateway(gateway, (transport) => show(fromGateway(transport, what, given, options)));
  await withIndex(options, async (index) => {
    // Later pages wait for no record that is logged meanwhile.
    const ends = await index.ends();
    if (!(await bringUpToDate(index))) process.exitCode = EXIT.found;
    const source = fromIndex(index, what, filter, options);
    await show((after, limit) => index.whenCurrent(() => source(after, limit), { ends }));
  });
}
