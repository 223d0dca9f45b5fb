// `--run`, `--since`, `--until` and `--clock`. Nothing here loads a back end.
import { type Command, InvalidArgumentError, Option } from "commander";
import { CLOCKS, type Scope } from "../ledger/scope.js";

const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
const ISO = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/;

/** `intoDay` is where in its day, in UTC, a bare date stands. */
function parseTime(text: string, intoDay: number): number {
  if (text === "now") return Date.now();
  const [, count, unit] = /^(\d{1,6})([smhd])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(count) * (UNIT_MS[unit] ?? 0);
  const [, date, clock] = ISO.exec(text) ?? [];
  const time = Date.parse(text.replace(" ", "T"));
  // Date.parse takes 30 February for a day in March.
  if (date && !Number.isNaN(time) && new Date(date).toISOString().startsWith(date)) {
    return clock ? time : time + intoDay;
  }
  throw new InvalidArgumentError(
    'Give a date (2026-03-02), a time with its zone (2026-03-02T09:00:00Z), an age (90m, 12h, 7d) or "now".',
  );
}

export const fullScanOption = (): Option =>
  new Option(
    "--full-scan",
    "for one run on Kafka: read its whole partition, and not only where Redis says that it lies",
  );

export function withPeriodOptions(command: Command): Command {
  return command
    .option("--since <time>", "only from this date, time or age (7d) on", (text) => parseTime(text, 0))
    .option("--until <time>", "only up to and including this one", (text) => parseTime(text, DAY_MS - 1))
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
