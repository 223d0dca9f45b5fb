import { expect, test } from "vitest";
import { Measurer } from "../../services/engine/measurer.js";
import { readRecords } from "../../services/engine/records.js";
import { measureTurn } from "../../services/ledger/turn-measures.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { eventually, freshLedger } from "../support/ledgers.js";

const PARTS = [
  [{ kind: "text", text: 'naïve 🙂 "quoted"\n\u0001' }],
  [{ kind: "call", callId: "c", tool: "bash", arguments: { b: [1, null], a: "ü" } }],
  [{ kind: "result", callId: "c", text: "" }],
  [],
];

test("the other thread measures each valid turn as the fold would, and nothing else", () =>
  withBackend(freshLedger("kafka", { partitions: 1 }), "write", async ({ log }) => {
    const common = { run: "r", actor: "coder" };
    const outgoing = Array.from({ length: 200 }, (_, index) => {
      const turn = {
        type: "turn",
        id: `t${index}`,
        role: "assistant",
        parts: PARTS[index % 4],
        salt: "ab".repeat(16),
      };
      const other = { type: "question", id: `q${index}`, text: "Why?" };
      const bytes = log.encode({
        ...common,
        ...(index % 7 ? turn : other),
        ...(index === 9 && { actor: "" }),
      });
      return { key: "r", bytes: index === 10 ? bytes.subarray(0, 12) : bytes };
    });
    await log.append(0, outgoing);
    const records = [];
    for await (const batch of log.read(0, 2, await log.end(0))) records.push(...batch.records);
    const events = (await readRecords(log, 0, records)).map(({ reading }) => reading.event);
    expect(events.filter((event) => event?.type === "turn")).toHaveLength(169);

    const measurer = new Measurer(0);
    await eventually(() => measurer.measure(log, records, "keep-text")).toBeTypeOf("function");
    for (const text of ["keep-text", "drop-text"]) {
      const measured = await measurer.measure(log, records, text);
      const expected = events.map((event) => (event?.type === "turn" ? measureTurn(event, text) : undefined));
      expect(records.map(measured)).toEqual(expected);
    }
  }));
