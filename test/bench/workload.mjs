// The benchmark's runs: blocks of 45 turns, two findings, a decision, an artifact and a request.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { generatedMessages } from "./generated-text.mjs";

const FOLDER = new URL("../../../shared/data/traces/mini-swe-agent/gemini-3-pro/", import.meta.url);

export const BLOCKS = 4;
export const BLOCK_EVENTS = 50;
export const SIDES = [
  { actor: "cheap", model: "anthropic/claude-haiku-4-5" },
  { actor: "strong", model: "anthropic/claude-opus-4-7" },
];

/** The assistant's messages and the tool output after each, in their order. */
const transcriptMessages = () =>
  readdirSync(FOLDER)
    .filter((file) => file.endsWith(".json"))
    .sort()
    .flatMap((file) => JSON.parse(readFileSync(new URL(file, FOLDER), "utf8")).messages.slice(2))
    .map(({ content }) => content);

export const hasTranscripts = existsSync(FOLDER);
export const texts = hasTranscripts ? transcriptMessages() : generatedMessages();

export const textAt = (run, index) => texts[(run * 2 * 199 + index) % texts.length];

/** The type and fields of a run's event, from 0 to 199. */
export function step(run, index) {
  const block = Math.floor(index / BLOCK_EVENTS);
  const place = index % BLOCK_EVENTS;
  const id = `e${index}`;
  const text = textAt(run, index);
  if (place < 45) {
    if (place % 2 === 1)
      return ["turn", { id, role: "tool", parts: [{ kind: "result", callId: `c${index}`, text }] }];
    return [
      "turn",
      { id, role: "assistant", model: SIDES[block % 2].model, parts: [{ kind: "text", text }] },
    ];
  }
  const [short, rest] = [text.slice(0, 120).toWellFormed(), text.slice(120, 200).toWellFormed()];
  if (place === 45) return ["finding", { id, claim: short, provenance: "observed", evidence: rest }];
  if (place === 46) return ["finding", { id, claim: short, provenance: "inferred" }];
  if (place === 47)
    return ["decision", { id, choice: short, why: rest, ruledOut: [{ approach: rest, why: short }] }];
  if (place === 48) return ["artifact", { id, uri: `repo://patches/${block}.diff` }];
  const { actor: to, model: toModel } = SIDES[(block + 1) % 2];
  return ["handoff.requested", { id, to, toModel, shape: block % 2 === 0 ? "escalation" : "downshift" }];
}

export const sideAt = (index) => SIDES[Math.floor(index / BLOCK_EVENTS) % 2].actor;

/** Every run's first event, then every run's second, and so on. */
export function* interleaved(runs, stepOf = step) {
  for (let run = 0; run < runs; run += 1) {
    yield { type: "run.started", run: `run-${run}`, actor: "user", id: "start", objective: "Fix the issue" };
  }
  for (let index = 0; index < BLOCKS * BLOCK_EVENTS; index += 1) {
    for (let run = 0; run < runs; run += 1) {
      const [type, fields] = stepOf(run, index);
      yield { type, run: `run-${run}`, actor: sideAt(index), ...fields };
    }
  }
}

export function textBytes(runs) {
  let bytes = 0;
  for (const { parts, claim, evidence, choice, why, ruledOut } of interleaved(runs)) {
    for (const text of [
      parts?.[0].text,
      claim,
      evidence,
      choice,
      why,
      ...Object.values(ruledOut?.[0] ?? {}),
    ]) {
      bytes += Buffer.byteLength(text ?? "");
    }
  }
  return bytes;
}

export function percentiles(samples) {
  const sorted = [...samples].sort((a, b) => a - b);
  const at = (share) => sorted[Math.ceil(share * sorted.length) - 1];
  return { p50: at(0.5), p99: at(0.99) };
}
