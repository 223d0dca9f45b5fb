import { z } from "zod";
import { type Given, requireSome } from "../../indexer/query/filter.js";
import { triage as mark, type Triage, type TriageResult, triageFields } from "../../indexer/triage.js";
import { LedgerError } from "../../ledger/errors.js";
import { problemsIn } from "../../ledger/problems.js";
import { withExisting } from "../../runtime/custody.js";
import { gatewayOf } from "../../runtime/gateway-settings.js";
import { KeyFolder } from "../../runtime/keys.js";
import { type IndexSettings, withIndex } from "../../runtime/open-index.js";
import { asRefusal, requireReason } from "../choice.js";
import { bringUpToDate, filterIn, withGateway } from "../index-access.js";
import { EXIT, plural, print } from "../output.js";

interface Options extends IndexSettings, Given, Omit<Triage, "assignee"> {
  assign?: string;
  all?: boolean;
  json?: boolean;
}

function describe({ matched, changed }: TriageResult, { as, dryRun }: Triage): string {
  if (matched === 0) return "No violation matches, so nothing was logged.";
  const rest =
    matched > changed
      ? ` ${plural(matched - changed, "other")} that ${matched - changed === 1 ? "matches is" : "match are"} so already.`
      : "";
  return `${dryRun ? "Would mark" : "Marked"} ${plural(changed, "violation")} as ${as}.${rest}`;
}

export async function triage(options: Options): Promise<void> {
  const { given, filter } = filterIn(options);
  const { as, why, by, assign: assignee, dryRun, all } = options;
  const terms: Triage = { as, why, by, assignee, dryRun };
  requireReason(why);
  const [problem] = problemsIn(z.object(triageFields), terms, "refuse");
  if (problem)
    throw new LedgerError(
      "invalid-input",
      `${problem.path[0] === "by" ? "--by" : "--assign"} ${problem.message}`,
    );
  requireSome(given, all, "give a filter, or --all for every violation");
  const gateway = gatewayOf(options);
  const result = await (gateway
    ? withGateway(gateway, (it) =>
        it.send<TriageResult>("/triage", { body: { filter: given, all, ...terms }, busyMs: 60_000 }),
      )
    : withIndex(
        options,
        async (index, backend) => {
          await bringUpToDate(index);
          return mark(backend, index, new KeyFolder(options), filter, terms);
        },
        (use) => withExisting(options, use),
      )
  ).catch(asRefusal);
  if (result.matched === 0) process.exitCode = EXIT.found;
  await print(options.json ? JSON.stringify(result) : describe(result, terms));
}
