// A run as it reads: whole messages in order, with each result and derived record under the call that it came of.
import { mention } from "../../analysis/explain/mention.js";
import type { Conversation, Message, ShownPart } from "../../console/answers.js";
import { type Entry, isDerived, OPERATOR } from "../../ledger/entry.js";
import { append } from "../../ledger/lists.js";
import { LEDGER_ACTOR } from "../../ledger/names.js";
import { mainText } from "../../queries/main-text.js";
import { partsOf } from "./calls.js";
import { changesIn } from "./changed-files.js";
import { matching } from "./search.js";
import type { Story } from "./stories.js";

/** A page ends at whichever comes first. */
const PAGE_MESSAGES = 100;
const PAGE_TOKENS = 150_000;

/** Bookkeeping, which the timeline has. */
const UNSPOKEN: ReadonlySet<string> = new Set(["handoff.accepted", "handoff.renewed", "item.fetched"]);

interface Thread {
  head: Entry;
  /** By the id of each of its calls: the turns with its results, and the records that were derived from it. */
  below: Map<string, Entry[]>;
}

const entriesOf = ({ head, below }: Thread): Entry[] => [head, ...[...below.values()].flat()];

function threadsOf(entries: Entry[]): Thread[] {
  const threads: Thread[] = [];
  const latest = new Map<string, Thread>();
  for (const entry of entries) {
    const { type, actor, outline } = entry;
    if (UNSPOKEN.has(type) || (actor === LEDGER_ACTOR && type !== "handoff.requested")) continue;
    const keyOf = (callId: unknown): string => JSON.stringify([actor, callId]);
    const results = (outline.parts ?? []).filter(({ kind }) => kind === "result");
    const callIds = isDerived(entry) ? [String(outline.callId)] : results.map(({ callId }) => String(callId));
    const answered = new Set(entry.calls);
    const hosts = callIds.map((callId) => {
      const host = latest.get(keyOf(callId));
      const isPaired = host && (type !== "turn" || answered.has(host.head));
      return isPaired && !host.head.isRedacted() ? host : undefined;
    });
    // A turn that says more than its results stays whole, and each of them names its call.
    if (hosts.length > 0 && hosts.length >= (outline.parts?.length ?? 0) && hosts.every(Boolean)) {
      for (const [index, callId] of callIds.entries()) append((hosts[index] as Thread).below, callId, entry);
      continue;
    }
    const thread = { head: entry, below: new Map() };
    threads.push(thread);
    for (const { kind, callId } of outline.parts ?? [])
      if (kind === "call") latest.set(keyOf(callId), thread);
  }
  return threads;
}

function pagesOf(threads: Thread[]): Thread[][] {
  const pages: Thread[][] = [];
  let tokens = 0;
  for (const thread of threads) {
    const last = pages.at(-1);
    const isFull = !last || last.length >= PAGE_MESSAGES || tokens >= PAGE_TOKENS;
    if (isFull) pages.push([thread]);
    else last.push(thread);
    tokens = entriesOf(thread).reduce((sum, entry) => sum + entry.tokens(), isFull ? 0 : tokens);
  }
  return pages;
}

function messageOf({ head, below }: Thread): Message {
  const event = head.eventFor(OPERATOR);
  const resultsIn = (entry: Entry) =>
    new Map(partsOf(entry).flatMap((part) => (part.kind === "result" ? [[part.callId, part]] : [])));
  const read = new Map([...new Set([...below.values()].flat())].map((entry) => [entry, resultsIn(entry)]));
  const withOutcome = (part: ShownPart): ShownPart => {
    if (part.kind !== "call") return part;
    const under = [...new Set(below.get(part.callId))];
    const answers = under.flatMap((entry) => {
      if (entry.type !== "turn") return [];
      const own = read.get(entry)?.get(part.callId);
      return { id: entry.id, seq: entry.seq, text: own?.text ?? null, isError: own?.isError };
    });
    return { ...part, results: answers, records: under.filter(({ type }) => type !== "turn").map(mention) };
  };
  const words = (): string => {
    if (event?.type === "handoff.requested")
      return [event.objective, event.nextAction, event.note].filter(Boolean).join("\n\n");
    if (!event) return "";
    const why = "why" in event && typeof event.why === "string" ? event.why : "";
    return [...new Set([mainText(event), why])].filter(Boolean).join("\n");
  };
  return {
    ...mention(head),
    role: head.role,
    model: event?.type === "turn" ? event.model : undefined,
    continues: event?.type === "turn" && head.isPiece ? event.continues : undefined,
    parts: head.type === "turn" ? partsOf(head).map(withOutcome) : [{ kind: "text", text: words() }],
  };
}

export interface ConversationQuery {
  q: string;
  agent?: string | undefined;
  page?: number | undefined;
  /** Without a `page`, the one that holds this event or the nearest before it is given. */
  event?: string | undefined;
}

export function conversationOf({ run, entries }: Story, query: ConversationQuery): Conversation {
  // An importer makes the objective from the first turn, which follows in full.
  const all = threadsOf(
    run.start?.event.imported ? entries.filter(({ type }) => type !== "run.started") : entries,
  );
  const matches = matching(query.q);
  const found = all.filter(
    (it) => (query.agent === undefined || it.head.actor === query.agent) && entriesOf(it).some(matches),
  );
  const pages = pagesOf(found);
  const sought = run.entries.get(query.event ?? "");
  const holder =
    sought &&
    (found.find((it) => entriesOf(it).includes(sought)) ??
      found.findLast(({ head }) => head.seq < sought.seq));
  const wanted = query.page ?? 1 + pages.findIndex((page) => holder && page.includes(holder));
  const page = Math.max(1, Math.min(wanted, pages.length));
  return {
    messages: (pages[page - 1] ?? []).map(messageOf),
    total: found.length,
    page,
    pages: pages.length,
    sought: holder?.head.id,
    agents: [...new Set(all.flatMap(({ head }) => (head.type === "turn" ? head.actor : [])))],
    changes: changesIn(run),
  };
}
