// A ledger's index in this process.
import { query } from "../../services/indexer/query/answers.js";
import { filterOf } from "../../services/indexer/query/filter.js";
import { pagesOf } from "../../services/indexer/query/scan.js";
import { withIndex } from "../../services/runtime/open-index.js";

/** Every row, in pages of `limit`. */
export async function rowsOf(index, kind, given = {}, limit = 1000) {
  const rows = [];
  for await (const page of pagesOf((after) => query(index, kind, filterOf(given), { after, limit })))
    rows.push(...page.rows);
  return rows;
}

export const whenIndexed = (where, work) =>
  withIndex(where, async (index, backend) => {
    await index.catchUp();
    return work(index, backend);
  });

/** All that the index holds of the log, in one order. */
export async function contentsOf({ store }) {
  const columns = {
    runs: "id, name, at, data",
    ...Object.fromEntries(
      ["terms", "events", "redactions", "flags", "counts", "costs"].map((it) => [it, "*"]),
    ),
  };
  const contents = {};
  for (const [table, list] of Object.entries(columns))
    contents[table] = (await store.read({ sql: `SELECT ${list} FROM ${table}` }))
      .map((it) => JSON.stringify(it))
      .sort();
  return contents;
}
