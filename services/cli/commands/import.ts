import { importPaths } from "../../importers/index.js";
import { keepLoggedForms, maskImported } from "../import-masking.js";
import { EXIT, listProblems, plural, print, Refused, warn } from "../output.js";
import { progressLine } from "../progress.js";
import type { PublishOptions } from "./publish.js";

export async function importTranscripts(
  options: PublishOptions & { print?: boolean; mask: boolean },
  paths: string[],
): Promise<void> {
  const progress = progressLine("Reading files");
  const { runs, passedOver, failures } = await importPaths(paths, { onProgress: progress.show });
  progress.clear();
  const notes = passedOver.map(({ file, line, what, count }) => {
    return `${file}${line ? `:${line}` : ""}: passed over ${what}${count > 1 ? ` (${count})` : ""}`;
  });
  if (notes.length > 0) warn(listProblems(notes));
  const problems = failures.map(({ file, message }) =>
    message.startsWith(file) ? message : `${file}: ${message}`,
  );
  if (runs.length === 0) throw new Refused(listProblems([...problems, "nothing was imported"]));
  if (problems.length > 0) {
    warn(listProblems(problems));
    process.exitCode = EXIT.found;
  }

  const events = runs.flatMap(({ file, events }) => events.map((event) => ({ event, where: file })));
  const withSecrets = maskImported(events, options.mask);
  const count = (type: string): number => events.filter(({ event }) => event.type === type).length;
  const summary =
    `Read ${plural(runs.length, "run")}, ${plural(count("turn"), "turn")} and ` +
    `${plural(count("handoff.requested"), "handoff")}; passed over ` +
    `${plural(
      passedOver.reduce((sum, it) => sum + it.count, 0),
      "record",
    )}.`;
  if (options.print) {
    for (const { event } of events) await print(JSON.stringify(event));
    warn(summary);
    return;
  }
  await keepLoggedForms(options, withSecrets);
  const { describeCounts, publishToLedger } = await import("./publish.js");
  await print(`${summary}\n${describeCounts(await publishToLedger({ ...options, salt: true }, events))}`);
}
