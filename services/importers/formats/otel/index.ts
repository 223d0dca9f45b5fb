// OpenTelemetry: a trace is a run. An agent's span inside another's is a delegation; after it, a transfer.

import { corrects } from "../../../message-formats/corrections.js";
import { asName, unpacked } from "../../../message-formats/json.js";
import { callPart, contentParts, resultParts } from "../../../message-formats/parts.js";
import { Chat, nameKey } from "../../chat.js";
import type { Format, Report } from "../../format.js";
import { History } from "../../history.js";
import { runName, type Transcript } from "../../transcript.js";
import { isWholeCall, withConventions } from "./ai-sdk.js";
import { nameGraphAgents } from "./langgraph.js";
import { holdsMessages, type LogRecord, logsIn, withLogs } from "./logs.js";
import { agentNameOf, briefIn, kindOf, modelCallOf, receiverOf, toolRunOf } from "./meaning.js";
import { eventData, inputOf, outputOf } from "./messages.js";
import { type Origin, remainderOf } from "./remainder.js";
import { rawSpans, type Span, type SpanKind, spanOf } from "./spans.js";
import { treeOf, workBelow } from "./tree.js";

interface Scope {
  history: History;
  /** The agent whose span encloses this one. */
  agent?: string | undefined;
  /** Set directly under a tool's span. */
  brief?: ReturnType<typeof briefIn> | undefined;
  /** The tool whose span that is. */
  tool?: string;
  /** A framework and the client under it both record one model call. */
  inModelCall?: boolean;
}

const hasBelow = (span: Span, kind: SpanKind): boolean => workBelow(span).some((it) => kindOf(it) === kind);

class TraceReader {
  /** The agents' spans that spoke for themselves. */
  readonly speaking = new Set<Span>();

  constructor(private readonly transcript: Transcript) {}

  visit(span: Span, scope: Scope): void {
    const kind = kindOf(span);
    this.transcript.nextRecord(span.id);
    if (kind === "model") this.readModelCall(span, scope);
    else if (kind === "tool") this.readTool(span, scope);
    else if (kind === "agent") this.readAgent(span, scope);
    else if (kind === "handoff") this.readHandoff(span, scope);
    else this.passThrough(span, scope, "a span that is no agent, model call or tool");
  }

  private descend(span: Span, scope: Scope): void {
    for (const child of span.children) this.visit(child, scope);
    this.transcript.nextRecord(span.id);
  }

  private passThrough(span: Span, scope: Scope, what: string): void {
    this.transcript.passOver(what);
    this.descend(span, scope);
  }

  private readModelCall(span: Span, scope: Scope): void {
    const parts = scope.inModelCall ? [] : outputOf(span);
    if (scope.inModelCall || (parts.length === 0 && hasBelow(span, "model"))) {
      this.passThrough(span, scope, "a second span of one model call");
      return;
    }
    const { history } = scope;
    const agent = span.speaker ?? scope.agent;
    // Before the input, since a new system prompt is the new agent's.
    if (span.speaker) history.chat.switchTo(history.chat.spelling(span.speaker), span.startTime);
    const input = inputOf(span);
    if (input.length + parts.length === 0)
      this.transcript.passOver("the messages of a model call, which its span does not hold");
    history.catchUp(input.map((message) => ({ ...message, speaker: undefined, time: span.startTime })));
    history.add({ role: "assistant", parts, speaker: agent, ...modelCallOf(span), time: span.endTime });
    this.descend(span, { ...scope, inModelCall: true });
  }

  private readTool(span: Span, scope: Scope): void {
    const { tool, callId, input, output } = toolRunOf(span);
    // ADK adds a span that repeats the results of parallel calls.
    if (tool === "(merged tools)") {
      this.passThrough(span, scope, "a span that repeats tool results");
      return;
    }
    const call = callPart(callId, tool, input);
    const id = scope.history.callFor(
      tool,
      callId,
      call.kind === "call" ? call.arguments : {},
      span.startTime,
    );
    this.descend(span, { ...scope, brief: briefIn(input), tool, inModelCall: false });
    if (output === undefined && !span.failed) return;
    const raised = eventData(span, "exception")["exception.message"];
    const result = output === undefined && raised !== undefined && corrects() ? raised : output;
    scope.history.add({ role: "tool", parts: resultParts(id, result, span.failed), time: span.endTime });
  }

  private readHandoff(span: Span, scope: Scope): void {
    const { chat } = scope.history;
    const receiver = receiverOf(span);
    chat.noteWorking();
    if (receiver) chat.switchTo(chat.spelling(receiver), span.startTime);
    else this.transcript.passOver("a handoff span that names no receiver");
    this.descend(span, scope);
  }

  private readAgent(span: Span, scope: Scope): void {
    const { chat } = scope.history;
    // The AI SDK names no agent unless the program gives its call a `functionId`.
    const unnamed = isWholeCall(span) ? (scope.tool ?? chat.agent) : undefined;
    const stated = scope.brief?.agent ?? agentNameOf(span) ?? unnamed;
    const below = workBelow(span);
    if (
      !stated &&
      below.length > 0 &&
      below.every((it) => kindOf(it) === "agent" || kindOf(it) === "handoff")
    ) {
      this.passThrough(span, scope, "a span that only groups agents");
      return;
    }
    const name = chat.spelling(stated ?? span.name);
    const isNested = scope.agent !== undefined || scope.brief !== undefined;
    // ADK nests the agent that work was transferred to, which is by then the current one.
    if (!isNested || nameKey(name) === nameKey(chat.agent)) {
      chat.switchTo(name, span.startTime);
      this.readWork(span, { history: scope.history, agent: name });
      return;
    }
    const details = { objective: scope.brief?.objective, time: span.startTime };
    this.transcript.handoff(chat.agent, name, "delegate", details);
    const own = new Chat(this.transcript, name, chat.agent);
    this.readWork(span, { history: new History(own), agent: name });
    this.transcript.giveBack(own.agent);
  }

  /** An agent's span speaks for itself only where no model call below it does. */
  private readWork(span: Span, scope: Scope): void {
    const speaks = !hasBelow(span, "model") && !hasBelow(span, "agent");
    if (speaks) this.speaking.add(span);
    if (speaks) scope.history.catchUp(inputOf(span).map((message) => ({ ...message, time: span.startTime })));
    this.descend(span, scope);
    // Its calls have been read from their own spans.
    const output = speaks ? outputOf(span) : [];
    const words = hasBelow(span, "tool") ? output.filter(({ kind }) => kind !== "call") : output;
    const parts = speaks && words.length === 0 ? contentParts(span.attributes["output.value"]) : words;
    if (parts.length > 0)
      scope.history.add({ role: "assistant", parts, ...modelCallOf(span), time: span.endTime });
  }
}

function readTrace(spans: Span[], transcript: Transcript): void {
  const roots = treeOf(spans);
  nameGraphAgents(roots, spans);
  const chat = new Chat(transcript);
  // An agent's own span spells its name better than a transfer tool does.
  for (const span of spans.toSorted((a, b) => b.start - a.start)) {
    const name = kindOf(span) === "agent" && agentNameOf(span);
    if (name) chat.spelling(name);
  }
  const request = unpacked(roots[0]?.attributes["input.value"]);
  transcript.heading.objective = asName(request);
  const [reader, history] = [new TraceReader(transcript), new History(chat)];
  for (const root of roots) reader.visit(root, { history });
  const byId = new Map(spans.map((span) => [span.id, span]));
  const originOf: Origin = (index) => {
    // The first event is the run's start, which has no place.
    const span = byId.get(`${transcript.places[index - 1]}`);
    return span && { span, sumsUp: reader.speaking.has(span) };
  };
  transcript.heading.remainder = (events, logged) => remainderOf(events, logged, originOf);
}

interface Trace {
  file: string;
  spans: Span[];
  logs: LogRecord[];
}

export function reportTrace({ file, spans, logs }: Trace, report: Report): void {
  const trace = (spans[0] ?? logs[0])?.trace;
  report.attempt(file, undefined, (begin) => {
    const isNew = spans.length === 0;
    const transcript = begin({ format: "otel", identity: trace, unique: Boolean(trace), name: trace, isNew });
    const whole = logs.length > 0 && corrects() ? withLogs(spans, logs) : spans;
    readTrace(
      whole.map((span) => withConventions({ ...span, children: [] })),
      transcript,
    );
  });
}

export const runOfTrace = (trace: string): string => runName("otel", trace, []);

export const otel: Format = {
  recognises: (record) => !rawSpans(record).next().done || [...logsIn(record)].some(holdsMessages),
  linkKeys: ({ file, records }) =>
    records.flatMap(({ value }) =>
      [...Array.from(rawSpans(value), spanOf), ...logsIn(value)].map(({ trace }) => trace || file),
    ),
  read(sources, report) {
    const traces = new Map<string, Trace>();
    const traceOf = (id: string, file: string): Trace => {
      const trace = traces.get(id || file) ?? { file, spans: [], logs: [] };
      traces.set(id || file, trace);
      return trace;
    };
    for (const { file, records } of sources) {
      for (const { value, line } of records) {
        const [spans, logs] = [Array.from(rawSpans(value), spanOf), [...logsIn(value)]];
        if (spans.length + logs.length === 0) report.passOver(file, "a record with no spans", line);
        for (const span of spans) traceOf(span.trace, file).spans.push(span);
        for (const log of logs) {
          if (holdsMessages(log)) traceOf(log.trace, file).logs.push(log);
          else report.passOver(file, "a log record that holds no GenAI message", line);
        }
      }
    }
    for (const trace of traces.values()) reportTrace(trace, report);
  },
};
