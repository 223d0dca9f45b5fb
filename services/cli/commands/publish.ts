import type { Located, PublishCounts } from "../../client/connection.js";
import { newSalt } from "../../client/ids.js";
import { Writer } from "../../client/writer.js";
import { readJsonRecords } from "../../io/event-file.js";
import { displayName } from "../../io/text-file.js";
import { hasCode } from "../../ledger/errors.js";
import type { RunEvent } from "../../ledger/events.js";
import { completeLine } from "../../ledger/file-fold.js";
import { needsSalt } from "../../ledger/item-types.js";
import { RunSizes } from "../../ledger/run-size.js";
import { checkEvent, reservedPart } from "../../ledger/validate.js";
import { connectAnywhere } from "../../runtime/open-ledger.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { warnOfUnmaskedTerms } from "../masking.js";
import { listProblems, plural, print, Refused } from "../output.js";

export interface PublishOptions extends LedgerSettings {
  salt?: boolean;
  timeout?: number;
  json?: boolean;
}

/** With a last attempt of five seconds, a command that loses its broker ends within 15. */
const SEND_TIMEOUT_MS = 9000;

/** The rest of a file that has this many is not read. */
const MOST_PROBLEMS = 1000;

function refuse(problems: string[], reason = ""): Refused {
  return new Refused(`${listProblems(problems)}\n${reason}nothing was published`);
}

async function readEvents(files: string[]): Promise<Located[]> {
  const events: Located[] = [];
  const problems: string[] = [];
  const sizes = new RunSizes();
  for (const file of files) {
    for await (const { line, ordinal, value, problem: syntax } of readJsonRecords(file)) {
      const where = `${displayName(file)}:${line}`;
      const { event, problem } = syntax
        ? { problem: syntax }
        : checkEvent(completeLine(value, ordinal), "writer");
      const reserved = event && reservedPart(event);
      if (!event || reserved) {
        problems.push(
          `${where}: ${problem ?? `impersonation: the event takes ${reserved}, which is the ledger's alone`}`,
        );
        if (problems.length > MOST_PROBLEMS) throw refuse(problems, `stopped at ${where}, so `);
        continue;
      }
      const tooMuch = sizes.add(event as RunEvent);
      if (tooMuch) throw refuse([`${where}: ${tooMuch}`]);
      events.push({ event: event as RunEvent, where });
    }
  }
  if (problems.length > 0) throw refuse(problems);
  return events;
}

export async function publishToLedger(options: PublishOptions, events: Located[]): Promise<PublishCounts> {
  for (const { event } of options.salt ? events : []) {
    if (needsSalt(event.type) && !event.signature) event.salt ??= newSalt();
  }
  const connection = await connectAnywhere(options);
  try {
    const writer = new Writer(connection.log, { timeoutMs: SEND_TIMEOUT_MS });
    return await connection.publish(events, writer, (options.timeout ?? 30) * 1000);
  } catch (error) {
    throw hasCode(error, "invalid-event") || hasCode(error, "needs-upgrade")
      ? refuse([error.message])
      : error;
  } finally {
    await connection.close();
  }
}

export function describeCounts({
  runs,
  appended,
  repeated,
  conflicting,
  sealed,
  refused,
  passedOver = 0,
  overtaken = 0,
  erased = 0,
}: PublishCounts): string {
  const notes = [
    repeated > 0 && `${repeated} already logged`,
    conflicting > 0 && `${conflicting} under an id that other content holds`,
    passedOver > 0 && `${plural(passedOver, "derived event")} passed over until "handoff upgrade"`,
    overtaken > 0 && `${overtaken} passed over since later events are logged`,
    erased > 0 && `${plural(erased, "erased run")} passed over`,
    `${plural(sealed, "handoff")} sealed`,
    `${refused} refused`,
  ];
  return `Published ${plural(appended, "event")} in ${plural(runs, "run")}: ${notes.filter(Boolean).join(", ")}.`;
}

export async function publish(options: PublishOptions, files: string[]): Promise<void> {
  const events = await readEvents(files);
  warnOfUnmaskedTerms(events);
  const counts = await publishToLedger(options, events);
  await print(options.json ? JSON.stringify(counts) : describeCounts(counts));
}
