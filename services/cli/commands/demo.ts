import { auditLog } from "../../auditor/audit-log.js";
import type { DirectConnection } from "../../client/direct/connection.js";
import { Ledger } from "../../client/ledger.js";
import { readRun } from "../../engine/history.js";
import type { Entry } from "../../ledger/entry.js";
import { OPERATOR } from "../../ledger/entry.js";
import type { Envelope } from "../../ledger/envelope.js";
import type { Part } from "../../ledger/events.js";
import { sealOf } from "../../ledger/handoffs.js";
import { within } from "../../ledger/ranges.js";
import type { Run } from "../../ledger/run.js";
import { connect } from "../../runtime/open-ledger.js";
import { DEMO_RUN, tellStory } from "../demo-story.js";
import { awaitAnswers, leaveWaiting } from "../demo-waiting.js";
import { plural, print } from "../output.js";
import { serveConsole, withTemporaryLedger } from "../temporary-ledger.js";

function gistOfPart(part: Part): string {
  if (part.kind === "call") return `${part.tool}(${Object.values(part.arguments).join(", ")})`;
  return "text" in part ? (part.text ?? "") : part.kind;
}

function gist(entry: Entry): string {
  const event = entry.eventFor(OPERATOR);
  switch (event?.type) {
    case "turn":
      return event.parts.map(gistOfPart).join(" ");
    case "finding":
      return `${event.claim} (${event.provenance})`;
    case "decision":
      return event.ruledOut?.map(({ approach }) => `Ruled out: ${approach}`).join("; ") ?? event.choice;
    case "grant":
      return `${event.holder} may ${event.action} ${event.resource}`;
    case "receipt":
      return `${event.command}: ${event.outcome}`;
    case "artifact":
      return event.uri;
    default:
      return event && "text" in event ? event.text : "";
  }
}

const row = (mark: string) => (item: Entry) =>
  `    ${mark} ${item.type.padEnd(11)}${item.actor.padEnd(8)}${gist(item)}`;

function describeHandoff(run: Run, envelope: Envelope, number: number): string[] {
  const handoff = run.handoffs.get(envelope.handoff);
  const seal = handoff && sealOf(handoff);
  if (!seal) return [];
  const kept = envelope.conversation.some((item) => item.actor === envelope.from);
  return [
    `${number}. ${envelope.from} (${handoff.fromModel}) -> ${envelope.to} (${handoff.toModel})`,
    `   Direction ${envelope.direction}, interface "${envelope.interface}", about ${envelope.tokens} tokens. ` +
      `The sender's trajectory is ${kept ? "kept" : "dropped"}.`,
    "   Delivered:",
    ...within(run.items, seal.included).map(row("+")),
    ...seal.withheld.flatMap(({ reason, seqs }) => [
      `   Withheld (${reason}):`,
      ...within(run.items, seqs).map(row("-")),
    ]),
    "",
  ];
}

const NEXT = [
  "Try next (in a clone, put npx before each):",
  "  handoff publish examples/events.jsonl           a run of your own, in ./.handoff",
  "  handoff envelope slow-search --format markdown  what its receiver is handed",
  "  handoff audit                                   judge the whole ledger",
  "  handoff publish examples/incident.jsonl         a run that goes wrong; then:",
  "  handoff explain incident drop --item warning    who allowed it, and what was lost on the way",
  "  handoff --help",
];

async function describeStory({ backend }: DirectConnection, envelopes: Envelope[]): Promise<string> {
  const { run } = await readRun(backend, DEMO_RUN);
  const { events, violations } = await auditLog(backend.log, { run: DEMO_RUN });
  return [
    `Handoff Ledger demo: "${run.start?.event.objective}"`,
    "",
    ...envelopes.flatMap((envelope, index) => describeHandoff(run, envelope, index + 1)),
    `${envelopes.length + 1}. The auditor read ${plural(events, "event")} and found ${plural(violations.length, "violation")}.`,
    ...violations.flatMap(({ code, message, related }) => [
      `   ${code}: ${message}`,
      ...related.flatMap((id) => run.entries.get(id) ?? []).map(row("!")),
    ]),
    "",
    ...NEXT,
  ].join("\n");
}

interface Options {
  serve?: boolean;
  port?: string;
  experiment?: boolean;
}

const INVITATION = [
  "",
  "Agents are waiting for you: answer one under Approvals, or cancel another's task under Open work.",
  "The console shows this run and a few more. Ctrl-C stops it.",
].join("\n");

export async function demo({ serve, port, experiment }: Options): Promise<void> {
  const serves = !process.env.CI && (serve ?? process.stdout.isTTY);
  await withTemporaryLedger("demo", async (where, signal) => {
    const connection = await connect(where);
    try {
      const ledger = new Ledger(connection, {});
      // First, so that the story itself heads the console's list.
      if (serves) {
        if (experiment)
          await (await import("../demo-experiment.js")).runExperiment(ledger, connection.backend);
        await leaveWaiting(ledger);
        await (await import("../demo-fleet.js")).tellOtherStories(ledger);
      }
      await print(await describeStory(connection, await tellStory(ledger)));
    } finally {
      await connection.close();
    }
    if (!serves) return;
    const stopping = new AbortController();
    let answered: Promise<void> | undefined;
    const announce = (url: string): Promise<void> => {
      answered = awaitAnswers(where, stopping.signal);
      // Its failure is reported when the demo stops.
      answered.catch(() => {});
      return print(`${INVITATION}\n  ${url}`);
    };
    await serveConsole({ where, port, signal, announce }).finally(() => stopping.abort());
    await answered;
  });
}
