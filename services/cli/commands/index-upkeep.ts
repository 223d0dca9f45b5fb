import { quote } from "../../ledger/names.js";
import { hasIndex, type IndexSettings, withIndex } from "../../runtime/open-index.js";
import { describeFault } from "../../storage/quarantine.js";
import { bringUpToDate } from "../index-access.js";
import { EXIT, plural, print } from "../output.js";

export function status(options: IndexSettings & { json?: boolean }): Promise<void> {
  return withIndex(options, async (index, { log }) => {
    const { store } = index;
    const { address } = store.sql;
    if (!hasIndex(options, log))
      return print(
        options.json
          ? JSON.stringify({ address, exists: false })
          : `There is no index at ${address} yet. The first query or "handoff serve" builds it.`,
      );
    const [{ done, total }, keepers, setAside] = await Promise.all([
      index.lag(),
      index.keepers(),
      store.setAside(),
    ]);
    if (setAside.length > 0) process.exitCode = EXIT.found;
    if (options.json)
      return print(
        JSON.stringify({ address, exists: true, behind: total - done, records: total, keepers, setAside }),
      );
    const lines = [
      `The index at ${address} ${done < total ? `is ${plural(total - done, "record")} behind, of ${total.toLocaleString("en")}` : `has all ${plural(total, "record")}`}.`,
      keepers > 0
        ? `It is kept by ${keepers} ${keepers === 1 ? "process" : "processes"}.`
        : "Nothing is keeping it now. A query brings it up to date.",
      ...setAside.map(
        (it) =>
          `It lacks some or all of run ${quote(it.run)}, until "handoff index rebuild": ${describeFault(it)}`,
      ),
    ];
    await print(lines.join("\n"));
  });
}

export function rebuild(options: IndexSettings): Promise<void> {
  return withIndex(options, async (index) => {
    await index.store.drop();
    if (!(await bringUpToDate(index))) process.exitCode = EXIT.found;
    await index.store.wipeLeftovers();
    await print(
      `Rebuilt the index at ${index.store.sql.address} from ${plural((await index.lag()).done, "record")}.`,
    );
  });
}
