// A trace that is imported piece by piece, each against what the earlier ones logged.
import fc from "fast-check";
import { expect, test } from "vitest";
import { rawSpans, spanOf } from "../../../services/importers/formats/otel/spans.js";
import { importPaths } from "../../../services/importers/index.js";
import { hasSharedData } from "../../support/shared-data.js";
import {
  agent,
  answers,
  calls,
  chat,
  requestOf,
  says,
  teamTrace,
  tool,
  traceOf,
  weatherTrace,
} from "../../support/traces.js";
import { expectSound, importFiles, outline, partsIn, samples, sourceOf, turnsIn } from "./support.js";

async function inPieces(pieces, logged = []) {
  for (const spans of pieces.filter(({ length }) => length > 0)) {
    const { runs, failures } = await importFiles(
      { "piece.json": requestOf(spans) },
      { logged: async () => logged },
    );
    expect(failures).toEqual([]);
    for (const event of runs.flatMap(({ events }) => events))
      if (!logged.some(({ id, type }) => id === event.id || (type === "run.started" && type === event.type)))
        logged.push(event);
  }
  return logged;
}

const words = (events) => outline(turnsIn(events)).map((line) => line.replace(/^\S+ /, ""));
const actions = (events) => events.filter(({ type }) => type === "action").length;

test("three batches give five turns, whether each holds its own spans or all so far", async () => {
  const spans = weatherTrace();
  const whole = await inPieces([spans]);
  expect(turnsIn(whole)).toHaveLength(5);
  for (const pieces of [
    [spans.slice(0, 2), spans.slice(2, 3), spans.slice(3)],
    [spans.slice(0, 1), spans.slice(0, 3), spans],
  ]) {
    const events = await inPieces(pieces);
    expect(words(events)).toEqual(words(whole));
    expect(actions(events)).toBe(1);
    await expectSound(events);
  }
});

test("pieces in any order, some twice, say each thing once", async () => {
  const spans = teamTrace();
  const expected = words(await inPieces([spans])).sort();
  const pieces = fc.array(fc.shuffledSubarray(spans), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(pieces, async (some) => {
      const events = await inPieces([...some, spans.filter((it) => !some.flat().includes(it))]);
      expect(words(events).sort()).toEqual(expected);
      expect(actions(events)).toBe(1);
      await expectSound(events);
    }),
    { seed: 21, numRuns: 25 },
  );
});

test("a late result goes to the agent that made the call, and a late agent gets its handoff", async () => {
  const [first, result, _second, forecaster, ...rest] = teamTrace();
  const events = await inPieces([[first, forecaster], [result], [first, forecaster, ...rest]]);
  expect(outline(events).slice(2)).toEqual([
    "forecaster assistant:",
    "forecaster tool: 4 C",
    "forecaster pipeline writer",
    "writer system: You write.",
    "writer assistant: Bring a coat.",
  ]);
});

test("words that are really said again, and a call that is really made again, are logged again", async () => {
  const [go, done] = [says("user", "Go on."), says("assistant", "Done.")];
  const spans = traceOf(
    agent(
      "clerk",
      chat([go], done),
      tool("c1", "poll", {}, "busy"),
      chat([go, done, calls("c1", "poll", {}), answers("c1", "busy"), go], done),
      tool("c2", "poll", {}, "busy"),
    ),
  );
  expect(words(await inPieces(spans.map((span) => [span])))).toEqual(words(await inPieces([spans])));
});

test("an agent's span that comes after its calls does not speak in their place", async () => {
  const [name, attributes, ...children] = agent(
    "clerk",
    chat([says("user", "Hi")], says("assistant", "Hello")),
  );
  const state = { "input.value": '{"thread":7}', "output.value": '{"state":"done"}' };
  const [call, root] = traceOf([name, { ...attributes, ...state }, ...children]);
  expect(words(await inPieces([[call], [root]]))).toEqual(["user: Hi", "assistant: Hello"]);
});

test.skipIf(!hasSharedData)(
  "a batch of a real trace that comes again after the whole adds no turn",
  async () => {
    for (const path of samples("otel", /(live_spans|_trace|agent|c8a19)\.json$/)) {
      const spans = [...rawSpans(sourceOf(path))].sort((a, b) => spanOf(a).end - spanOf(b).end);
      for (const { events } of (await importPaths([path])).runs) {
        const own = spans.filter((it) => spanOf(it).trace === events[0].labels.name);
        const third = Math.ceil(own.length / 3);
        const again = await inPieces(
          [0, 1, 2].map((n) => own.slice(n * third, (n + 1) * third)),
          [...events],
        );
        expect(outline(again.slice(events.length)), path).toEqual([]);
        expect(partsIn(again, "call"), path).toHaveLength(partsIn(events, "call").length);
      }
    }
  },
);

test("a long integer keeps its digits, and a tool that raised gives its message", async () => {
  const input = '{"order": 9007199254740993, "share": 0.12345678901234567, "note": "x 9007199254740993"}';
  const spans = traceOf(agent("clerk", tool("c1", "refund", input, "")));
  Object.assign(spans[0], {
    attributes: spans[0].attributes.slice(0, -1),
    status: { code: 2 },
    events: [
      { name: "exception", attributes: [{ key: "exception.message", value: { stringValue: "declined" } }] },
    ],
  });
  expect(turnsIn(await inPieces([spans])).flatMap(({ parts }) => parts)).toMatchObject([
    { arguments: { order: "9007199254740993", share: 0.12345678901234566, note: "x 9007199254740993" } },
    { text: "declined", isError: true },
  ]);
});
