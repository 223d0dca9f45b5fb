// `--run`, `--since`, `--until` and `--clock`. Nothing here loads a back end.
import { type Command, InvalidArgumentError, Option } from "commander";
import { CLOCKS, parseTime, type Scope, TIME_FORMS } from "../ledger/scope.js";

function timeOption(end: "since" | "until"): (text: string) => number {
  return (text) => {
    const time = parseTime(text, end, Date.now());
    if (time === undefined) throw new InvalidArgumentError(`Give ${TIME_FORMS}.`);
    return time;
  };
}

export const fullScanOption = (): Option =>
  new Option(
    "--full-scan",
    "for one run on Kafka: read its whole partition, and not only where Redis says that it lies",
  );

export function withPeriodOptions(command: Command): Command {
  return command
    .option("--since <time>", "only from this date, time or age (7d) on", timeOption("since"))
    .option("--until <time>", "only up to and including this one", timeOption("until"))
    .hook("preAction", () => {
      const { since = -Infinity, until = Infinity } = command.opts<Scope>();
      if (since > until) command.error("error: --since is later than --until");
    });
}

export function withScopeOptions(command: Command): Command {
  return withPeriodOptions(
    command.option("--run <run>", "only this run").addOption(fullScanOption()),
  ).addOption(
    new Option(
      "--clock <clock>",
      `for those two: when events were logged (default), or their own "time"`,
    ).choices(CLOCKS),
  );
}
